add_subdirectory(input)

add_library(fl_vit STATIC
  cache.c
  calibration.c
  costs.c
  forward.c
  golden.c
  inference.c
  injector.c
  model.c
  quantise.c
  record.c
  runner.c
  shortcut.c
  steps.c
  study.c
  trials.c
  vit.c
  workspace.c)
target_link_libraries(fl_vit PUBLIC fl_matrix fl_vit_input)
