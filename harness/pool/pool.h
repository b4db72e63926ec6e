/* Runs trials on workers, and sees that each is reported exactly once.
 *
 * A device gets one threaded worker, whose death is an error. A workload that may crash gets one
 * worker for each job on the CPU, and one on a GPU. When such a worker dies or falls silent, its
 * trial runs again, alone in a fresh worker, and is an interruption only if that fails too.
 * A SIGKILL from elsewhere, as when memory runs out, is always an error. */
#pragma once

#include "harness/pool/session.h"

/* The trials first + place * stride, for each place below `count`. */
typedef struct fl_work {
    uint64_t first;
    uint64_t stride;
    uint64_t count;
    uint8_t *done; /* a bit for each place */
    uint64_t done_count;

    /* Takes each record as it comes; and is called several times a second. */
    bool (*keep)(struct fl_work *work, const fl_trial *trial, fl_error *error);
    bool (*tick)(struct fl_work *work, fl_error *error);

    /* May be NULL. Called when every place is done; it may grow the work. */
    bool (*review)(struct fl_work *work, fl_error *error);

    json_t *explanation; /* the sentences of a session that explains */
} fl_work;

/* Leaves the callbacks to the caller. */
fl_work fl_work_new(uint64_t first, uint64_t stride, uint64_t count);
void fl_work_clear(fl_work *work);

/* Adds places, none of them done, up to `count`. */
void fl_work_grow(fl_work *work, uint64_t count);

/* Marks a trial as done. False if it is not part of the work, or was done already. */
bool fl_work_mark(fl_work *work, uint64_t trial);

/* Runs the trials that are not done. It takes over the session's worker, which must have made its
 * golden run, and ends every worker before it returns. */
bool fl_pool_run(fl_session *session, fl_work *work, fl_error *error);
