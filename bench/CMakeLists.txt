add_executable(bench-results-file results_file.c)
target_link_libraries(bench-results-file PRIVATE fl_reports)
