#include "cli/experiment.h"

const fl_cli_command fl_verify_command = FL_EXPERIMENT_COMMAND(
    "verify", FL_COMMAND_VERIFY, "Run a workload with no fault, and check its result");
