/* The options of a command, as --help, the man page and shell completion all list them. */
#pragma once

#include "cli/command.h"

typedef struct {
    char *families;  /* the workloads that take these, as "hpc, library"; NULL for the command's */
    GPtrArray *rows; /* of const fl_option; never empty */
} fl_help_section;

/* A new array of fl_help_section: the command's options, then those of each workloads' table. */
GPtrArray *fl_help_sections(const fl_cli_command *command, const fl_workload *const *workloads);

/* The option's help with its default. The caller frees it with g_free. */
char *fl_help_text(const fl_option *option);
