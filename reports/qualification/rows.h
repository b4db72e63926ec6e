/* The rows of a qualification's tables. Each function takes an array of loaded runs (fl_run *), and
 * gives a new array of objects whose members are named as the columns are. */
#pragma once

#include <glib.h>
#include <jansson.h>

typedef json_t *fl_row_maker(const GPtrArray *runs);

/* The gravest first. */
fl_row_maker fl_device_rows;

/* Ranked: by verdict, then by speed against the fleet's like devices. */
fl_row_maker fl_fleet_rows;

/* One for each family of tests, over all devices. */
fl_row_maker fl_summary_rows;

/* Reasons, the gravest first, then notes. */
fl_row_maker fl_finding_rows;

/* Each distinct sentence, with the devices that it is true of. */
fl_row_maker fl_untested_rows;

/* The items of an array that each device has, with its host and its id. */
json_t *fl_item_rows(const GPtrArray *runs, const char *list);
