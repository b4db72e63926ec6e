#include "workloads/hpc/instructions.h"

#include "base/file.h"
#include "harness/stepped/adapter.h"
#include "harness/stepped/plugin.h"
#include "workloads/hpc/hpc.h"
#include "workloads/program/program.h"

#include <inttypes.h>

typedef struct {
    fl_context *context;
    const fl_experiment *asked;
    fl_experiment *translated; /* the context's experiment while the program is open */
    void *program;
} kernel_program;

static bool matches(const char *name) {
    return fl_hpc_workload.matches(name) || fl_plugin_workload.matches(name);
}

static bool suits(const fl_experiment *experiment) {
    return experiment->command == FL_COMMAND_INJECT &&
           fl_option_is(experiment, "fault-in", "instruction");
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

static char **runner_command(fl_context *context, fl_error *error) {
    const fl_experiment *asked = context->experiment;
    const bool built_in = fl_hpc_kernel(asked->workload) != NULL;
    g_autofree char *bare = fl_without_preset(asked->workload);
    g_autofree char *runner = fl_private_file("faultline-kernel", error);
    g_autofree char *library = built_in ? fl_private_file("libfaultline-hpc-cc.so", error)
                                        : g_canonicalize_filename(bare, NULL);
    if (!runner || !library) {
        fl_error_name(error, "instruction faults need a build with faultline-cc");
        return NULL;
    }
    bool finite = false;
    if (!run_plainly(context, &finite, error)) {
        return NULL;
    }
    g_autofree char *symbol = g_strconcat("fl_cpu_kernel_", built_in ? bare : "plugin", NULL);
    g_autofree char *seed = g_strdup_printf("%" PRIu64, fl_option_count(asked, "seed"));
    const char *preset = g_str_has_suffix(asked->workload, ":large") ? "large" : "small";
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, runner, library, symbol, preset, seed, finite ? "finite" : "any",
                            NULL);
    const json_t *settings = fl_option_list(asked, "set");
    for (size_t i = 0; i < json_array_size(settings); i++) {
        g_strv_builder_add(words, json_string_value(json_array_get(settings, i)));
    }
    return g_strv_builder_end(words);
}

static fl_experiment *translate(const fl_experiment *asked, char **command) {
    fl_experiment *translated =
        fl_experiment_new(asked->command, "--", command, fl_program_options);
    fl_experiment_move(translated, asked->directory);
    json_object_update(translated->given, asked->given);
    json_object_del(translated->given, "set");
    json_object_del(translated->given, "dtype");
    json_object_del(translated->given, "fault-in");
    json_object_set_new(translated->given, "pass", json_pack("[s]", FL_RUNNER_PASSED));
    return translated;
}

static void close_kernel(void *opened) {
    kernel_program *self = opened;
    g_clear_pointer(&self->program, fl_program_workload.close);
    self->context->experiment = self->asked;
    fl_experiment_free(self->translated);
    g_free(self);
}

static void *open_kernel(fl_context *context, fl_error *error) {
    const fl_experiment *asked = context->experiment;
    if (!fl_option_is(asked, "protect", "none")) {
        fl_error_set(error, FL_BAD_INPUT, "a kernel's --protect needs --fault-in buffer");
        return NULL;
    }
    g_auto(GStrv) command = runner_command(context, error);
    if (!command) {
        return NULL;
    }
    json_auto_t *criterion = json_incref(json_object_get(context->facts, "criterion"));
    kernel_program *self = g_new(kernel_program, 1);
    *self = (kernel_program){context, asked, translate(asked, command), NULL};
    context->experiment = self->translated;
    self->program = fl_program_workload.open(context, error);
    if (!self->program) {
        fl_error_set(error, error->status, "%s, whose library must come from faultline-cc: %s",
                     asked->workload, error->message);
        close_kernel(self);
        return NULL;
    }
    json_object_set(context->facts, "criterion", criterion);
    return self;
}

static bool golden(void *opened, fl_golden *found, fl_error *error) {
    return fl_program_workload.golden(((kernel_program *)opened)->program, found, error);
}

static bool run_trials(void *opened, const fl_batch *batch, fl_error *error) {
    return fl_program_workload.run_trials(((kernel_program *)opened)->program, batch, error);
}

const fl_workload fl_kernel_instruction_workload = {
    .family = "instruction-fault",
    .examples = (const fl_example[]){{0}},
    .options = fl_stepped_options,
    .cpu_only = true,
    .matches = matches,
    .suits = suits,
    .open = open_kernel,
    .golden = golden,
    .run_trials = run_trials,
    .close = close_kernel,
};
