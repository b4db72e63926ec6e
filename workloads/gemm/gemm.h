/* Matrix products of seeded operands, at any shape or at a transformer's. */
#pragma once

#include "harness/workload.h"

extern const fl_workload fl_gemm_workload;
