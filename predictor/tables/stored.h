/* Tables among a run's facts, which `report` renders in every format. */
#pragma once

#include "harness/trial.h"
#include "reports/entry_json.h"

/* Adds an empty table to `facts`, which owns it. `columns` has names with spaces between. A name
 * that ends in % is of fractions, shown as percentages; one that ends in _seconds is of times. */
json_t *fl_stored_table_new(json_t *facts, const char *name, const char *title,
                            const char *columns);

/* Adds a row, as json_pack makes it. */
void fl_stored_table_add(json_t *table, const char *format, ...);

void fl_stored_table_note(json_t *table, const char *sentence);

/* A new object of outcome to estimate. */
json_t *fl_rates_json(const fl_estimate rates[FL_OUTCOME_COUNT]);
