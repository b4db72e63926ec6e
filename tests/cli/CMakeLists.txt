add_executable(toy-faultline toy.c)
target_link_libraries(toy-faultline PRIVATE fl_cli)
set_target_properties(toy-faultline PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

faultline_test(cli SOURCES commands.c driver.c models.c resume.c suites.c workers.c LIBRARIES fl_base)
add_dependencies(test-cli faultline toy-faultline)
