pkg_check_modules(criterion REQUIRED IMPORTED_TARGET criterion)

# Its fibers are written for x86-64, and it needs the toolkit's headers.
if(CUDAToolkit_FOUND AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_subdirectory(kernels/standin)
endif()

# faultline_test(NAME SOURCES file... LIBRARIES target...): one Criterion program.
function(faultline_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;LIBRARIES")
  add_executable(test-${name} ${test_SOURCES})
  target_link_libraries(test-${name} PRIVATE ${test_LIBRARIES} PkgConfig::criterion)
  target_compile_definitions(test-${name} PRIVATE
    FL_SOURCE_DIR="${PROJECT_SOURCE_DIR}" FL_BINARY_DIR="${PROJECT_BINARY_DIR}")
  # A test that sets FAULTLINE_CUDA_BACKEND to this gets the stand-in when it opens "cuda".
  if(TARGET faultline-standin)
    target_compile_definitions(test-${name} PRIVATE
      FL_STANDIN_BACKEND="$<TARGET_FILE:faultline-standin>")
    add_dependencies(test-${name} faultline-standin)
  endif()
  set_target_properties(test-${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_test(NAME ${name} COMMAND test-${name} --jobs 1)
  # Tests share cores, where a spinning OpenMP thread would starve the one it waits for.
  set_tests_properties(${name} PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive TIMEOUT 600)
endfunction()

add_subdirectory(base)
add_subdirectory(cli)
add_subdirectory(harness)
include(workloads/products.cmake)
add_subdirectory(reports)
add_subdirectory(kernels)
add_subdirectory(workloads/vit/input)
add_subdirectory(ci)
add_subdirectory(workloads/program)
add_subdirectory(workloads/hpc)
add_subdirectory(predictor)
add_subdirectory(predictor/features)
add_subdirectory(workloads/corpus)
add_subdirectory(compare)
add_subdirectory(cluster)
add_subdirectory(qualify)
add_subdirectory(importance)
add_subdirectory(install)
add_subdirectory(robustness)
add_subdirectory(fuzz)
add_subdirectory(docs)
