/* What the coordinator and a worker say to each other. A worker answers each request, in order,
 * with one FL_ANSWER or FL_FAILURE, after any number of the other replies. When the coordinator
 * closes its end, the worker closes its workload and exits.
 *
 * Under --against, the worker is of an earlier build and gets FL_ASK_OPEN, FL_ASK_CASES and
 * FL_ASK_TIME with "runs" (harness/timing/turn.h). So the types below keep their numbers. */
#pragma once

#include "harness/workload.h"

/* A worker is `PROGRAM --worker COORDINATOR_PID`, with its channel on this descriptor. */
#define FL_WORKER_ARGUMENT "--worker"
enum {
    FL_WORKER_DESCRIPTOR = 3
};

typedef enum {
    /* Requests: their bodies, then their answers'. */
    FL_ASK_DEVICES = 1, /* none; [{id, name, libraries, memory_bytes} or {id, error}] */
    FL_ASK_OPEN,        /* {experiment, explain}; {device, inputs} */
    FL_ASK_VERIFY,      /* none; {passed, facts} */
    FL_ASK_GOLDEN,      /* none; {golden, seconds, facts} */
    FL_ASK_TRIALS,      /* trial numbers as uint64_t; {explanation} */
    FL_ASK_CASES,       /* none; {cases: [[an fl_case's fields]], facts} */
    FL_ASK_TIME,        /* {index, protected}; {runs, plain: [seconds], protected: [seconds]} */

    /* Replies. */
    FL_ANSWER,
    FL_FAILURE,  /* an fl_error */
    FL_SAY,      /* text */
    FL_PROGRESS, /* {step, done, total} */
    FL_TRIAL,    /* an fl_trial */
} fl_message_type;

/* New references. */
json_t *fl_golden_to_json(const fl_golden *golden);
json_t *fl_device_to_json(const fl_device *device);

/* The names stay those of `json`. Free the arrays with fl_golden_clear. */
fl_golden fl_golden_from_json(const json_t *json);
void fl_golden_clear(fl_golden *golden);
