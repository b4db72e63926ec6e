#include "workloads/corpus/corpus.h"

#include "base/file.h"
#include "workloads/program/program.h"

#include <string.h>

#define PREFIX "corpus:"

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

static void *open_corpus(fl_context *context, fl_error *error) {
    const fl_corpus_program *chosen = find_program(context->experiment->workload);
    g_autofree char *executable = find_executable(chosen->name, error);
    const fl_program_request request = {.command = (char *[]){executable, NULL},
                                        .verdict = "verification passed",
                                        .compares_output = true};
    void *program = executable ? fl_program_open(context, &request, error) : NULL;
    if (!program) {
        return NULL;
    }
    json_object_set_new(context->facts, "family", json_string(chosen->family));
    if (!changes_judging(context->experiment)) {
        json_object_set_new(context->facts, "criterion",
                            json_string("its own verification, and the golden output"));
    }
    return program;
}

const fl_workload fl_corpus_workload = {
    .family = "corpus",
    .examples = fl_corpus_examples,
    .options = fl_program_options,
    .cpu_only = true,
    .matches = matches,
    .open = open_corpus,
    FL_PROGRAM_FUNCTIONS,
};
