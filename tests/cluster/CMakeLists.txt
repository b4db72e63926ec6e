faultline_test(merge SOURCES merge.c ../cli/driver.c LIBRARIES fl_base)
add_dependencies(test-merge toy-faultline)

# It tests a script, which the sanitizers do not see.
if(NOT FAULTLINE_SANITIZE)
  add_test(NAME slurm COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/slurm
    ${PROJECT_SOURCE_DIR}/ci/slurm $<TARGET_FILE:toy-faultline>)
  set_tests_properties(slurm PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77)
endif()
