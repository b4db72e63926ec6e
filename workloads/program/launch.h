/* Starts a confined process, and talks to the runtime in it. */
#pragma once

#include "compiler/protocol.h"
#include "workloads/program/sandbox.h"

/* The most that a fault-free run may write to one file. */
#define FL_LARGEST_OUTPUT (UINT64_C(1) << 30)

typedef struct {
    char *const *arguments; /* the first is a path */
    const fl_start *start;  /* NULL to inject and count nothing */
    int weights;            /* descriptors, or 0 for none */
    int survey;

    /* If not 0, a scratch folder that a run has left. The process sees that run's files and reads
     * its standard output, and its own output is dropped. */
    int inspected;
} fl_launch;

/* A zeroed one is not running. */
typedef struct {
    pid_t pid; /* also its process group */
    int handle;
    int control;
    bool has_hung_up;
    int wait_status;    /* once it has ended */
    double cpu_seconds; /* likewise; its children's are included */

    /* Of the instrumented program, where a script starts it. A status other than 0 also replaces
     * the script's own in `wait_status`. */
    bool inner_has_exited;
    int inner_status;
} fl_child;

bool fl_child_start(fl_child *child, const fl_run_cell *cell, const fl_launch *launch,
                    fl_error *error);

/* Kills all that is left of it. */
void fl_child_stop(fl_child *child);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fl_child, fl_child_stop)

void fl_child_order(const fl_child *child, const fl_order *order);

/* The backstop for what instruction counts cannot see. Neither limit counts time spent waiting for
 * a core, so a busy machine does not make hangs. */
typedef struct {
    pid_t pid; /* the process watched, which may be a forked trial */
    double cpu_seconds;
    double blocked_seconds; /* left; counts down while none of its threads can run */
} fl_patience;

typedef enum {
    FL_CHILD_SPOKE,
    FL_CHILD_ENDED, /* it is then stopped */
    FL_CHILD_OVERDUE,
} fl_child_news;

fl_child_news fl_child_await(fl_child *child, fl_patience *patience, fl_event *event);

/* Runs a process that sends no events to its end. False if it cannot start or is overdue. */
bool fl_child_run(fl_child *child, const fl_run_cell *cell, const fl_launch *launch,
                  fl_error *error);

/* A new phrase such as "exits with status 1". */
char *fl_describe_end(int wait_status);
