/* The parsers that Faultline has of its own, each behind one function that takes any bytes.
 * libFuzzer calls these through ci/fuzz, and so do the seeded tests. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

typedef struct {
    const char *name; /* and the folder in seeds/ that holds valid files */

    /* Whether the parser accepted the bytes. Aborts if it broke a promise of its header. */
    bool (*parse)(const uint8_t *bytes, size_t size);
} fuzz_target;

/* Aborts if there is none of that name. */
const fuzz_target *fuzz_target_named(const char *name);
