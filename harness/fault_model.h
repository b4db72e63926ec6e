/* What a fault does to an element: --fault-model and --bits. */
#pragma once

#include "harness/options.h"
#include "harness/trial.h"

typedef struct {
    enum {
        FL_FLIP_BITS,
        FL_RANDOM_VALUE,
        FL_GIVEN_VALUE
    } kind;
    uint64_t flips; /* the fewest bits that it needs to choose from */
    double value;
} fl_fault_model;

/* The syntax of the two options. */
bool fl_check_fault_model(const char *text, fl_error *error);
bool fl_check_bits(const char *text, fl_error *error);

fl_fault_model fl_experiment_fault_model(const fl_experiment *experiment);

/* Whether the fault model gives an element so few faults that they can be listed. */
bool fl_can_list_faults(const fl_experiment *experiment);

/* Sets `mask` to the bits that may flip at a site; `bits` is the option's text, or NULL. Adds the
 * bits that it names, whether or not the site's type has them, to `named`. Fails with FL_BAD_INPUT
 * if the model cannot be applied there. */
bool fl_allow_bits(const fl_fault_model *model, const char *bits, const fl_site *site,
                   uint64_t *mask, uint64_t *named, fl_error *error);
