/* Faults in a stepped kernel's buffers. Each live buffer is a site, whose positions run over its
 * elements at step 0, then at step 1, and so on. A trial resumes from the last checkpoint before
 * its fault. Checkpoints and the golden result are read-only host memory. */
#pragma once

#include "harness/stepped/machine.h"
#include "harness/workload.h"

typedef struct fl_buffer_trials fl_buffer_trials;

/* Takes the checkpoints, in a second fault-free run. `machine` is borrowed, and has just finished
 * the first. Fails if the two differ, or if the kernel breaks a promise that trials rest on. */
fl_buffer_trials *fl_buffer_trials_new(fl_machine *machine, const fl_experiment *experiment,
                                       fl_golden *golden, fl_error *error);
void fl_buffer_trials_free(fl_buffer_trials *trials);

/* Runs the trials in order. It ends the process if one of them leaves the GPU unusable, which the
 * pool counts as a crash. */
bool fl_buffer_trials_run(fl_buffer_trials *trials, const fl_batch *batch, fl_error *error);
