/* Shares a batch of trials among -j lanes, each on a thread of its own. */
#include "workloads/program/lane.h"
#include "workloads/program/program.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>

typedef struct {
    fl_fault *faults; /* by site and position */
    size_t count;
    atomic_size_t next;
    atomic_flag has_failed;
    fl_error *error; /* takes the first failure */
} queue;

typedef struct {
    fl_lane lane;
    queue *work;
    GThread *thread;
} runner;

static int by_position(const void *left, const void *right) {
    const fl_fault *a = left;
    const fl_fault *b = right;
    return a->site != b->site ? (a->site > b->site) - (a->site < b->site)
                              : (a->position > b->position) - (a->position < b->position);
}

static void *run_lane(void *argument) {
    runner *self = argument;
    queue *work = self->work;
    for (size_t i = work->next++; i < work->count; i = work->next++) {
        fl_trial trial;
        fl_error error;
        if (fl_lane_run(&self->lane, &work->faults[i], &trial, &error)) {
            self->lane.batch->emit(self->lane.batch, &trial);
        } else if (!atomic_flag_test_and_set(&work->has_failed)) {
            fl_error_set(work->error, FL_CANNOT_RUN, "trial %" PRIu64 ": %s", work->faults[i].trial,
                         error.message);
            work->next = work->count;
        } else {
            break;
        }
    }
    fl_child_stop(&self->lane.server);
    return NULL;
}

bool fl_program_run_trials(void *opened, const fl_batch *batch, fl_error *error) {
    fl_program *program = opened;
    g_autofree fl_fault *faults = g_memdup2(batch->faults, batch->count * sizeof *faults);
    qsort(faults, batch->count, sizeof *faults, by_position);
    queue work = {faults, batch->count, 0, ATOMIC_FLAG_INIT, error};
    const size_t jobs = MIN(fl_option_count(program->experiment, "jobs"), batch->count);
    g_autofree runner *runners = g_new0(runner, jobs);
    size_t lanes = 0;
    bool well = true;
    for (; well && lanes < jobs; lanes++) {
        runners[lanes] = (runner){{.program = program, .batch = batch}, &work, NULL};
        well = fl_cell_open(&runners[lanes].lane.cell, &program->sandbox, error);
    }
    for (size_t i = 0; well && i < jobs; i++) {
        runners[i].thread = g_thread_new("lane", run_lane, &runners[i]);
    }
    for (size_t i = 0; i < lanes; i++) {
        if (runners[i].thread) {
            g_thread_join(runners[i].thread);
        }
        fl_cell_close(&runners[i].lane.cell);
    }
    return well && !atomic_flag_test_and_set(&work.has_failed);
}
