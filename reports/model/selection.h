/* What protecting some of a model's layers would cover and cost, from a stored campaign. */
#pragma once

#include "harness/matrix/checksum.h"
#include "reports/model/knapsack.h"
#include "reports/model/tally.h"

/* In the order of --rank's words. */
typedef enum {
    FL_BY_MISMATCH,
    FL_BY_LOSS
} fl_ranking;

/* Arrays have an entry for each site. */
typedef struct {
    const fl_model_tally *tally;
    fl_protection method;
    fl_item *items; /* benefits from the choosing half; costs are shares of an inference's time */
    double *memory; /* shares of the weights' bytes */
} fl_choices;

/* Fails with FL_BAD_INPUT if the run does not show what `method` catches in every layer. Clear the
 * choices either way. */
bool fl_choices_init(fl_choices *choices, const fl_model_tally *tally, fl_protection method,
                     fl_ranking ranking, fl_error *error);
void fl_choices_clear(fl_choices *choices);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fl_choices, fl_choices_clear)

typedef struct {
    size_t layers;
    double time;
    double memory;
    fl_share caught;       /* of the checking half's mismatches */
    double largest_weight; /* that a trial of that half could have */
    fl_estimate coverage;
} fl_selection;

fl_selection fl_assess_selection(const fl_choices *choices, const bool *chosen);

/* "checksum" or "duplicate". */
const char *fl_method_name(fl_protection method);
