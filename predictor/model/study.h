/* What training asks for and what it finds. The libraries that fit regressors would add several
 * milliseconds to the start of every process, so the work is done by a module, loaded on demand. */
#pragma once

#include "predictor/learning/selection.h"
#include "predictor/model/dataset.h"

#define FL_LEARNING_MODULE "libfaultline-learning.so"
#define FL_LEARNING_SYMBOL "fl_conduct_study"

enum {
    FL_FEWEST_PROGRAMS = 10,
    FL_FEWEST_FAMILIES = 4,
    FL_TRAINED_METHODS = FL_PARIS_FEATURES + 1,
    FL_ABLATION_STAGES = 6,
};

/* All is borrowed. No held-out program is here, so none can steer a choice. */
typedef struct {
    const GPtrArray *dataset; /* sorted, and all labelled */
    uint64_t seed;
    size_t jobs;             /* threads, which have no effect on the result */
    bool paris_only;         /* leaves out FL_ALL_FEATURES */
    char *const *regressors; /* their names, ending with NULL; NULL for all eighteen */

    /* Called often, in the caller's thread; false stops the work. May be NULL. */
    bool (*progress)(void *context, size_t done, size_t total);
    void *context;
} fl_study_request;

/* It owns all but the dataset. What could not be made is NULL. */
typedef struct {
    const GPtrArray *dataset;
    fl_predictor *predictor;

    /* Each program's rates, from a choice and a fit that saw none of its family. */
    fl_rates *held_out[FL_METHOD_COUNT];
    fl_rates *ablation[FL_ABLATION_STAGES];

    /* Of the final choice, made on all the programs. */
    GArray *candidates[FL_TRAINED_METHODS][FL_LEARNED_COUNT];
    fl_vote *votes[FL_TRAINED_METHODS][FL_LEARNED_COUNT];
} fl_study;

void fl_study_free(fl_study *study);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fl_study, fl_study_free)

/* A new calibration from the held-out errors, without those of one family unless that is NULL. */
GArray *fl_study_calibration(const fl_study *study, fl_method_kind kind, fl_outcome outcome,
                             const char *without_family);

/* The module's entry. Too few programs, families or features are FL_BAD_INPUT. */
typedef fl_study *fl_study_conductor(const fl_study_request *request, fl_error *error);
fl_study_conductor fl_conduct_study;
