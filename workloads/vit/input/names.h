/* Finds things by names that people have typed: the spelling as given wins, and otherwise letter
 * case and the composition of accents do not count. A name never resolves to one of two things. */
#pragma once

#include <glib.h>

enum {
    FL_NAME_UNKNOWN = -1,
    FL_NAME_AMBIGUOUS = -2,
};

typedef struct {
    GHashTable *exact;
    GHashTable *folded;
} fl_names;

fl_names fl_names_new(void);
void fl_names_clear(fl_names *names);

/* Names are UTF-8, and are copied. An alias never wins by its spelling. */
void fl_names_add(fl_names *names, const char *name, int index);
void fl_names_add_alias(fl_names *names, const char *alias, int index);

/* An index, FL_NAME_UNKNOWN or FL_NAME_AMBIGUOUS. */
int fl_names_find(const fl_names *names, const char *name);
