faultline_test(importance
  SOURCES gradient.c proposal.c screen.c stopping.c weighted.c ../workloads/session.c
  LIBRARIES fl_vit store_fixture)

if(TARGET faultline-standin)
  add_test(NAME importance-stand-in COMMAND test-importance --jobs 1 --filter "@(gradient|rehearsal)/*output*")
  set_tests_properties(importance-stand-in PROPERTIES TIMEOUT 600 ENVIRONMENT
    "FAULTLINE_TEST_DEVICE=cuda;FAULTLINE_CUDA_BACKEND=$<TARGET_FILE:faultline-standin>")
endif()
