add_executable(slow-toy-faultline ../cli/toy.c)
target_compile_definitions(slow-toy-faultline PRIVATE TOY_PACE=1.1)
target_link_libraries(slow-toy-faultline PRIVATE fl_cli)
set_target_properties(slow-toy-faultline PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

faultline_test(compare SOURCES commands.c rules.c ../cli/driver.c LIBRARIES fl_compare store_fixture)
add_dependencies(test-compare toy-faultline slow-toy-faultline)
