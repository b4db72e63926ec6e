add_library(fl_kernels INTERFACE)
target_link_libraries(fl_kernels INTERFACE fl_base)
