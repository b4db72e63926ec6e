/* The worker process: the only place where a device is opened and a workload runs. */
#pragma once

#include "harness/workload.h"

/* Whether the pool started this process. `main` asks before it does anything else. */
bool fl_is_worker(int argc, char **argv);

/* Serves the coordinator until it hangs up, and returns the exit status. */
int fl_worker_main(char **argv, const fl_workload *const *workloads);
