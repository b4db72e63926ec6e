add_library(fl_harness STATIC
  campaign.c
  core_options.c
  fault_model.c
  options.c
  perform.c
  replay.c
  sampling.c
  shard.c
  sizing.c
  stopping.c
  summary.c
  trial.c
  weighing.c
  workload.c)
target_link_libraries(fl_harness PUBLIC fl_kernels)

add_subdirectory(pool)
add_subdirectory(timing)
add_subdirectory(matrix)

add_subdirectory(store)
add_subdirectory(stepped)
