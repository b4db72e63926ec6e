add_library(fl_gemm STATIC damage.c gemm.c instructions.c problem.c reference.c shapes.c trials.c)
target_link_libraries(fl_gemm PUBLIC fl_matrix PRIVATE fl_hpc)
