/* The command line, parsed by argp from the option table. */
#pragma once

#include "cli/command.h"

/* Fills the rest of an invocation that has its console and command line. After --help, or an
 * option that no workload knows, argp prints and exits. */
bool fl_parse_arguments(const fl_cli_command *command, fl_invocation *invocation, fl_error *error);

/* Needed whether or not parsing succeeded. */
void fl_invocation_clear(fl_invocation *invocation);
