# ci/fuzz builds entry.c with libFuzzer. It is compiled here too, so that it cannot rot.
faultline_test(fuzz SOURCES entry.c seeded.c targets.c LIBRARIES fl_vit_input fl_matrix fl_matrix_market)
