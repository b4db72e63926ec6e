# The stand-in runs CUDA sources on the CPU, for tests. It is never installed.

add_library(fl_standin STATIC blas.cpp memory.cpp product.cpp ranges.cpp runtime.cpp stream.cpp
  threads.cpp warp.cpp)
target_include_directories(fl_standin SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_compile_definitions(fl_standin PUBLIC NVTX_NO_IMPL)
# Fibers share one thread, which AddressSanitizer's frames on the heap do not allow for.
target_compile_options(fl_standin PUBLIC
  -ffp-contract=off -fno-strict-aliasing -fvisibility=hidden -Wno-unknown-pragmas
  $<$<COMPILE_LANGUAGE:CXX>:-std=gnu++17> # GCC's default, but not clang-tidy's
  $<$<AND:$<BOOL:${FAULTLINE_SANITIZE}>,$<CXX_COMPILER_ID:GNU>>:--param=asan-use-after-return=0>)
target_link_libraries(fl_standin PUBLIC fl_base)

# Without an instruction for it, every fma() in a kernel is a call. The stand-in runs only where it
# is built.
include(CheckCSourceRuns)
check_c_source_runs("int main(void) { return !__builtin_cpu_supports(\"fma\"); }" HOST_HAS_FMA)
if(HOST_HAS_FMA)
  target_compile_options(fl_standin PUBLIC -mfma)
endif()

# faultline_standin_sources(TARGET file...): adds C and CUDA sources to TARGET, and links it to the
# stand-in in place of NVIDIA's libraries. Kernels are launched with FL_LAUNCH. Each shared
# library or program that does this has a stand-in, and so a device memory, of its own.
function(faultline_standin_sources target)
  set(kernels ${ARGN})
  list(FILTER kernels INCLUDE REGEX "\\.cu$")
  set(options -include ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/kernel.h)
  set_source_files_properties(${kernels} PROPERTIES LANGUAGE CXX COMPILE_OPTIONS "${options}")
  target_sources(${target} PRIVATE ${ARGN})
  target_link_libraries(${target} PRIVATE fl_standin)
endfunction()

add_library(faultline-standin MODULE)
get_property(backend_sources GLOBAL PROPERTY FAULTLINE_CUDA_SOURCES)
faultline_standin_sources(faultline-standin ${backend_sources})
target_compile_definitions(faultline-standin PRIVATE FL_CUDA_KIND="stand-in")
target_link_options(faultline-standin PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)
set_target_properties(faultline-standin PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
