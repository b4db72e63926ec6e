faultline_test(reports SOURCES entry_text.c model.c report.c LIBRARIES fl_reports store_fixture)
