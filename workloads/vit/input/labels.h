/* labels.csv, as people and spreadsheets write it. */
#pragma once

#include "workloads/vit/input/classes.h"

/* Labels the images that `listing->table` names, and removes the others with a note. A failure
 * names the line, and leaves it to the caller to name the file. */
bool fl_label_by_table(const fl_classes *classes, fl_listing *listing, fl_context *context,
                       fl_error *error);
