faultline_test(robustness
  SOURCES files.c limits.c locales.c plans.c program.c token.c
    ../cli/driver.c ../workloads/vit/input/mock_hub.c
  LIBRARIES fl_matrix)
add_dependencies(test-robustness faultline)
