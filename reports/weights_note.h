/* The warning that tables with both counts and rates need under importance sampling. */
#pragma once

#include "reports/tables.h"

void fl_note_weights(fl_table *table, const fl_run *run);
