/* Entries as JSON, and back. */
#pragma once

#include "reports/table.h"

#include <jansson.h>

/* New values. A number that is not finite is null; an estimate is {value, low, high}. */
json_t *fl_number_json(double number);
json_t *fl_estimate_json(fl_estimate estimate);

/* Empty for what is neither a scalar nor an estimate. Text is borrowed from `value`. */
fl_entry fl_entry_from_json(const json_t *value);
