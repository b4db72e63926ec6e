/* Timing this build beside another, for --against. Stored times drift, so only this can tell
 * whether a change made a case slower.
 *
 * Workers of the two builds take turns at short slices, in the order ABBA. Two processes of one
 * build differ too, by where their memory falls, so each round starts both afresh, and the rounds
 * are the samples from which intervals are made. */
#pragma once

#include "base/statistics.h"
#include "harness/pool/session.h"
#include "harness/store/run.h"

/* Adds the fact "side_by_side" to a run of `bench` whose cases are timed; docs/results-file.md
 * gives its form. It ends the session's worker. If the other build cannot run the experiment, the
 * run gets a note in place of the fact. */
bool fl_time_side_by_side(fl_session *session, fl_run *run, fl_error *error);
