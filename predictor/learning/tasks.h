/* Independent pieces of work, on a pool of threads. */
#pragma once

#include "predictor/model/study.h"

typedef bool fl_task_runner(void *task, fl_error *error);

/* The first member of every task: its share of the time, in any unit; at least 1. */
typedef size_t fl_task_cost;

/* Starts the elements of `tasks` in order, with the request's threads and progress. After a failure
 * or a stop, those that have not started never do. */
bool fl_run_tasks(GArray *tasks, fl_task_runner *run, const fl_study_request *request,
                  fl_error *error);
