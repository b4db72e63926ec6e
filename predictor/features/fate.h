/* The fate of an error in a value: its chances of doing harm, by the error's size. */
#pragma once

#include "predictor/features/trace.h"

typedef struct {
    float sdc;   /* of a wrong result, unless there is an interruption first */
    float crash; /* of an interruption */
} fl_chances;

/* Errors in integers and pointers fall in classes: class k adds 2^k, and FL_DOWN + k takes it away.
 */
enum {
    FL_DOWN = 64,
    FL_CLASSES = 128
};

typedef struct {
    float sdc[FL_CLASSES];
    float crash[FL_CLASSES];
} fl_class_fates;

/* An error e in a real number counts with the chance `chance * min(1, e * 2^gain)`. */
typedef struct {
    float chance;
    float gain;
} fl_ramp;

typedef struct {
    fl_ramp sdc;
    fl_ramp crash;
} fl_real_fate;

/* How the values of one instruction differ from each other. */
typedef struct {
    float differs;  /* the chance that two do */
    float distance; /* log2 of a usual difference between reals */
    float size;     /* log2 of a usual real */
    uint8_t count;
    uint8_t lowest;            /* the lowest bit in which integers differ */
    uint8_t classes[FL_PICKS]; /* of their differences */
} fl_spread;

/* Of each value in `left` from its partner in `right`. */
fl_spread fl_spread_between(const fl_values *left, const fl_values *right);
fl_spread fl_spread_among(const fl_values *values);

/* The mean of log2 |x| over those that are finite and not 0; `*share` is theirs of all. */
float fl_mean_log(const double *numbers, unsigned count, float *share);

float fl_ramp_at(fl_ramp ramp, float log_error);

/* What follows if a value is replaced by another of its instruction's. */
fl_chances fl_class_wrong(const fl_class_fates *fates, const fl_spread *spread);
fl_chances fl_real_wrong(const fl_real_fate *fate, const fl_spread *spread);

/* Gathers the ramps of a value's uses. A zeroed one is empty. */
enum {
    FL_MOST_RAMPS = 16
};
typedef struct {
    fl_ramp ramps[FL_MOST_RAMPS]; /* by falling gain */
    unsigned count;
    float sum;
    float largest;
} fl_ramps;

/* `reach` is the chance that the value gets to that use. */
void fl_ramps_add(fl_ramps *all, fl_ramp ramp, float reach);

/* With `adds_up`, errors that arrive by several ways make a larger one. */
fl_ramp fl_ramps_join(const fl_ramps *all, bool adds_up);

/* For the same bits read as the other kind of number; `size` is log2 of the usual real. */
void fl_real_as_classes(const fl_real_fate *real, float size, unsigned width, fl_class_fates *out);
fl_real_fate fl_classes_as_real(const fl_class_fates *fates, float size, unsigned width);

static inline int fl_mantissa_bits(unsigned width) {
    return width == 32 ? 23 : 52;
}

/* The two rates, over a flip of each bit of each of the values. */
fl_chances fl_flip_integers(const fl_class_fates *fates, const fl_values *values);
fl_chances fl_flip_reals(const fl_real_fate *fate, const fl_values *values);

/* The share of their mantissas' bits whose flip is too small to count. */
float fl_tolerated_mantissa(fl_ramp ramp, const fl_values *values);
