/* Numbers as people type them: 3000, 1e5, 100_000, 0.99. A leading zero does not mean octal, and
 * the locale has no effect. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* False unless all of `text` is one finite decimal number. */
bool fl_parse_real(const char *text, double *value);

/* False unless all of `text` is one whole number from 0 to 2^63 - 1. The ambiguous 100.000 is not.
 */
bool fl_parse_count(const char *text, uint64_t *value);
