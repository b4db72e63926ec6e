faultline_test(base SOURCES dtype.c number.c random.c statistics.c LIBRARIES fl_base)
