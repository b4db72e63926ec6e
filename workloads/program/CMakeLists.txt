pkg_check_modules(seccomp REQUIRED IMPORTED_TARGET libseccomp)

add_library(fl_program STATIC
  campaign.c
  catalog.c
  compare.c
  confine.c
  explain.c
  golden.c
  inspect.c
  judge.c
  lane.c
  launch.c
  lines.c
  options.c
  program.c
  sandbox.c
  scratch.c
  sources.c
  timing.c
  trace.c)
target_link_libraries(fl_program PUBLIC fl_harness PRIVATE fl_features PkgConfig::seccomp)
if(TARGET faultline-runtime)
  add_dependencies(fl_program faultline-runtime)
endif()
