/* The corpus: small programs that verify themselves, built with faultline-cc, as `corpus:NAME`. */
#pragma once

#include "harness/workload.h"

typedef struct {
    const char *name;
    const char *family;
} fl_corpus_program;

/* Both come from the files in the families' folders, and end with a row whose name is NULL. */
extern const fl_corpus_program fl_corpus_programs[];
extern const fl_example fl_corpus_examples[];

extern const fl_workload fl_corpus_workload;
