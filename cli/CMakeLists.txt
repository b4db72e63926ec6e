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
  ${commands})
target_link_libraries(fl_cli PUBLIC fl_harness fl_reports fl_suites PRIVATE PkgConfig::fyaml)
target_link_libraries(fl_cli PUBLIC $<TARGET_NAME_IF_EXISTS:fl_predictor>
  $<TARGET_NAME_IF_EXISTS:fl_compare> $<TARGET_NAME_IF_EXISTS:fl_qualify>)

add_executable(faultline main.c)
target_link_libraries(faultline PRIVATE fl_cli fl_workloads)

# A new command's file changes what commands/all.h lists.
list(LENGTH commands count)
set_source_files_properties(command.c PROPERTIES COMPILE_OPTIONS -frandom-seed=${count})
