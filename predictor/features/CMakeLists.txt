# It knows the compiler's tables and nothing of the harness, so workloads/program may link it.
add_library(fl_features STATIC
  calls.c
  chunks.c
  control.c
  cycles.c
  decay.c
  estimate.c
  fate.c
  features.c
  flow.c
  integer_rules.c
  library.c
  loops.c
  memory.c
  model.c
  paris.c
  real_rules.c
  solve.c
  trace.c
  transfer.c
  update.c
  values.c)
target_link_libraries(fl_features PUBLIC fl_base PkgConfig::jansson m)
target_compile_options(fl_features PRIVATE -ftree-vectorize -fno-math-errno -fno-trapping-math -ffp-contract=off)
