if(NOT TARGET faultline-cc)
  return()
endif()

faultline_test(features
  SOURCES ../../cli/driver.c ../../workloads/program/build.c model.c paris.c runs.c
  LIBRARIES fl_base)
add_dependencies(test-features faultline faultline-cc faultline-c++)
if(TARGET faultline-kernel)
  add_dependencies(test-features faultline-kernel)
  target_compile_definitions(test-features PRIVATE FL_HAS_KERNELS)
endif()
