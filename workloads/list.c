#include "workloads/list.h"

const fl_workload *const fl_workloads[] = {
    NULL,
};
