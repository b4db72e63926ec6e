add_library(fl_reports STATIC
  caption.c
  digits.c
  dossier.c
  entry_json.c
  entry_text.c
  fact_tables.c
  figures/checksums.c
  figures/costs.c
  figures/figures.c
  figures/layers.c
  figures/predictor.c
  figures/rates.c
  figures/trends.c
  findings.c
  html/page.c
  html/provenance.c
  html/report.c
  html/source.c
  junit.c
  markup.c
  model/knapsack.c
  model/planner.c
  model/selection.c
  model/tables.c
  model/tally.c
  overview.c
  plot/lettering.c
  plot/marks.c
  plot/plot.c
  plot/scale.c
  plot/svg.c
  program/attribution.c
  rate_tables.c
  reading.c
  render.c
  render_csv.c
  render_json.c
  render_latex.c
  render_markdown.c
  render_text.c
  report.c
  run_findings.c
  run_json.c
  runs_table.c
  sentences.c
  shown_rows.c
  site_bits_table.c
  table.c
  timings_table.c
  trends.c
  trials_table.c)
target_link_libraries(fl_reports PUBLIC fl_harness)

# The style sheet and the script of every page, as the bytes of array initialisers.
foreach(asset page.css page.js)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS html/${asset})
  file(READ html/${asset} bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
  file(CONFIGURE OUTPUT ${asset}.inc CONTENT "${bytes}0\n")
endforeach()
target_include_directories(fl_reports PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
