add_subdirectory(cpu)
add_subdirectory(cuda)

add_library(fl_kernels STATIC arena.c cpu/probes.c known_answer.c open.c)
target_link_libraries(fl_kernels PUBLIC fl_cpu ${CMAKE_DL_LIBS})
