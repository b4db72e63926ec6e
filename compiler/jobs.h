/* Clang's driver parses the user's command line; we run the jobs that it would have run, and put
 * the instrumentation into those that generate code. So every option means what it does to Clang.
 */
#pragma once

#include "compiler/instrument/instrument.h"

#include <glib.h>

typedef struct {
    GPtrArray *commands; /* each a NULL-terminated array of strings */
    char *diagnostics;   /* the driver's own warnings */
} fl_jobs;

/* Asks for the jobs of `command`, with temporary files in `folder`. False if Clang refuses it. */
bool fl_jobs_list(fl_jobs *jobs, char *const *command, const char *folder);
void fl_jobs_clear(fl_jobs *jobs);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fl_jobs, fl_jobs_clear)

bool fl_jobs_generate_code(const fl_jobs *jobs);

/* Stops at the first job that fails, or once SIGHUP, SIGINT or SIGTERM is pending; the jobs
 * themselves block no signal. The message is empty if a job has given its own. */
bool fl_jobs_run(const fl_jobs *jobs, const char *folder, fl_instrument_options options,
                 fl_error *error);
