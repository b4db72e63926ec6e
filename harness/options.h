/* The option table, and experiments: a command, a workload and the values of its options. The
 * command line, suites and stored runs all go through fl_experiment_set, so that every option has
 * one name, parser, default and help text. */
#pragma once

#include "base/error.h"

#include <glib.h>
#include <jansson.h>
#include <stdint.h>

typedef enum {
    FL_COMMAND_LIST = 1 << 0,
    FL_COMMAND_RUN = 1 << 1,
    FL_COMMAND_VERIFY = 1 << 2,
    FL_COMMAND_INJECT = 1 << 3,
    FL_COMMAND_BENCH = 1 << 4,
    FL_COMMAND_REPLAY = 1 << 5,
    FL_COMMAND_REPORT = 1 << 6,
    FL_COMMAND_PLAN = 1 << 7,
    FL_COMMAND_PREDICT = 1 << 8,
    FL_COMMAND_TRAIN = 1 << 9,
    FL_COMMAND_COMPARE = 1 << 10,
    FL_COMMAND_MERGE = 1 << 11,
    FL_COMMAND_QUALIFY = 1 << 12,
    FL_WORKLOAD_COMMANDS =
        FL_COMMAND_VERIFY | FL_COMMAND_INJECT | FL_COMMAND_BENCH | FL_COMMAND_PREDICT,
} fl_command;

typedef enum {
    FL_OPTION_FLAG,
    FL_OPTION_COUNT,  /* a whole number from `lowest` to `highest` */
    FL_OPTION_REAL,   /* strictly between `lowest` and `highest` */
    FL_OPTION_CHOICE, /* one of the words in `argument`, which has bars between them */
    FL_OPTION_TEXT,
    FL_OPTION_PATH, /* in a suite, relative to the suite's file */
    FL_OPTION_LIST, /* text that may be given many times */
} fl_option_kind;

/* A table of options ends with a row whose name is NULL. */
typedef struct {
    const char *name;
    char letter;
    fl_option_kind kind;
    const char *argument; /* as the help shows it */
    const char *fallback; /* the default, as a user would type it; NULL for none */
    double lowest;
    double highest;
    bool (*check)(const char *text, fl_error *error); /* of TEXT and LIST values; may be NULL */
    unsigned commands;                                /* a mask of the fl_commands that take it */
    bool keyed;        /* its value can change results. Paths are not keyed: their contents are. */
    const char *group; /* options of one group exclude each other; may be NULL */
    const char *help;
} fl_option;

/* The options that belong to no one workload. */
extern const fl_option fl_core_options[];

typedef struct {
    fl_command command;
    char *workload;       /* as typed; NULL for commands that take none */
    char **arguments;     /* what followed "--", NULL-terminated; or NULL */
    const fl_option *own; /* the workload's own options; may be NULL; not owned */
    json_t *given;        /* option name to value, for the options that were set */
    char *directory;      /* where its workers run; at first the current one */
} fl_experiment;

/* Copies the strings. `workload`, `arguments` and `own` may be NULL. */
fl_experiment *fl_experiment_new(fl_command command, const char *workload, char *const *arguments,
                                 const fl_option *own);
void fl_experiment_free(fl_experiment *experiment);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fl_experiment, fl_experiment_free)

/* Sets `directory` to a copy of an absolute path. NULL changes nothing. */
void fl_experiment_move(fl_experiment *experiment, const char *directory);

/* For the way to a worker. Both results are new; `own` does not travel. */
json_t *fl_experiment_to_json(const fl_experiment *experiment);
fl_experiment *fl_experiment_from_json(const json_t *json);

/* The row with this name among the core options and the workload's own, or NULL. */
const fl_option *fl_experiment_option(const fl_experiment *experiment, const char *name);

/* Parses and sets one option; a LIST grows. A flag takes true, yes, on, their opposites, or NULL
 * for true. Fails with FL_BAD_INPUT for an unknown name, an option of another command, or a bad
 * value. */
bool fl_experiment_set(fl_experiment *experiment, const char *name, const char *text,
                       fl_error *error);

/* A new object with the value of every option that the command takes, defaults included; with
 * `keyed_only`, of those that can change results. */
json_t *fl_experiment_values(const fl_experiment *experiment, bool keyed_only);

/* The value set, or else the default, or else false, 0 or NULL. Asking for a name that is in no
 * table is a bug, and aborts. Text lives as long as the experiment. */
bool fl_option_given(const fl_experiment *experiment, const char *name);
bool fl_option_flag(const fl_experiment *experiment, const char *name);
uint64_t fl_option_count(const fl_experiment *experiment, const char *name);
double fl_option_real(const fl_experiment *experiment, const char *name);
const char *fl_option_text(const fl_experiment *experiment, const char *name);
bool fl_option_is(const fl_experiment *experiment, const char *name, const char *word);

/* A CHOICE as the place of its word in `argument`, from 0. */
unsigned fl_option_choice(const fl_experiment *experiment, const char *name);

/* A LIST as a borrowed array of strings, or NULL if it was never given. */
const json_t *fl_option_list(const fl_experiment *experiment, const char *name);
