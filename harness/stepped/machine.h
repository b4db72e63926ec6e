/* Runs a problem's steps, plainly or under protection, with or without a fault.
 *
 * The protected variant checks every `check_every` steps and at the end: by the kernel's invariant,
 * or against a twin that has its own copy of every buffer. After a good check it takes a snapshot.
 * After an alarm it reloads the inputs and goes back to the snapshot. A second alarm means that
 * the snapshot was not good after all, and sends it back to the start. A third ends the run. */
#pragma once

#include "harness/stepped/instance.h"
#include "harness/trial.h"

/* In the order of --protect. */
typedef enum {
    FL_UNGUARDED,
    FL_BY_INVARIANT,
    FL_BY_TWIN
} fl_guard;

typedef enum {
    FL_RUNNING,
    FL_FINISHED,
    FL_GAVE_UP, /* by fl_stop */
    FL_CRASHED,
    FL_HUNG,
    FL_ALARMED,
} fl_ending;

/* A fault that lands once, just before a step. */
typedef struct {
    const fl_fault *fault;
    size_t buffer;
    size_t element;
    size_t step;
    bool delivered;
    uint64_t before;
} fl_upset;

typedef struct {
    fl_guard guard;
    bool for_trials;
    fl_instance *primary;
    fl_instance *twin;     /* NULL unless the guard needs it */
    fl_instance *snapshot; /* likewise */
    size_t step_limit;     /* a run that gets this far hangs */

    /* Of the current run. */
    fl_upset *upset; /* may be NULL */
    unsigned alarms;
    size_t first_alarm_step;
} fl_machine;

/* The machine must be closed even after a failure. */
bool fl_machine_open(fl_machine *machine, const fl_problem *problem, fl_device *device,
                     fl_guard guard, bool for_trials, fl_error *error);
void fl_machine_close(fl_machine *machine);

/* Unprotected steps, until `stop` of them are done or the run ends. */
fl_ending fl_machine_advance(fl_machine *machine, size_t stop);

/* Lets the invariant see step 0, at which the primary must be. False if it raises the alarm. */
bool fl_machine_arm(fl_machine *machine);

/* Runs from the primary's step to the end. A protected run starts from step 0, or from a
 * fault-free step at which a check is due. In a machine for trials, a crash is an ending. */
fl_ending fl_machine_finish(fl_machine *machine, bool protected);
