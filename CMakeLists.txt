cmake_minimum_required(VERSION 3.22)
project(faultline VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Measures what flipped bits do to a computation, and what protection costs")

option(FAULTLINE_TESTS "Build the tests" ON)
option(FAULTLINE_WERROR "Treat warnings as errors" OFF)
option(FAULTLINE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

include(cmake/settings.cmake)
include(cmake/layout.cmake)

add_subdirectory(base)
add_subdirectory(kernels)
add_subdirectory(harness)
add_subdirectory(compiler)
add_subdirectory(workloads)
add_subdirectory(reports)
add_subdirectory(reports/compare)
add_subdirectory(predictor/features)
add_subdirectory(predictor)
add_subdirectory(qualify)
add_subdirectory(bench)
add_subdirectory(cli)
add_subdirectory(packaging)

if(FAULTLINE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

if(NOT CUDAToolkit_FOUND)
  message(NOTICE "Left out: the GPU backend, which needs the CUDA toolkit (12 or 13)")
endif()
if(NOT TARGET faultline-cc)
  message(NOTICE "Left out: faultline-cc and faultline-c++, and with them instruction faults, the "
    "corpus and prediction. They need Clang 19 and LLVM 19's headers, on x86-64")
endif()
