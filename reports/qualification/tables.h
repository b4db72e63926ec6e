/* The tables of qualifications. */
#pragma once

#include "harness/store/run.h"
#include "reports/qualification/members.h"
#include "reports/table.h"

/* "fleet", "devices", "summary", "findings", "untested", "tests", "errors" or "telemetry", over
 * an array of loaded runs (fl_run *). A table `for_people` lacks the columns that would say
 * nothing. Fails with FL_BAD_INPUT for another name. */
fl_table *fl_qualification_table(const GPtrArray *runs, const char *name, bool for_people,
                                 fl_error *error);

/* The gravest of the runs'. */
fl_verdict fl_qualification_verdict(const GPtrArray *runs);

/* A new line such as "node7: FAIL. Devices: 7 passed, 1 failed, 0 inconclusive." */
char *fl_qualification_headline(const GPtrArray *runs);
