/* A comparison as a document. */
#pragma once

#include "reports/compare/comparison.h"

#include <stdio.h>

#define FL_COMPARISON_FORMATS "text|md|html|csv|json|junit|gbench"

/* `format` is one of the above. In gbench, names start with "base/" and "new/". */
bool fl_write_comparison(const fl_comparison *comparison, const char *format, FILE *stream,
                         fl_error *error);

/* The verdict and the rows' counts, as one new sentence. */
char *fl_comparison_headline(const fl_comparison *comparison);
