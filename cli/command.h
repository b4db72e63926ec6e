/* A command of the program. Adding one is a file in commands/ and a line in commands/all.h. */
#pragma once

#include "cli/console.h"
#include "cli/settings.h"

/* What the user typed. */
typedef struct {
    fl_console *console;
    char **command_line;
    GPtrArray *operands;    /* the words that are not options */
    char **program;         /* what followed "--" in a command that takes a workload; or NULL */
    fl_layer *layer;        /* the options as typed */
    fl_experiment *options; /* those that the command takes, parsed; with its workload, if any */
} fl_invocation;

typedef struct {
    const char *name;
    fl_command command;
    const char *operands; /* as the help shows them; a line for each form */
    unsigned fewest_operands;
    unsigned most_operands;
    const char *summary;

    /* Of a command that takes no workload; may be NULL. A row replaces the core one of its name. */
    const fl_option *options;

    unsigned passes_on;  /* a mask of other commands whose options it accepts, in `layer` */
    bool starts_workers; /* Ctrl-C then waits for it to stop them */

    /* Returns the exit status. It has printed the reason for any but 0. */
    fl_status (*run)(const fl_invocation *invocation);
} fl_cli_command;

#define FL_CLI_COMMAND(name) extern const fl_cli_command fl_##name##_command;
#include "cli/commands/all.h"
#undef FL_CLI_COMMAND

/* In the order of the help; it ends with NULL. */
extern const fl_cli_command *const fl_cli_commands[];

/* The command with this name, or NULL. */
const fl_cli_command *fl_find_command(const char *name);

const char *fl_command_name(fl_command command);

/* The whole program, for `main`. `workloads` ends with NULL. */
int fl_cli_main(int argc, char **argv, const fl_workload *const *workloads);
