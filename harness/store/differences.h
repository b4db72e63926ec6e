/* What sets two runs apart, in words. */
#pragma once

#include "harness/store/run.h"

/* Each adds a new phrase to `phrases` for every difference, as in "--seed (1, then 2)". */

/* The options, but for those that only say where and how a run was made, and for paths: an input
 * is known by its hash. */
void fl_add_option_differences(GPtrArray *phrases, const fl_run *first, const fl_run *second);

/* The inputs, the binary, the device's model and its libraries. */
void fl_add_provenance_differences(GPtrArray *phrases, const fl_run *first, const fl_run *second);

/* Whether the two have the same command, workload and program arguments. */
bool fl_same_workload(const fl_run *first, const fl_run *second);

/* Whether two loaded runs have the same sites, with the same shares. */
bool fl_same_sites(const fl_run *first, const fl_run *second);

/* Whether a member is the same in two objects, or absent from both. */
bool fl_same_member(const json_t *first, const json_t *second, const char *name);

/* The phrases as one new string. */
char *fl_join_phrases(const GPtrArray *phrases, const char *separator);
