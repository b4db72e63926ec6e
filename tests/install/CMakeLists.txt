# A build with sanitizers is not one to install.
if(NOT FAULTLINE_SANITIZE)
  add_test(NAME install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/moved ${PROJECT_BINARY_DIR})
  set_tests_properties(install PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive TIMEOUT 600)
endif()
