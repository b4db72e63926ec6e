add_library(fl_workloads STATIC list.c)
target_link_libraries(fl_workloads PUBLIC fl_harness)

add_subdirectory(suites)
add_subdirectory(gemm)
target_link_libraries(fl_workloads PUBLIC fl_gemm)
add_subdirectory(vit)
target_link_libraries(fl_workloads PUBLIC fl_vit)
