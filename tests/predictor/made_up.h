/* Made-up programs whose rates follow a known rule. */
#pragma once

#include "predictor/model/study.h"

/* A new sorted dataset of programs `first` to `first + count - 1`, three to a family. Success is
 * 0.3 + 0.4 * paris.cause and interruption 0.1 + 0.1 * own.cause, each give or take 0.01. The
 * estimate of interruption is exact; that of success is too low by 0.2 * own.cause. */
GPtrArray *made_up_programs(size_t first, size_t count);

void write_programs(const char *path, const GPtrArray *dataset);

/* `regressors` has commas between the names. */
fl_study *study_of(const GPtrArray *dataset, const char *regressors, size_t jobs);
