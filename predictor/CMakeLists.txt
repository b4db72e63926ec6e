# What applies a predictor. Fused multiply-adds would make its bits depend on the processor.
add_compile_options(-ffp-contract=off)
add_library(fl_predictor_model STATIC
  model/calibration.c
  model/dataset.c
  model/fit.c
  model/pipeline.c
  model/predictor.c
  model/score.c
  model/study.c
  model/territory.c)
target_link_libraries(fl_predictor_model PUBLIC fl_base)

# What trains one: a module, so that no other command loads these libraries.
find_path(XGBOOST_INCLUDE xgboost/c_api.h REQUIRED)
find_path(SVM_INCLUDE svm.h PATH_SUFFIXES libsvm REQUIRED)
find_path(LAPACKE_INCLUDE lapacke.h REQUIRED)
find_library(XGBOOST_LIBRARY xgboost REQUIRED)
find_library(SVM_LIBRARY svm REQUIRED)
find_library(LAPACKE_LIBRARY lapacke REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS C)
add_library(fl_learning OBJECT
  learning/conduct.c
  learning/kernel.c
  learning/lesson.c
  learning/linear.c
  learning/network.c
  learning/online.c
  learning/regressors.c
  learning/robust.c
  learning/samples.c
  learning/selection.c
  learning/syllabus.c
  learning/tasks.c
  learning/trees.c
  learning/voting.c)
target_include_directories(fl_learning SYSTEM PRIVATE
  ${XGBOOST_INCLUDE} ${SVM_INCLUDE} ${LAPACKE_INCLUDE})
target_link_libraries(fl_learning PUBLIC
  fl_predictor_model ${XGBOOST_LIBRARY} ${SVM_LIBRARY} ${LAPACKE_LIBRARY} OpenMP::OpenMP_C)
target_compile_options(fl_learning PRIVATE -fno-semantic-interposition)
set_source_files_properties(learning/network.c learning/samples.c PROPERTIES
  COMPILE_OPTIONS "-O3;-fno-math-errno")
add_library(faultline-learning MODULE)
target_link_libraries(faultline-learning PRIVATE fl_learning)
faultline_private_targets(faultline-learning)

add_library(fl_predictor STATIC
  file.c
  options.c
  predict.c
  source_csv.c
  source_results.c
  sources.c
  tables/accuracy.c
  tables/scored.c
  tables/selection.c
  tables/speed.c
  tables/stored.c
  train.c)
target_link_libraries(fl_predictor PUBLIC fl_predictor_model fl_reports)
add_dependencies(fl_predictor faultline-learning)

set(model ${CMAKE_CURRENT_SOURCE_DIR}/data/embedded.model)
set_source_files_properties(file.c PROPERTIES
  COMPILE_DEFINITIONS FL_EMBEDDED_MODEL="${model}" OBJECT_DEPENDS ${model})

foreach(name corpus development test)
  configure_file(data/${name}.csv ${FAULTLINE_PRIVATE_DIR}/predictor/${name}.csv COPYONLY)
  faultline_private_files(${FAULTLINE_PRIVATE_DIR}/predictor/${name}.csv)
endforeach()
