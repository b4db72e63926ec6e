/* The built-in HPC kernels, as one family of workloads. */
#pragma once

#include "harness/workload.h"
#include "include/faultline.h"

extern const fl_workload fl_hpc_workload;

/* The CPU form of the kernel with this name, which may end in a preset; or NULL. */
const fl_kernel *fl_hpc_kernel(const char *name);

/* Its GPU form, from a library that stays loaded. */
const fl_kernel *fl_hpc_gpu_kernel(const char *name, fl_error *error);
