/* Runs trials one after another in one cell. Faults come in order of site and position, so that a
 * single fault-free run, the server, can stop at each and fork its trial. */
#pragma once

#include "workloads/program/state.h"

typedef struct {
    const fl_program *program;
    const fl_batch *batch;
    fl_run_cell cell;
    fl_child server;
    uint32_t server_site;

    /* What early stops have brought and cost so far. */
    unsigned meetings;
    unsigned early_stops;
    double meeting_seconds;
} fl_lane;

/* Fills `trial`. Fails if the fault could not be delivered. */
bool fl_lane_run(fl_lane *lane, const fl_fault *fault, fl_trial *trial, fl_error *error);
