#include "workloads/program/program.h"

#include "base/hash.h"
#include "base/json.h"
#include "workloads/program/sources.h"
#include "workloads/program/state.h"

#include <string.h>
#include <unistd.h>

static bool matches(const char *name) {
    return strcmp(name, "--") == 0;
}

/* A new command line whose first word is `name`, found as a shell would find it. */
static char **find_command(const char *name, char *const *arguments, fl_error *error) {
    char *path = strchr(name, '/') ? g_strdup(name) : g_find_program_in_path(name);
    if (!path || !g_file_test(path, G_FILE_TEST_IS_REGULAR) || access(path, X_OK) != 0) {
        const bool is_here = !path && g_file_test(name, G_FILE_TEST_IS_EXECUTABLE);
        fl_error_set(error, FL_BAD_INPUT, "there is no program %s%s", name,
                     is_here ? " on the PATH; put ./ before its name" : " that can be run");
        g_free(path);
        return NULL;
    }
    char **command = g_strdupv((char **)arguments);
    g_free(command[0]);
    command[0] = path;
    return command;
}

static void hash_input(fl_context *context, const char *path) {
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *name = g_utf8_make_valid(fl_short_path(absolute), -1);
    if (json_object_get(context->inputs, name) || !g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        return;
    }
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
    if (file) {
        char hash[FL_HASH_SIZE];
        fl_hash_bytes(g_mapped_file_get_contents(file), g_mapped_file_get_length(file), hash);
        json_object_set_new(context->inputs, name, json_string(hash));
    }
}

static void record_sites(fl_program *program) {
    fl_context *context = program->context;
    uint64_t operands = 0;
    bool is_steady = true;
    for (guint i = 0; i < program->populations->len; i++) {
        const fl_population *population = &g_array_index(program->populations, fl_population, i);
        operands += population->total;
        is_steady &= population->is_steady;
    }
    json_object_set_new(context->facts, "operands", json_integer((json_int_t)operands));
    json_object_set(context->facts, "labels", program->catalog.labels);
    if (!fl_option_flag(program->experiment, "no-source")) {
        fl_record_sources(context, &program->catalog);
    }
    json_object_set_new(
        context->facts, "exact_replay",
        json_boolean(is_steady && !program->is_threaded && program->sandbox.has_fixed_addresses));
    /* The environment is not hashed, but what it changes in the program's work is. */
    const guint threads = g_array_index(program->populations, fl_population, 0).threads->len;
    json_object_set_new(context->inputs, "the program's work",
                        program->is_threaded || !is_steady
                            ? json_sprintf("%u threads", threads)
                            : json_sprintf("%" G_GUINT64_FORMAT " operands", operands));
    if (!program->sandbox.has_fixed_addresses) {
        fl_note(context, "Replay cannot be exact: this container forbids turning off address "
                         "randomisation (in Docker, pass --security-opt seccomp=unconfined).");
    }
    if (!is_steady) {
        fl_note(context,
                "Replay cannot be exact: the instructions that %s executes vary between "
                "runs, so a replayed fault may hit another operand.",
                program->is_threaded ? "each thread" : "the program");
    } else if (program->is_threaded) {
        fl_note(context,
                "Replay may not be exact: a fault hits the same operand of the same thread, "
                "but addresses and the interleaving of threads vary.");
    }
}

static void record_facts(fl_program *program) {
    fl_context *context = program->context;
    g_autofree char *criterion = fl_judge_criterion(&program->judge);
    json_t *files = json_array();
    for (guint i = 0; i < program->judge.golden.files->len; i++) {
        json_array_append_new(
            files, fl_json_text(fl_short_path(fl_outputs_at(&program->judge.golden, i)->name)));
    }
    json_object_update_new(
        context->facts, json_pack("{sosOso}", "criterion", fl_json_text(criterion), "optimisation",
                                  program->catalog.optimisation, "outputs", files));
    if (program->instructions > 0) {
        json_object_set_new(context->facts, "instructions",
                            json_integer((json_int_t)program->instructions));
        json_object_set_new(context->facts, "native_seconds", json_real(program->cpu_seconds));
    }
    if (program->catalog.is_duplicated) {
        json_object_set_new(context->facts, "protected", json_true());
    }
    for (guint i = 0; i < program->catalog.inputs->len; i++) {
        hash_input(context, program->catalog.inputs->pdata[i]);
    }
}

static bool prepare_trials(fl_program *program, fl_error *error) {
    const fl_experiment *experiment = program->experiment;
    const bool injects = experiment->command == FL_COMMAND_INJECT;
    const bool predicts = experiment->command == FL_COMMAND_PREDICT;
    if (!(predicts ? fl_trace_program(program, error) : fl_run_golden(program, injects, error))) {
        return false;
    }
    if (fl_option_is(experiment, "protect", "duplicate") && !program->catalog.is_duplicated) {
        return fl_fail(
            error, FL_BAD_INPUT,
            "%s has no protected code; build it with CC=\"faultline-cc --duplicate\", or "
            "--duplicate=FUNCTION,... for part of it",
            program->command[0]);
    }
    record_facts(program);
    if (injects) {
        record_sites(program);
    }
    return true;
}

static bool prepare_timing(fl_program *program, fl_error *error) {
    const char *baseline = fl_option_text(program->experiment, "baseline");
    if (!baseline) {
        return fl_option_is(program->experiment, "protect", "none") ||
               fl_fail(error, FL_BAD_INPUT,
                       "protection is built into a program, so name a build without it: "
                       "faultline bench --baseline ./plain -- ./protected");
    }
    g_autofree char *path = g_canonicalize_filename(baseline, NULL);
    program->baseline = find_command(path, program->command, error);
    hash_input(program->context, path);
    json_object_set_new(program->context->facts, "protected", json_true());
    return program->baseline != NULL;
}

static void clear_population(void *element) {
    fl_population *population = element;
    close(population->weights);
    g_clear_pointer(&population->threads, g_array_unref);
}

void fl_program_close(void *opened) {
    fl_program *program = opened;
    g_array_unref(program->populations);
    g_array_unref(program->sites);
    fl_catalog_clear(&program->catalog);
    fl_judge_close(&program->judge);
    if (program->cell.sandbox) {
        fl_cell_close(&program->cell);
    }
    fl_sandbox_close(&program->sandbox);
    g_strfreev(program->command);
    g_strfreev(program->baseline);
    fl_experiment_free(program->experiment);
    g_free(program);
}

static fl_experiment *experiment_for(const fl_experiment *asked,
                                     const fl_program_request *request) {
    fl_experiment *experiment =
        fl_experiment_new(asked->command, "--", request->command, fl_program_options);
    json_object_update(experiment->given, asked->given);
    for (const char *const *name = request->withheld; name && *name; name++) {
        json_object_del(experiment->given, *name);
    }
    if (request->verdict) {
        json_t *required = json_pack("[s]", request->verdict);
        json_array_extend(required, json_object_get(experiment->given, "pass"));
        json_object_set_new(experiment->given, "pass", required);
    }
    return experiment;
}

/* The fault-free runs come this early because only they show which files the program reads. */
void *fl_program_open(fl_context *context, const fl_program_request *request, fl_error *error) {
    char **command = find_command(request->command[0], request->command, error);
    if (!command) {
        return NULL;
    }
    fl_experiment *experiment = experiment_for(context->experiment, request);
    fl_program *program = g_new(fl_program, 1);
    *program = (fl_program){
        .context = context,
        .experiment = experiment,
        .command = command,
        .populations = g_array_new(false, false, sizeof(fl_population)),
        .sites = g_array_new(false, false, sizeof(fl_site)),
    };
    g_array_set_clear_func(program->populations, clear_population);
    fl_judge_open(&program->judge, experiment, request->compares_output);
    if (!fl_sandbox_open(&program->sandbox, experiment, error) ||
        !fl_cell_open(&program->cell, &program->sandbox, error) ||
        !(experiment->command == FL_COMMAND_BENCH ? prepare_timing(program, error)
                                                  : prepare_trials(program, error))) {
        fl_program_close(program);
        return NULL;
    }
    hash_input(context, command[0]);
    hash_input(context, program->sandbox.input);
    return program;
}

static void *open_typed(fl_context *context, fl_error *error) {
    char *const *command = context->experiment->arguments;
    if (!command || !command[0]) {
        fl_error_set(error, FL_BAD_INPUT, "a program's command line must follow --");
        return NULL;
    }
    return fl_program_open(context, &(fl_program_request){.command = command}, error);
}

bool fl_program_verify(void *opened, bool *passed, G_GNUC_UNUSED fl_error *error) {
    const fl_program *program = opened;
    *passed = !program->objection;
    if (program->objection) {
        fl_note(program->context, "Verification failed: %s.", program->objection);
    }
    return true;
}

bool fl_program_golden(void *opened, fl_golden *found, fl_error *error) {
    fl_program *program = opened;
    fl_error untraced;
    if (fl_has_default_faults(program->experiment) && !fl_trace_program(program, &untraced)) {
        fl_note(program->context, "No features are stored: %s.", untraced.message);
    }
    *found = (fl_golden){(const fl_site *)(void *)program->sites->data, program->sites->len,
                         fl_program_columns, FL_CELL_COUNT};
    return !program->objection ||
           fl_fail(error, FL_VERDICT_FAILED, "%s fails its verification with no fault: %s",
                   program->command[0], program->objection);
}

static const fl_example examples[] = {
    {"-- ./a.out ARGS", "A program built with faultline-cc or faultline-c++"},
    {0},
};

const fl_workload fl_program_workload = {
    .family = "program",
    .examples = examples,
    .options = fl_program_options,
    .cpu_only = true,
    .matches = matches,
    .open = open_typed,
    FL_PROGRAM_FUNCTIONS,
};
