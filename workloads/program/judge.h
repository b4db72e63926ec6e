/* Decides a run's outcome from what it left behind. Once set up, a judge is only read, by any
 * number of threads. */
#pragma once

#include "harness/trial.h"
#include "workloads/program/lines.h"
#include "workloads/program/sandbox.h"
#include "workloads/program/scratch.h"

typedef struct {
    const fl_experiment *experiment;
    GPtrArray *required;  /* of GRegex, from --pass */
    GPtrArray *forbidden; /* from --fail */
    GRegex *ignored;      /* may be NULL */
    GRegex *not_finite;
    const char *check_command; /* may be NULL */
    const json_t *ignored_files;
    fl_tolerance tolerance;
    bool compares_numbers; /* by value, within the tolerance, even beside a declared verification */
    fl_outputs golden;     /* set by the caller, and cleared with the judge */
    GHashTable *durations; /* an output and a line to a mask of the numbers there that are times */
    GHashTable *appended;  /* the name of an output to how many bytes it had before the run */
} fl_judge;

bool fl_check_regex(const char *text, fl_error *error);

/* The experiment must outlive the judge. A tolerance implies `compares_numbers`. */
void fl_judge_open(fl_judge *judge, const fl_experiment *experiment, bool compares_numbers);
void fl_judge_close(fl_judge *judge);

/* Whether the program's own verification was declared. */
bool fl_judge_has_verification(const fl_judge *judge);

/* Whether --pass or --fail matches the text. */
bool fl_judge_is_verdict(const fl_judge *judge, const char *text);

/* Whether a run succeeds only if its files are the golden ones, or close to them. */
bool fl_judge_needs_golden_files(const fl_judge *judge);

/* A new phrase for the "criterion" fact. */
char *fl_judge_criterion(const fl_judge *judge);

/* Finds the files that the golden run only added to, so that --pass and --fail do not read the
 * verdicts of earlier runs in a log. `inputs` has the paths of the files that it opened intact. */
void fl_judge_learn_appended(fl_judge *judge, const fl_outputs *golden, GPtrArray *inputs);

/* Runs the declared verification on the outputs, which were read from `folder`. If it fails,
 * `*objection` says why; otherwise it is NULL. */
bool fl_judge_verify(const fl_judge *judge, const fl_run_cell *cell, int folder,
                     const fl_outputs *outputs, const char **objection, fl_error *error);

/* The cause of the outcome of a run that ended by itself, in `folder`. */
bool fl_judge_run(const fl_judge *judge, const fl_run_cell *cell, int folder, int wait_status,
                  fl_cause *cause, fl_error *error);

/* The cause by comparison with the golden files alone: one of success or of SDC. */
fl_cause fl_judge_compare(const fl_judge *judge, const fl_outputs *outputs);

/* A new array of lines for people, with the first `most` differences from the golden files. */
GPtrArray *fl_judge_differences(const fl_judge *judge, const fl_outputs *outputs, size_t most);

/* Takes fault-free runs under FL_CLOCK_FASTER and FL_CLOCK_LATER, and from then on leaves out of
 * comparisons the numbers that are durations. Returns how many lines have one. */
size_t fl_judge_learn_durations(fl_judge *judge, const fl_outputs *faster, const fl_outputs *later,
                                bool is_threaded);
