/* Programs with their features and measured rates. A dataset is a GPtrArray that owns records. */
#pragma once

#include "predictor/model/predictor.h"

#define FL_CORPUS_SUITE "corpus"

enum {
    FL_MAX_PROGRAMS = 2000,
    FL_FEWEST_TRIALS = 100, /* that make a label */

    /* With this many programs from outside the corpus, they alone calibrate the intervals, and they
     * count for half in every choice. */
    FL_ENOUGH_OUTSIDE = 10,
};

/* Both lists are in the order of the CSV's columns. */
typedef enum {
    FL_NAME,
    FL_SUITE,
    FL_FAMILY,
    FL_SUITE_VERSION,
    FL_INPUT,
    FL_CRITERION,
    FL_OPTIMISATION,
    FL_TEXT_COUNT
} fl_record_text;

typedef enum {
    FL_INSTRUCTIONS,
    FL_OPERAND_BITS,
    FL_TRIALS,
    FL_EVENTS, /* one count for each fl_outcome */
    FL_NATIVE_SECONDS = FL_EVENTS + FL_OUTCOME_COUNT,
    FL_TRACE_SECONDS,
    FL_PREDICT_SECONDS, /* the whole command */
    FL_FAST_TRIALS,     /* of the campaign that was timed, which may not be the label */
    FL_TRIAL_SECONDS,   /* of one fast trial, on one core */
    FL_NAIVE_TRIALS,
    FL_NAIVE_TRIAL_SECONDS,
    FL_EXHAUSTIVE_SECONDS, /* on one core */
    FL_NUMBER_COUNT
} fl_record_number;

typedef struct {
    char *texts[FL_TEXT_COUNT];      /* owned; empty if unknown */
    double numbers[FL_NUMBER_COUNT]; /* NaN if unknown */
    json_t *features;                /* name to number; may be empty */
} fl_record;

fl_record *fl_record_new(void);
void fl_record_free(fl_record *record);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fl_record, fl_record_free)

/* Copies `text`, which may be NULL. */
void fl_record_set(fl_record *record, fl_record_text which, const char *text);

bool fl_record_is_labelled(const fl_record *record);
bool fl_record_is_outside(const fl_record *record);
double fl_record_rate(const fl_record *record, fl_outcome outcome);

/* Its family, or else its suite, or else its name. Programs of one family share a fold. */
const char *fl_record_family(const fl_record *record);

GPtrArray *fl_dataset_new(void);

/* The record of the same program, or NULL. That has the same name, input, criterion and
 * optimisation, no other suite, and the same work: exactly as much if both are labelled, and
 * within 10% otherwise, as a prediction may come from a later build. */
fl_record *fl_dataset_find(const GPtrArray *dataset, const fl_record *record);

/* Takes over `record`. If the program is there already, what `record` knows replaces what was
 * known, except that the label with more trials stays: trials are never pooled. */
void fl_dataset_add(GPtrArray *dataset, fl_record *record);

/* Into an order that does not depend on that of the files. */
void fl_dataset_sort(GPtrArray *dataset);

/* A new sorted array that borrows the names of the features that every record has, or any has. */
GPtrArray *fl_dataset_features(const GPtrArray *dataset, bool of_every);

/* A new string, which depends on all that training reads: suites, families, counts and features. */
char *fl_dataset_hash(const GPtrArray *dataset);
