/* Sites, faults and the record of one trial. */
#pragma once

#include "base/dtype.h"

#include <stdbool.h>
#include <stdint.h>

/* A named place where faults fall. */
typedef struct {
    const char *name;
    uint64_t population; /* the elements that a fault can hit; at least 1 */
    double weight;       /* how likely a fault is to fall here, in any unit; above 0 */
    fl_dtype dtype;      /* of the elements */
    uint8_t width;       /* their bits, if an integer has fewer than its dtype; or 0 */
} fl_site;

typedef struct {
    uint64_t trial;
    uint64_t position; /* the element, below the site's population */
    uint64_t mask;     /* the bits to flip or, if `replaces`, the new bits */
    double weight;     /* the fault's true probability over that of drawing it */
    uint32_t site;
    int16_t bit; /* the one bit flipped, or -1 under any other fault model */
    bool replaces;
} fl_fault;

typedef enum {
    FL_SUCCESS,
    FL_SDC,
    FL_INTERRUPTION,
    FL_OUTCOME_COUNT
} fl_outcome;

/* The finer cause of an outcome. The values are stored, so new ones go at the end. */
typedef enum {
    FL_CAUSE_IDENTICAL,    /* success: the golden bits */
    FL_CAUSE_TOLERATED,    /* success: other bits, which pass verification */
    FL_CAUSE_WRONG_RESULT, /* sdc: fails verification, or another top class */
    FL_CAUSE_NOT_FINITE,   /* sdc: NaN or infinity in the result */
    FL_CAUSE_CRASH,        /* interruption */
    FL_CAUSE_HANG,         /* interruption */
    FL_CAUSE_EXIT_STATUS,  /* interruption */
    FL_CAUSE_STOPPED,      /* interruption: protection raised the alarm and ended the run */
    FL_CAUSE_COUNT,
} fl_cause;

fl_outcome fl_outcome_of(fl_cause cause);
const char *fl_outcome_name(fl_outcome outcome);
const char *fl_cause_name(fl_cause cause);

/* A column that a workload adds to its trials. */
typedef enum {
    FL_COLUMN_INTEGER,
    FL_COLUMN_REAL,
    FL_COLUMN_BITS
} fl_column_type;

typedef struct {
    const char *name;
    fl_column_type type;
} fl_column;

typedef union {
    int64_t integer;
    double real;
    uint64_t bits; /* shown in hexadecimal */
} fl_cell;

enum {
    FL_MAX_COLUMNS = 12
};

/* Plain data, which crosses pipes as it is. It holds nothing that differs between two runs of the
 * same trial. */
typedef struct {
    fl_fault fault;          /* as delivered */
    uint64_t before;         /* the element's bits before the fault */
    uint64_t after;          /* and after it */
    uint8_t cause;           /* an fl_cause, unprotected */
    uint8_t protected_cause; /* the same as `cause` if the run has no protection */
    bool detected;
    fl_cell cells[FL_MAX_COLUMNS];
} fl_trial;

/* The bits that an element holds after the fault. */
static inline uint64_t fl_fault_apply(const fl_fault *fault, uint64_t before) {
    return fault->replaces ? fault->mask : before ^ fault->mask;
}
