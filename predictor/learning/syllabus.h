/* From a dataset to lessons: which features each method reads, by their names.
 *
 *   paris.NAME, paris.PAIR.NAME   the paper's ten means, and its twenty bigram values
 *   unweighted. ...               the same without resilience weights, for the ablation alone
 *   estimate.OUTCOME              the causal model's rates, which the regressors correct */
#pragma once

#include "predictor/learning/lesson.h"
#include "predictor/model/dataset.h"

/* A new method with no regressor yet, which reads the features that every program has and whose
 * names match the regular expression; or NULL if there are none. */
fl_method *fl_method_reading(const GPtrArray *dataset, const char *pattern);

/* The same for one of the predictor's methods, but for the constant guess. */
fl_method *fl_method_for(const GPtrArray *dataset, fl_method_kind kind);

fl_lesson fl_lesson_for(const GPtrArray *dataset, const fl_method *method, size_t learned,
                        uint64_t seed);

/* A new array with a number for each program's family: the place of its first program. */
size_t *fl_number_families(const GPtrArray *dataset);
