faultline_test(sampling SOURCES sampling.c LIBRARIES fl_harness)
add_subdirectory(store)
faultline_test(summary SOURCES summary.c LIBRARIES store_fixture)
