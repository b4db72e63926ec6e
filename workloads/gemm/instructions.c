/* Instruction faults in a product, and their prediction: loops.c runs as a program under test. */
#include "workloads/hpc/instructions.h"
#include "workloads/gemm/gemm.h"
#include "workloads/gemm/shapes.h"

#include <string.h>

static bool matches(const char *name) {
    return fl_gemm_workload.matches(name);
}

/* Training tells programs apart by it, and another tolerance gives other rates. */
static json_t *criterion_of(const fl_experiment *asked) {
    const char *usual = "every output within tolerance of a higher-precision product";
    return fl_option_given(asked, "tolerance")
               ? json_sprintf("%s, with %g of a typical output to spare", usual,
                              fl_option_real(asked, "tolerance"))
               : json_string(usual);
}

static void *open_loops(fl_context *context, fl_error *error) {
    const fl_experiment *asked = context->experiment;
    fl_gemm_shape shapes[FL_MOST_SHAPES];
    const size_t count = fl_gemm_shapes(strchr(asked->workload, ':') + 1, shapes, error);
    if (count == 0) {
        return NULL;
    }
    if (count > 1 || !fl_option_is(asked, "dtype", "fp32") ||
        !fl_option_is(asked, "protect", "none")) {
        fl_error_set(error, FL_BAD_INPUT,
                     "instruction faults, and their prediction, take one unprotected fp32 product, "
                     "such as gemm:197x192x576");
        return NULL;
    }
    char tolerance[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_dtostr(tolerance, sizeof tolerance, fl_option_real(asked, "tolerance"));
    json_auto_t *settings =
        json_pack("[oooo]", json_sprintf("m=%zu", shapes->m), json_sprintf("k=%zu", shapes->k),
                  json_sprintf("n=%zu", shapes->n), json_sprintf("tolerance=%s", tolerance));
    json_object_set_new(context->facts, "criterion", criterion_of(asked));
    fl_note(context,
            "The product is three plain loops built with faultline-cc, not the library's.");
    const fl_kernel_run run = {.name = "gemm", .settings = settings, .is_finite = true};
    return fl_open_kernel_program(context, &run, error);
}

const fl_workload fl_gemm_instruction_workload = {
    .family = "instruction-fault",
    .examples = (const fl_example[]){{0}},
    .options = fl_gemm_options,
    .matches = matches,
    .open = open_loops,
    FL_KERNEL_PROGRAM_WORKLOAD,
};
