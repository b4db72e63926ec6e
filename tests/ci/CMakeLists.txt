# A build with sanitizers is not one to ship.
if(NOT FAULTLINE_SANITIZE)
  add_test(NAME gpu-check COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/gpu-check ${PROJECT_BINARY_DIR})
  set_tests_properties(gpu-check PROPERTIES TIMEOUT 600)
endif()
