/* Every workload of the product. */
#pragma once

#include "harness/workload.h"

/* Ends with NULL. The first that matches a name takes it. */
extern const fl_workload *const fl_workloads[];
