# The CUDA backend, libfaultline-cuda.so. Without the toolkit, the project builds without it.

# The tests build these sources a second time, against the stand-in.
set(sources algorithm.c attention.cu device.c linear.c memory.c pass.cu probes.cu product.cu
  rows.cu sums.cu)
list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set_property(GLOBAL PROPERTY FAULTLINE_CUDA_SOURCES ${sources})

# The driver does not run under AddressSanitizer, so that build has the stand-in alone.
if(NOT CUDAToolkit_FOUND OR FAULTLINE_SANITIZE)
  return()
endif()

# Machine code for Ampere, Ada and Hopper, and PTX that the driver compiles for anything newer.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES 80-real 90)
endif()
if(NOT CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
endif()
enable_language(CUDA)

add_library(faultline-cuda MODULE ${sources})
set_target_properties(faultline-cuda PROPERTIES
  CUDA_STANDARD 17
  CUDA_RUNTIME_LIBRARY Static
  C_VISIBILITY_PRESET hidden
  CUDA_VISIBILITY_PRESET hidden)
faultline_private_targets(faultline-cuda)
target_compile_definitions(faultline-cuda PRIVATE FL_CUDA_KIND="cuda")
target_compile_options(faultline-cuda PRIVATE
  "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false>"
  "$<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<BOOL:${FAULTLINE_WERROR}>>:--Werror=all-warnings>")
target_link_libraries(faultline-cuda PRIVATE fl_base CUDA::cublasLt ${CMAKE_DL_LIBS})
target_link_options(faultline-cuda PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)
