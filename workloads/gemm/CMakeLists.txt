add_library(fl_gemm STATIC gemm.c problem.c reference.c shapes.c trials.c)
target_link_libraries(fl_gemm PUBLIC fl_matrix)
