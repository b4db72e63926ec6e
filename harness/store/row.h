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

/* A run on its way into a results file. All is borrowed. */
typedef struct {
    fl_run *run;

    /* Streams the rows of `source` in trial order; NULL for a run that has no trials. */
    bool (*stream)(const void *source, fl_row_visitor visit, void *context, fl_error *error);
    const void *source;
} fl_addition;

size_t fl_row_size(const fl_run *run);

/* Whether the trial's number, site, bit and causes are possible in the run. */
bool fl_trial_fits(const fl_run *run, const fl_trial *trial);

/* The trial must fit the run. */
void fl_row_pack(const fl_run *run, const fl_trial *trial, fl_row *row);

/* False if the row does not fit the run. */
bool fl_row_unpack(const fl_run *run, const fl_row *row, fl_trial *trial);

/* The same, but a row that does not fit is FL_BAD_INPUT: the file at `path` is damaged. */
bool fl_row_unpack_stored(const char *path, const fl_run *run, const void *row, fl_trial *trial,
                          fl_error *error);

/* Takes the next trials, which are valid during the call. Returning false ends the reading. */
typedef bool (*fl_trial_visitor)(void *context, const fl_trial *trials, size_t count,
                                 fl_error *error);

/* The context of fl_unpack_rows. */
typedef struct {
    const char *path; /* for messages */
    const fl_run *run;
    fl_trial_visitor visit;
    void *context;
    uint64_t first; /* only the trials numbered from here to before `end` are visited */
    uint64_t end;
    uint64_t lowest; /* that the next row's number can be; 0 at first */
} fl_unpacker;

/* An fl_row_visitor that checks rows, which must be in order, and passes them on as trials. */
bool fl_unpack_rows(void *unpacker, const uint8_t *rows, size_t count, fl_error *error);
