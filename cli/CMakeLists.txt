pkg_check_modules(fyaml REQUIRED IMPORTED_TARGET libfyaml)
file(GLOB commands CONFIGURE_DEPENDS commands/*.c)

# All but main, so that the tests can build the same program around workloads of their own.
add_library(fl_cli STATIC
  arguments.c
  command.c
  console.c
  experiment.c
  help.c
  output.c
  settings.c
  suite.c
  suite_file.c
  yaml.c
  ${commands})
target_link_libraries(fl_cli
  PUBLIC fl_compare fl_harness fl_predictor fl_qualify fl_reports fl_suites
  PRIVATE PkgConfig::fyaml)

add_executable(faultline main.c)
target_link_libraries(faultline PRIVATE fl_cli fl_workloads)
