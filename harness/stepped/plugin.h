/* A user's stepped kernel in a shared library, named by a path that ends in ".so". */
#pragma once

#include "harness/workload.h"

/* The first takes the libraries that have no GPU form, and so comes first in a list. */
extern const fl_workload fl_cpu_plugin_workload;
extern const fl_workload fl_plugin_workload;
