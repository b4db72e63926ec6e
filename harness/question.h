/* What a rate counts. Private to the summary. */
#pragma once

#include "harness/workload.h"

typedef struct {
    enum {
        FL_OF_OUTCOME,
        FL_OF_CAUSE,
        FL_OF_DETECTED,
        FL_OF_COVERAGE
    } kind;
    fl_variant variant;
    unsigned value; /* the outcome or cause */
    int bit;        /* -1 for any */
} fl_question;
