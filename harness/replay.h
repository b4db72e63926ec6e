/* Runs one stored trial again, in a fresh worker, and compares the two records. */
#pragma once

#include "harness/host.h"
#include "harness/store/run.h"

typedef struct {
    fl_trial trial;      /* the new record */
    bool reproduced;     /* it equals the stored one in every field */
    json_t *explanation; /* the workload's sentences; the caller's to release, on success */
} fl_replay;

/* `overrides` holds options that replace the run's: where it runs, and on how many cores. Fails
 * with FL_BAD_INPUT, naming them, if inputs have changed. Other changes are told to the host. */
bool fl_replay_trial(fl_host *host, const fl_run *run, const fl_trial *stored, json_t *overrides,
                     fl_replay *replay, fl_error *error);
