/* Entries in words and digits, for every format to share. The locale has no effect. */
#pragma once

#include "reports/table.h"

/* Appends the entry as people read it. An estimate gets the digits that its interval's width
 * supports, with its bounds rounded outwards; a rate of none or all is given as its bound. Text is
 * appended as it is, for the format to escape. `unit` is the column's. */
void fl_append_readable(GString *text, fl_entry entry, const char *unit);

/* Appends digits that read back as the same number: "nan", "inf" and "-inf" included. */
void fl_append_exact(GString *text, double number);

/* Appends an entry of the kind FL_ENTRY_INTEGER or FL_ENTRY_BITS. */
void fl_append_whole(GString *text, fl_entry entry);

/* How a number is shown: multiplied by `factor`, and followed by `suffix`. */
typedef struct {
    double factor;
    char suffix[24];
    bool percent;
} fl_unit_scale;

/* A percentage, or the SI prefix that suits `value`. */
fl_unit_scale fl_choose_unit_scale(const char *unit, double value);
