#include "workloads/list.h"

#include "harness/stepped/plugin.h"
#include "workloads/corpus/corpus.h"
#include "workloads/gemm/gemm.h"
#include "workloads/hpc/hpc.h"
#include "workloads/hpc/instructions.h"
#include "workloads/program/program.h"
#include "workloads/vit/vit.h"

const fl_workload *const fl_workloads[] = {
    &fl_gemm_instruction_workload,
    &fl_gemm_workload,
    &fl_vit_workload,
    &fl_program_workload,
    &fl_kernel_instruction_workload,
    &fl_hpc_workload,
    &fl_cpu_plugin_workload,
    &fl_plugin_workload,
    &fl_corpus_workload,
    NULL,
};
