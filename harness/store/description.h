/* A run as JSON, the form in which both the journal and the results file describe it. */
#pragma once

#include "harness/store/run.h"

enum {
    FL_FORMAT_VERSION = 1
};

/* A new object with all but the run's id, facts, sites and cases. */
json_t *fl_description_of(const fl_run *run);

/* A new outline from such an object; NULL if the object is NULL or is not one. */
fl_run *fl_description_parse(json_t *description);

/* A new copy of a run, without its facts, sites and cases. */
fl_run *fl_outline_of(const fl_run *run);

/* Fails, naming the file and both versions, unless this program reads that version. */
bool fl_check_format_version(const char *path, uint64_t version, fl_error *error);
