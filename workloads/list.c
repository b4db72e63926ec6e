#include "workloads/list.h"

#include "workloads/gemm/gemm.h"

const fl_workload *const fl_workloads[] = {
    &fl_gemm_workload,
    NULL,
};
