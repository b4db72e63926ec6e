#include "cli/experiment.h"

const fl_cli_command fl_inject_command = FL_EXPERIMENT_COMMAND(
    "inject", FL_COMMAND_INJECT, "Run a campaign of faults; with --protect, measure coverage too");
