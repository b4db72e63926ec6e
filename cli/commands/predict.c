#include "cli/experiment.h"

const fl_cli_command fl_predict_command =
    FL_EXPERIMENT_COMMAND("predict", FL_COMMAND_PREDICT,
                          "Predict the three rates from one traced run, with no injection");
