add_library(fl_harness STATIC
  core_options.c
  options.c
  sampling.c
  summary.c
  trial.c
  workload.c)
target_link_libraries(fl_harness PUBLIC fl_kernels)

add_subdirectory(matrix)

add_subdirectory(store)
