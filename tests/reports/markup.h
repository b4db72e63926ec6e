/* Reads back the XML that the reports write. */
#pragma once

#include <glib.h>

/* Fails the test unless `xml` is well formed. Gives a new outline of it: each element as its name
 * and its attributes, "NAME a=1 b=2", on a line of its own, and its text after a colon. */
char *outline_of(const char *xml);
