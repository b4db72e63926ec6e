#include "workloads/list.h"

#include "workloads/gemm/gemm.h"
#include "workloads/program/program.h"
#include "workloads/vit/vit.h"

const fl_workload *const fl_workloads[] = {
    &fl_gemm_workload,
    &fl_vit_workload,
    &fl_program_workload,
    NULL,
};
