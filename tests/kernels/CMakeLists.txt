# One conformance suite. FAULTLINE_TEST_DEVICE names the device that it holds to kernels/device.h.
faultline_test(conformance
  SOURCES checksum.c device.c fixture.c linear.c pass.c probes.c product.c rows.c
  LIBRARIES fl_kernels)

function(conformance_run name)
  add_test(NAME conformance-${name} COMMAND test-conformance --jobs 1)
  set_tests_properties(conformance-${name} PROPERTIES
    ENVIRONMENT "OMP_WAIT_POLICY=passive;${ARGN}" TIMEOUT 600)
endfunction()

conformance_run(avx2 DNNL_MAX_CPU_ISA=AVX2)
conformance_run(sse41 DNNL_MAX_CPU_ISA=SSE41)

if(TARGET faultline-standin)
  conformance_run(stand-in
    FAULTLINE_TEST_DEVICE=cuda FAULTLINE_CUDA_BACKEND=$<TARGET_FILE:faultline-standin>)

  faultline_test(stand-in SOURCES strictness.c)
  faultline_standin_sources(test-stand-in mistakes.cu)

  # The GEMM benchmark fails unless its cuBLASLt peer and the backend agree.
  add_executable(stand-in-gemm-direct ${PROJECT_SOURCE_DIR}/bench/gemm_direct.c)
  faultline_standin_sources(stand-in-gemm-direct ${PROJECT_SOURCE_DIR}/bench/direct_cublas.c)
  target_link_libraries(stand-in-gemm-direct PRIVATE fl_kernels)
  set_target_properties(stand-in-gemm-direct PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_test(NAME gemm-direct-stand-in
    COMMAND stand-in-gemm-direct --pairs 8 --dtype fp64,fp32,tf32,fp16,bf16,int8,fp8 5x32x16)
  set_tests_properties(gemm-direct-stand-in PROPERTIES
    ENVIRONMENT FAULTLINE_CUDA_BACKEND=$<TARGET_FILE:faultline-standin>)
endif()

if(TARGET faultline-cuda)
  conformance_run(cuda FAULTLINE_TEST_DEVICE=auto)
  set_tests_properties(conformance-cuda PROPERTIES SKIP_REGULAR_EXPRESSION "Skipped, with no GPU")
endif()
