/* What `faultline replay` adds to a program's trial: an account of it, and a debugger. */
#pragma once

#include "workloads/program/state.h"

/* Adds the source line, the values and the difference in output to the batch's explanation. The
 * trial has left its files in `folder`. */
bool fl_explain_trial(const fl_program *program, const fl_batch *batch, const fl_trial *trial,
                      const fl_code_operand *operand, int folder, int wait_status, fl_error *error);

/* A zeroed one is not running. */
typedef struct {
    GPid pid;
} fl_debugger;

/* Attaches gdb, on the user's terminal, to the trial that sent FL_EVENT_DELIVERED and now waits. */
bool fl_debugger_start(fl_debugger *debugger, const fl_event *delivery, fl_error *error);
void fl_debugger_await(fl_debugger *debugger);
