/* Entries as JSON, and back. */
#pragma once

#include "reports/table.h"

#include <jansson.h>

/* New values. A number that is not finite is null; an estimate is {value, low, high}; bits are
 * hexadecimal text, since JSON's readers keep only 53 of them. */
json_t *fl_number_json(double number);
json_t *fl_estimate_json(fl_estimate estimate);
json_t *fl_entry_json(fl_entry entry);

/* Empty for what is neither a scalar nor an estimate. Text is borrowed from `value`. */
fl_entry fl_entry_from_json(const json_t *value);
