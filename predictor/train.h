/* One `train` experiment: read the data, train a predictor or take a given one, and score it. The
 * experiment's `arguments` name the training data. */
#pragma once

#include "harness/host.h"
#include "harness/perform.h"

/* The workload's name in a `train` run. */
#define FL_TRAIN_WORKLOAD "predictor"

extern const fl_option fl_train_options[];

/* A new finished dataset of the training data. */
GPtrArray *fl_training_data(fl_host *host, const fl_experiment *experiment, fl_error *error);

/* The new run, with its tables, for the caller to store in the destination, whose file is at
 * `path`. `predictor` gets the new bytes of the one trained, or NULL under --score. */
fl_run *fl_train(fl_host *host, const fl_experiment *experiment, const fl_destination *destination,
                 const char *path, GBytes **predictor, fl_error *error);
