add_library(fl_matrix STATIC checksum.c independence.c noise.c strike.c)
target_link_libraries(fl_matrix PUBLIC fl_harness)
