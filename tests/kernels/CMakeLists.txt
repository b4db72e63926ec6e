# One conformance suite. FAULTLINE_TEST_DEVICE names the device that it holds to kernels/device.h.
faultline_test(conformance
  SOURCES checksum.c device.c fixture.c linear.c pass.c product.c rows.c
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
endif()

if(TARGET faultline-cuda)
  conformance_run(cuda FAULTLINE_TEST_DEVICE=auto)
  set_tests_properties(conformance-cuda PROPERTIES SKIP_REGULAR_EXPRESSION "Skipped, with no GPU")
endif()
