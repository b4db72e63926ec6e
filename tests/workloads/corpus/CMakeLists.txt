if(NOT TARGET faultline-cc)
  return()
endif()

faultline_test(corpus SOURCES ../../cli/driver.c corpus.c LIBRARIES fl_corpus fl_suites)
add_dependencies(test-corpus faultline corpus)
target_compile_definitions(test-corpus PRIVATE HAS_ALL_PROGRAMS=$<NOT:$<BOOL:${FAULTLINE_SANITIZE}>>)
