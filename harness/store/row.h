/* A trial as it is stored, in the journal and in the results file alike. */
#pragma once

#include "harness/store/run.h"

typedef struct __attribute__((packed)) {
    uint64_t trial;
    uint32_t site;
    uint64_t position;
    int16_t bit;
    uint64_t mask;
    uint8_t replaces;
    double weight;
    uint64_t before;
    uint64_t after;
    uint8_t outcome;
    uint8_t cause;
    uint8_t protected_outcome;
    uint8_t protected_cause;
    uint8_t detected;
    uint64_t cells[]; /* the bits of an fl_cell for each of the run's columns */
} fl_row;

/* Takes `count` rows that lie end to end. Returning false ends the reading. */
typedef bool (*fl_row_visitor)(void *context, const uint8_t *rows, size_t count, fl_error *error);

size_t fl_row_size(const fl_run *run);

/* Whether the trial's number, site, bit and causes are possible in the run. */
bool fl_trial_fits(const fl_run *run, const fl_trial *trial);

/* The trial must fit the run. */
void fl_row_pack(const fl_run *run, const fl_trial *trial, fl_row *row);

/* False if the row does not fit the run. */
bool fl_row_unpack(const fl_run *run, const fl_row *row, fl_trial *trial);
