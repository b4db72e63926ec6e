faultline_test(sampling SOURCES sampling.c LIBRARIES fl_harness)
