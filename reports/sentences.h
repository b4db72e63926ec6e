/* Builds sentences out of estimates. */
#pragma once

#include "reports/table.h"

typedef struct {
    GPtrArray *sentences;
    GStringChunk *phrases;
} fl_prose;

fl_prose fl_prose_begin(void);

/* Gives the sentences to the caller. */
GPtrArray *fl_prose_end(fl_prose *prose);

void fl_prose_say(fl_prose *prose, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Phrases, which last until the end. One reads "12% [9, 15]" or "under 0.5%". */
const char *fl_prose_value(fl_prose *prose, fl_estimate estimate, const char *unit);

/* "1 trial", or "20,000 trials". `noun` may be NULL. */
const char *fl_prose_count(fl_prose *prose, uint64_t count, const char *noun);
