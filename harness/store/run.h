/* The description of one run: everything stored about it but its trials. A run owns all that it
 * points to. Fields are plain, and whoever performs the run fills them. */
#pragma once

#include "base/hash.h"
#include "harness/workload.h"

#define FL_KEY_SIZE FL_HASH_SIZE
#define FL_UUID_SIZE 37 /* a UUID as text, and the terminator */

typedef struct {
    char *name;
    uint64_t population;
    double share; /* of the selected sites' weight; 0 if the site is not selected */
    fl_dtype dtype;
} fl_run_site;

/* Seconds for one run of each variant, measured next to each other. */
typedef struct {
    double plain;
    double protected; /* NaN if there is no protected variant */
} fl_pair;

typedef struct {
    fl_case costs;
    fl_pair *pairs; /* in the order measured */
    size_t pair_count;
} fl_run_case;

/* Trials whose number is `index` modulo `count`. A whole campaign is {0, 1}. */
typedef struct {
    uint64_t index;
    uint64_t count;
} fl_shard;

typedef struct {
    /* Set by the store. */
    char id[FL_KEY_SIZE];    /* what --run takes: "1", "2", ..., or "unfinished-XXXXXXXX" */
    char uuid[FL_UUID_SIZE]; /* tells this run from every other, in any file */
    bool finished;
    uint64_t trial_count; /* stored */
    double trial_seconds; /* from fl_journal_open to the last trial, summed over resumptions */

    /* Set by fl_run_new. */
    char key[FL_KEY_SIZE];
    fl_command command;
    char *workload;
    char **arguments;   /* NULL-terminated; or NULL */
    json_t *options;    /* every option's value, defaults included */
    json_t *given;      /* as fl_experiment's, to make the experiment again */
    json_t *provenance; /* see fl_provenance_new */
    fl_shard shard;

    /* Set by the functions below. */
    json_t *facts; /* an object; empty at first */
    fl_run_site *sites;
    size_t site_count;
    fl_column *columns;
    size_t column_count;
    uint64_t planned_trials; /* of the whole campaign, all shards together */
    fl_run_case *cases;
    size_t case_count;
    char *suite; /* NULL outside a suite */
    char suite_invocation[FL_UUID_SIZE];
    uint64_t suite_entry; /* from 0 */

    /* Set directly. */
    bool passed; /* the verdict of `verify` or `qualify` */
    double setup_seconds;
} fl_run;

/* The hash of a build, as a new string: the program at `path` and its GPU libraries. */
json_t *fl_hash_program(const char *path);

/* A new object with "version", "host", "binary" (this build's hash), "time", "label" if
 * $FAULTLINE_LABEL gives one, and copies of the arguments as "command_line", "device", "libraries"
 * and "inputs". `command_line` is NULL-terminated; `device` is a name for people; `libraries` and
 * `inputs` are any JSON. All but `device` may be NULL. Callers may add members, which are stored
 * and are not part of the key. */
json_t *fl_provenance_new(char *const *command_line, const char *device, const json_t *libraries,
                          const json_t *inputs);

/* Copies its arguments. The key hashes the command, workload, arguments, keyed options, the
 * device's model, and the provenance's version, binary, libraries and inputs. A campaign's shards
 * share it. */
fl_run *fl_run_new(const fl_experiment *experiment, const json_t *provenance, fl_shard shard);
void fl_run_free(fl_run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fl_run, fl_run_free)

/* These copy their arguments. */
void fl_run_set_facts(fl_run *run, const json_t *facts);
void fl_run_set_suite(fl_run *run, const char *name, const char *invocation, uint64_t entry);
void fl_run_add_case(fl_run *run, const fl_case *costs, const fl_pair *pairs, size_t pair_count);

/* Sets the sites with their shares, the columns and the planned trials. Call it once. */
void fl_run_set_campaign(fl_run *run, const fl_golden *golden, const fl_sampler *sampler);

/* "verify", "inject", "bench", "predict", "train" or "qualify". */
const char *fl_run_command_name(const fl_run *run);

/* Whether `passed` means anything. */
bool fl_run_has_verdict(const fl_run *run);

/* A member of the provenance if it is text, or else NULL. */
const char *fl_run_provenance(const fl_run *run, const char *name);

/* The provenance's device. */
const char *fl_run_device(const fl_run *run);

/* The same without its number: two cards of one model give the same text. */
const char *fl_run_device_model(const fl_run *run);

/* An option's value if it is text, or else NULL. */
const char *fl_run_option(const fl_run *run, const char *name);

/* The text that an integer in this column stands for, by the "labels" fact; or NULL. */
const char *fl_run_label(const fl_run *run, const char *column, int64_t value);

/* Whether there is a protected variant: by --protect, or by the "protected" fact. */
bool fl_run_is_protected(const fl_run *run);

/* The planned trials that fall to this run's shard. */
uint64_t fl_run_shard_trials(const fl_run *run);

bool fl_run_is_exhaustive(const fl_run *run);

/* The sites that have a share. */
size_t fl_run_selected_sites(const fl_run *run);

/* The most that a trial can weigh within its site, by the "largest_weight" fact. A workload that
 * samples by importance gives that fact; without it, the answer is 1. */
double fl_run_largest_weight(const fl_run *run);
bool fl_run_is_by_importance(const fl_run *run);

/* A model's trials run image by image, so those of an unfinished run are no fair sample. */
bool fl_run_is_lopsided(const fl_run *run);
