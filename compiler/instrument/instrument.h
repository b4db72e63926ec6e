/* Rewrites a file of optimised LLVM bitcode so that faults can be injected into it. */
#pragma once

#include "base/error.h"

typedef struct {
    const char *optimisation; /* such as "-O2"; stored with the module */
    bool injection;           /* false leaves out the counting and the hooks */
    char **duplicated;        /* patterns for the functions to protect, NULL-terminated; or NULL */
} fl_instrument_options;

bool fl_instrument_file(const char *path, const fl_instrument_options *options, fl_error *error);
