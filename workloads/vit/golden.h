/* The fault-free run over the measured images: accuracy, false alarms and the golden set. */
#pragma once

#include "workloads/vit/study.h"

/* Says the accuracy, adds it to the facts, and fills the study's golden set. If the model fails
 * its verification, `problem` says why; otherwise its status is FL_OK. The study must be loaded
 * and calibrated. */
bool fl_run_fault_free(fl_study *study, fl_error *problem, fl_error *error);
