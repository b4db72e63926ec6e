#include "cli/experiment.h"

const fl_cli_command fl_bench_command = FL_EXPERIMENT_COMMAND(
    "bench", FL_COMMAND_BENCH, "Time a workload; with --protect, measure the overhead too");
