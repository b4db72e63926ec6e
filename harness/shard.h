/* --shard I/N: one of N equal parts of a campaign. */
#pragma once

#include "harness/store/run.h"

bool fl_check_shard(const char *text, fl_error *error);

/* {0, 1} if the option was not given. */
fl_shard fl_experiment_shard(const fl_experiment *experiment);
