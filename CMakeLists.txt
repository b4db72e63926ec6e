cmake_minimum_required(VERSION 3.22)
project(faultline VERSION 0.1.0 LANGUAGES C CXX)

option(FAULTLINE_TESTS "Build the tests" ON)
option(FAULTLINE_WERROR "Treat warnings as errors" OFF)
option(FAULTLINE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

include(cmake/settings.cmake)

add_subdirectory(base)
add_subdirectory(kernels)
add_subdirectory(harness)
add_subdirectory(compiler)
add_subdirectory(workloads)
add_subdirectory(reports)
foreach(folder predictor/features predictor reports/compare qualify)
  file(GLOB present CONFIGURE_DEPENDS ${folder}/CMakeLists.txt)
  if(present)
    add_subdirectory(${folder})
  endif()
endforeach()
add_subdirectory(bench)

add_subdirectory(cli)

if(FAULTLINE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
