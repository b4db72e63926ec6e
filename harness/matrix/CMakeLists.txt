add_library(fl_matrix STATIC checksum.c independence.c noise.c plan.c strike.c view.c)
target_link_libraries(fl_matrix PUBLIC fl_harness)
