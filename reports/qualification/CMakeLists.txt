add_library(fl_qualification_reports STATIC
  certificate.c
  junit.c
  members.c
  report.c
  rows.c
  speeds.c
  tables.c)
target_link_libraries(fl_qualification_reports PUBLIC fl_reports)
