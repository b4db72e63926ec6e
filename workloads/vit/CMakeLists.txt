add_subdirectory(input)

set(importance attention.c draw.c gradient.c lone_token.c mixture.c proposal.c rehearsal.c
  score.c screen.c sketch.c tape.c)
list(TRANSFORM importance PREPEND importance/)
# Lets loops with roots and comparisons be vectorised.
set_source_files_properties(${importance} PROPERTIES
  COMPILE_OPTIONS "-fno-math-errno;-fno-trapping-math")

add_library(fl_vit STATIC
  cache.c
  calibration.c
  costs.c
  forward.c
  golden.c
  ${importance}
  inference.c
  injector.c
  model.c
  quantise.c
  record.c
  runner.c
  shortcut.c
  steps.c
  study.c
  timing.c
  trials.c
  vit.c
  workspace.c)
target_link_libraries(fl_vit PUBLIC fl_matrix fl_vit_input)
