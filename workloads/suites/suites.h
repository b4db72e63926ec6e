/* The built-in suites: the YAML files of this folder, which the build embeds. */
#pragma once

typedef struct {
    const char *name; /* the file's, less .yaml */
    const char *text;
} fl_built_in_suite;

/* Ends with a row whose name is NULL. */
extern const fl_built_in_suite fl_built_in_suites[];
