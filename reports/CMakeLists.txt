add_library(fl_reports STATIC
  caption.c
  entry_json.c
  entry_text.c
  fact_tables.c
  model/knapsack.c
  model/planner.c
  model/selection.c
  model/tables.c
  model/tally.c
  program/attribution.c
  rate_tables.c
  render.c
  render_csv.c
  render_json.c
  render_text.c
  report.c
  run_json.c
  runs_table.c
  table.c
  timings_table.c
  trials_table.c)
target_link_libraries(fl_reports PUBLIC fl_harness)
