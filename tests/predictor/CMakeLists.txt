faultline_test(predictor
  SOURCES commands.c data.c embedded.c format.c intervals.c made_up.c regressors.c study.c
    ../cli/driver.c
  LIBRARIES fl_learning fl_predictor)
add_dependencies(test-predictor faultline)

if(TARGET corpus)
  target_sources(test-predictor PRIVATE predict.c)
  add_dependencies(test-predictor corpus)
endif()
