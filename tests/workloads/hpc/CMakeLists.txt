set(headers ${PROJECT_SOURCE_DIR}/include)

# The tutorial's kernel, for each compiler, and one that misbehaves on request.
add_library(decay MODULE ${PROJECT_SOURCE_DIR}/examples/decay.c)
add_library(unruly MODULE unruly.c)
add_library(unruly-old MODULE unruly.c)
target_compile_definitions(unruly-old PRIVATE VERSION=0)
set(libraries decay unruly unruly-old)
if(TARGET faultline-cuda)
  enable_language(CUDA)
  add_library(decay-cuda MODULE decay.cu)
  set_target_properties(decay-cuda PROPERTIES
    CUDA_ARCHITECTURES 80-virtual CUDA_STANDARD 17 CUDA_RUNTIME_LIBRARY Static)
  list(APPEND libraries decay-cuda)
endif()
foreach(library ${libraries})
  target_include_directories(${library} PRIVATE ${headers})
  target_link_libraries(${library} PRIVATE m)
  set_target_properties(${library} PROPERTIES
    PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endforeach()
# Its wild indices are the point.
target_compile_options(unruly PRIVATE -fno-sanitize=all)

faultline_test(hpc SOURCES ../session.c kernels.c matrix_market.c trials.c LIBRARIES fl_hpc)

faultline_test(plugins SOURCES ../../cli/driver.c plugins.c LIBRARIES fl_base)
add_dependencies(test-plugins faultline ${libraries})
if(TARGET faultline-kernel)
  add_dependencies(test-plugins faultline-kernel)
  target_compile_definitions(test-plugins PRIVATE HAS_INSTRUCTION_FAULTS)
endif()

# A stand-in has a device memory of its own, so the kernels join the backend's library.
if(TARGET faultline-standin)
  add_library(fl_hpc_standin OBJECT)
  faultline_standin_sources(fl_hpc_standin ${PROJECT_SOURCE_DIR}/workloads/hpc/gpu.cu decay.cu)
  target_include_directories(fl_hpc_standin PRIVATE ${headers})
  target_compile_options(fl_hpc_standin PRIVATE $<$<BOOL:${FAULTLINE_SANITIZE}>:-O1>)
  target_link_libraries(faultline-standin PRIVATE fl_hpc_standin fl_matrix_market)

  add_test(NAME hpc-stand-in COMMAND test-hpc --jobs 1 --filter "device/*")
  set_tests_properties(hpc-stand-in PROPERTIES TIMEOUT 600 ENVIRONMENT
    "FAULTLINE_TEST_DEVICE=cuda;FAULTLINE_CUDA_BACKEND=$<TARGET_FILE:faultline-standin>")
endif()
