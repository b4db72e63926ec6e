#include "workloads/hpc/instructions.h"

#include "base/file.h"
#include "harness/stepped/adapter.h"
#include "harness/stepped/plugin.h"
#include "workloads/hpc/hpc.h"

#include <inttypes.h>

static bool matches(const char *name) {
    return fl_hpc_workload.matches(name) || fl_plugin_workload.matches(name);
}

bool fl_wants_instructions(const fl_experiment *experiment) {
    return experiment->command == FL_COMMAND_PREDICT ||
           (experiment->command == FL_COMMAND_INJECT &&
            fl_option_is(experiment, "fault-in", "instruction"));
}

/* A plain run first gives the kernel's own refusals, its facts and the hashes of its inputs. */
static bool run_plainly(fl_context *context, bool *finite, fl_error *error) {
    const char *name = context->experiment->workload;
    const fl_workload *family = fl_hpc_kernel(name) ? &fl_hpc_workload : &fl_plugin_workload;
    void *opened = family->open(context, error);
    bool passed = false;
    const bool ran = opened && family->verify(opened, &passed, error);
    *finite = ran && fl_stepped_result_is_finite(opened);
    g_clear_pointer(&opened, family->close);
    return ran && (passed || fl_fail(error, FL_VERDICT_FAILED,
                                     "with no fault, %s fails its verification", name));
}

static char **runner_command(const fl_experiment *asked, const fl_kernel_run *run,
                             fl_error *error) {
    g_autofree char *runner = fl_private_file("faultline-kernel", error);
    g_autofree char *library =
        run->name ? fl_private_file("libfaultline-hpc-cc.so", error) : g_strdup(run->library);
    if (!runner || !library) {
        fl_error_name(error, "instruction faults need a build with faultline-cc");
        return NULL;
    }
    g_autofree char *symbol = g_strconcat("fl_cpu_kernel_", run->name ?: "plugin", NULL);
    g_autofree char *seed = g_strdup_printf("%" PRIu64, fl_option_count(asked, "seed"));
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, runner, library, symbol, run->is_large ? "large" : "small", seed,
                            run->is_finite ? "finite" : "any", NULL);
    for (size_t i = 0; i < json_array_size(run->settings); i++) {
        g_strv_builder_add(words, json_string_value(json_array_get(run->settings, i)));
    }
    return g_strv_builder_end(words);
}

void *fl_open_kernel_program(fl_context *context, const fl_kernel_run *run, fl_error *error) {
    static const char *const withheld[] = {"set", "dtype", "fault-in", "tolerance", NULL};
    g_auto(GStrv) command = runner_command(context->experiment, run, error);
    if (!command) {
        return NULL;
    }
    json_auto_t *criterion = json_incref(json_object_get(context->facts, "criterion"));
    const fl_program_request request = {
        .command = command, .verdict = FL_RUNNER_PASSED, .withheld = withheld};
    void *program = fl_program_open(context, &request, error);
    if (!program) {
        fl_error_set(error, error->status, "%s, whose library must come from faultline-cc: %s",
                     context->experiment->workload, error->message);
        return NULL;
    }
    json_object_set(context->facts, "criterion", criterion);
    return program;
}

static void *open_kernel(fl_context *context, fl_error *error) {
    const fl_experiment *asked = context->experiment;
    if (!fl_option_is(asked, "protect", "none")) {
        fl_error_set(error, FL_BAD_INPUT, "a kernel's --protect needs --fault-in buffer");
        return NULL;
    }
    g_autofree char *bare = fl_without_preset(asked->workload);
    g_autofree char *library = g_canonicalize_filename(bare, NULL);
    fl_kernel_run run = {
        .name = fl_hpc_kernel(asked->workload) ? bare : NULL,
        .library = library,
        .settings = fl_option_list(asked, "set"),
        .is_large = g_str_has_suffix(asked->workload, ":large"),
    };
    return run_plainly(context, &run.is_finite, error)
               ? fl_open_kernel_program(context, &run, error)
               : NULL;
}

const fl_workload fl_kernel_instruction_workload = {
    .family = "instruction-fault",
    .examples = (const fl_example[]){{0}},
    .options = fl_stepped_options,
    .matches = matches,
    .open = open_kernel,
    FL_KERNEL_PROGRAM_WORKLOAD,
};
