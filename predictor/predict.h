/* One prediction: the workload's traced run, the predictor, any probe, and the stored run. */
#pragma once

#include "harness/perform.h"

/* Unless --confidence is given. A few dozen programs cannot vouch for the usual 99%. */
#define FL_PREDICTION_CONFIDENCE 0.8

/* As fl_perform. `path` is the store's file. A probe is stored too, as a campaign of its own. */
bool fl_perform_prediction(fl_host *host, const fl_experiment *experiment,
                           const fl_destination *destination, const char *path,
                           char id[FL_KEY_SIZE], fl_error *error);
