# The workloads that are made of products, on the CPU and on the CUDA stand-in.
faultline_test(products
  SOURCES
    ${CMAKE_CURRENT_LIST_DIR}/session.c
    ${CMAKE_CURRENT_LIST_DIR}/gemm/gemm.c
    ${CMAKE_CURRENT_LIST_DIR}/vit/forward.c
    ${CMAKE_CURRENT_LIST_DIR}/vit/trials.c
  LIBRARIES fl_gemm fl_vit)
