/* The tests of a qualification, in the order in which a round runs them. */
#pragma once

#include "qualify/drill.h"

typedef struct fl_test {
    char name[48];
    const char *family; /* "exact", "load", "memory", "transfer", "hpc" or "known-answer" */
    double weight;      /* its share of a round, against the other tests' */
    const char *unit;   /* of its drill's work for each second; or NULL */

    fl_dtype dtype;     /* of a product */
    const char *member; /* a product's shape, a transfer's direction or an HPC kernel's name */

    /* The drill depends on the seed, the test, the kind of device and the rig's memory. It may be
     * in trouble, or have made the device fail. */
    fl_drill *(*open)(fl_rig *rig, const struct fl_test *test, uint64_t seed);
} fl_test;

/* A new array of every fl_test, whether or not a device supports its type. */
GArray *fl_catalog(void);

bool fl_test_is_product(const fl_test *test);

/* `patterns` are globs with commas between them, for a test's name or family; NULL for all. */
bool fl_test_is_chosen(const fl_test *test, const char *patterns);

/* Fails with FL_BAD_INPUT if one of the globs matches no test. */
bool fl_check_test_patterns(const char *patterns, fl_error *error);

/* The files of drills/. */
fl_drill *fl_open_exact(fl_rig *rig, const fl_test *test, uint64_t seed);
fl_drill *fl_open_load(fl_rig *rig, const fl_test *test, uint64_t seed);
fl_drill *fl_open_memory(fl_rig *rig, const fl_test *test, uint64_t seed);
fl_drill *fl_open_transfer(fl_rig *rig, const fl_test *test, uint64_t seed);
fl_drill *fl_open_hpc(fl_rig *rig, const fl_test *test, uint64_t seed);
fl_drill *fl_open_known_answer(fl_rig *rig, const fl_test *test, uint64_t seed);
