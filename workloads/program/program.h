/* Instruction-level injection into a user's program, built with faultline-cc: `-- ./a.out ARGS`. */
#pragma once

#include "harness/workload.h"

extern const fl_workload fl_program_workload;
extern const fl_option fl_program_options[];
