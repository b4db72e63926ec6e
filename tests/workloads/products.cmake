# The workloads that are made of products, on the CPU and on the CUDA stand-in.
faultline_test(products
  SOURCES
    ${CMAKE_CURRENT_LIST_DIR}/session.c
    ${CMAKE_CURRENT_LIST_DIR}/gemm/gemm.c
    ${CMAKE_CURRENT_LIST_DIR}/vit/forward.c
    ${CMAKE_CURRENT_LIST_DIR}/vit/trials.c
  LIBRARIES fl_gemm fl_vit)

add_test(NAME products-avx2 COMMAND test-products --jobs 1 --filter "shortcut/gives*")
set_tests_properties(products-avx2 PROPERTIES
  ENVIRONMENT "OMP_WAIT_POLICY=passive;DNNL_MAX_CPU_ISA=AVX2" TIMEOUT 600)

if(TARGET faultline-standin)
  add_test(NAME products-stand-in COMMAND test-products --jobs 1
    --filter "@(forward/fp32*|gemm/*|shortcut/is_exact_@(in|with)_*|protection/a_permanent*)")
  set_tests_properties(products-stand-in PROPERTIES TIMEOUT 600 ENVIRONMENT
    "FAULTLINE_TEST_DEVICE=cuda;FAULTLINE_CUDA_BACKEND=$<TARGET_FILE:faultline-standin>")
endif()
