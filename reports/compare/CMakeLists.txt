add_library(fl_compare STATIC
  campaigns.c
  comparison.c
  document.c
  facts.c
  matching.c
  row.c
  timings.c)
target_link_libraries(fl_compare PUBLIC fl_reports)

# `report` writes this format too.
target_sources(fl_reports PRIVATE gbench.c)
