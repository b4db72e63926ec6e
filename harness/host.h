/* What the program lends to the harness's coordinator: the workloads, and the way to its user. */
#pragma once

#include "harness/workload.h"

typedef struct fl_host {
    const fl_workload *const *workloads; /* ends with NULL */

    /* Becomes readable, and stays so, when the user wants the work to stop. */
    int stop_descriptor;

    /* A line to show at once; and how far a step has come. A step ends when `done` is `total`. */
    void (*say)(struct fl_host *host, const char *line);
    void (*progress)(struct fl_host *host, const char *step, uint64_t done, uint64_t total);
} fl_host;
