add_library(fl_stepped STATIC
  adapter.c
  crash.c
  instance.c
  machine.c
  pages.c
  plugin.c
  problem.c
  spread.c
  trials.c)
target_link_libraries(fl_stepped PUBLIC fl_harness)
