/* Verdicts as JUnit XML, which Jenkins, GitLab and GitHub's actions read. */
#pragma once

#include "base/error.h"

#include <glib.h>
#include <stdio.h>

/* A reader counts a skipped case as no failure: give FL_JUNIT_ERROR to what must not pass. */
typedef enum {
    FL_JUNIT_PASSED,
    FL_JUNIT_FAILURE,
    FL_JUNIT_ERROR,
    FL_JUNIT_SKIPPED,
} fl_junit_result;

typedef struct {
    const char *suite; /* cases of one suite are written together, in the order added */
    const char *name;
    fl_junit_result result;
    const char *message; /* one line; may be NULL */
    const char *details; /* any number of lines; may be NULL */
    double seconds;      /* 0 if unknown */
} fl_junit_case;

typedef struct fl_junit fl_junit;

/* These copy their strings, which may hold anything. */
fl_junit *fl_junit_new(const char *name);
void fl_junit_add(fl_junit *junit, const fl_junit_case *added);
void fl_junit_free(fl_junit *junit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fl_junit, fl_junit_free)

bool fl_junit_write(const fl_junit *junit, FILE *stream, fl_error *error);
