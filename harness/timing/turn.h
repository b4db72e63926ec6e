/* A worker's part in timing two builds side by side: one slice, when the coordinator asks. The
 * coordinator may be a later build, so this request and its answer can only gain members. */
#pragma once

#include "harness/timing/timing.h"

/* The request has "runs", and "protected" chooses the variant. Returns a new object: "seconds", by
 * the workload's timer, and "busy", the seconds that this thread spent on a core. "busy" is left
 * out if the thread slept, since it then says nothing about how long the work takes. */
json_t *fl_time_turn(const fl_timed_case *timed, const json_t *request, fl_error *error);
