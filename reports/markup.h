/* Users' text in XML, SVG and HTML. */
#pragma once

#include <stdio.h>

/* Writes `text` so that it stays text, between tags or in a quoted attribute. Bytes that are not
 * UTF-8 are replaced, and control characters other than a new line and a tab are spelt out. */
void fl_write_markup_text(FILE *stream, const char *text);

/* Writes ` NAME="VALUE"`; or nothing, if `value` is NULL. */
void fl_write_attribute(FILE *stream, const char *name, const char *value);
