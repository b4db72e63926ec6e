#include "workloads/corpus/corpus.h"

#include "base/file.h"
#include "workloads/program/program.h"

#include <string.h>

#define PREFIX "corpus:"

typedef struct {
    fl_context *context;
    const fl_experiment *asked;
    fl_experiment *translated; /* the context's experiment while the program is open */
    void *program;
} corpus_program;

static const fl_corpus_program *find_program(const char *workload) {
    for (const fl_corpus_program *each = fl_corpus_programs; each->name; each++) {
        if (g_str_has_prefix(workload, PREFIX) &&
            strcmp(workload + strlen(PREFIX), each->name) == 0) {
            return each;
        }
    }
    return NULL;
}

static bool matches(const char *name) {
    return find_program(name) != NULL;
}

static char *find_executable(const char *name, fl_error *error) {
    g_autofree char *relative = g_build_filename("corpus", name, NULL);
    char *found = fl_private_file(relative, error);
    if (!found) {
        fl_error_name(error, "the corpus needs a build with faultline-cc");
    }
    return found;
}

/* Under --pass alone the printed results would not be compared, so a tolerance asks for that. */
static fl_experiment *translate(const fl_experiment *asked, char *executable) {
    fl_experiment *translated =
        fl_experiment_new(asked->command, "--", (char *[]){executable, NULL}, fl_program_options);
    fl_experiment_move(translated, asked->directory);
    json_object_set_new(translated->given, "absolute-tolerance", json_real(1e-300));
    json_object_update(translated->given, asked->given);
    json_t *required = json_pack("[s]", "verification passed");
    json_array_extend(required, json_object_get(asked->given, "pass"));
    json_object_set_new(translated->given, "pass", required);
    return translated;
}

static bool changes_judging(const fl_experiment *asked) {
    const char *const options[] = {
        "pass",   "fail",       "check-command", "tolerance", "absolute-tolerance",
        "ignore", "ignore-file"};
    bool given = false;
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        given |= fl_option_given(asked, options[i]);
    }
    return given;
}

static void close_corpus(void *opened) {
    corpus_program *self = opened;
    g_clear_pointer(&self->program, fl_program_workload.close);
    self->context->experiment = self->asked;
    fl_experiment_free(self->translated);
    g_free(self);
}

static void *open_corpus(fl_context *context, fl_error *error) {
    const fl_experiment *asked = context->experiment;
    const fl_corpus_program *chosen = find_program(asked->workload);
    g_autofree char *executable = find_executable(chosen->name, error);
    if (!executable) {
        return NULL;
    }
    corpus_program *self = g_new(corpus_program, 1);
    *self = (corpus_program){context, asked, translate(asked, executable), NULL};
    context->experiment = self->translated;
    self->program = fl_program_workload.open(context, error);
    if (!self->program) {
        close_corpus(self);
        return NULL;
    }
    json_object_set_new(context->facts, "family", json_string(chosen->family));
    if (!changes_judging(asked)) {
        json_object_set_new(context->facts, "criterion",
                            json_string("its own verification, and the golden output"));
    }
    return self;
}

static bool verify(void *opened, bool *passed, fl_error *error) {
    return fl_program_workload.verify(((corpus_program *)opened)->program, passed, error);
}

static bool golden(void *opened, fl_golden *found, fl_error *error) {
    return fl_program_workload.golden(((corpus_program *)opened)->program, found, error);
}

static bool run_trials(void *opened, const fl_batch *batch, fl_error *error) {
    return fl_program_workload.run_trials(((corpus_program *)opened)->program, batch, error);
}

static bool cases(void *opened, const fl_case **found, size_t *count, fl_error *error) {
    return fl_program_workload.cases(((corpus_program *)opened)->program, found, count, error);
}

static bool time_runs(void *opened, size_t index, fl_variant variant, uint64_t runs,
                      double *seconds, fl_error *error) {
    return fl_program_workload.time(((corpus_program *)opened)->program, index, variant, runs,
                                    seconds, error);
}

const fl_workload fl_corpus_workload = {
    .family = "corpus",
    .examples = fl_corpus_examples,
    .options = fl_program_options,
    .cpu_only = true,
    .matches = matches,
    .open = open_corpus,
    .verify = verify,
    .golden = golden,
    .run_trials = run_trials,
    .cases = cases,
    .time = time_runs,
    .close = close_corpus,
};
