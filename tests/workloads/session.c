#include "tests/workloads/session.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

static void ignore_line(const fl_context *context, const char *line) {
    (void)context;
    (void)line;
}

static void ignore_progress(const fl_context *context, const char *step, size_t done,
                            size_t total) {
    (void)context;
    (void)step;
    (void)done;
    (void)total;
}

static char *with_fixtures(const char *text) {
    const char *fixtures = getenv("FAULTLINE_TEST_FIXTURES");
    GString *expanded = g_string_new(text);
    g_string_replace(expanded, "@", fixtures ? fixtures : FL_SOURCE_DIR "/tests/fixtures", 0);
    return g_string_free(expanded, false);
}

bool test_on_stand_in(void) {
    return getenv("FAULTLINE_CUDA_BACKEND");
}

size_t test_trials(size_t count) {
    return test_on_stand_in() ? count / 16 : count;
}

test_session *test_open(const fl_workload *type, fl_command command, const char *name,
                        const char *options) {
    test_session *session = g_new0(test_session, 1);
    g_autofree char *workload = with_fixtures(name);
    session->type = type;
    session->experiment = fl_experiment_new(command, workload, NULL, type->options);
    g_auto(GStrv) words = g_strsplit(options, " ", -1);
    for (char **word = words; *word; word++) {
        g_auto(GStrv) pair = g_strsplit(*word, "=", 2);
        g_autofree char *value = pair[0] && pair[1] ? with_fixtures(pair[1]) : NULL;
        cr_assert(!pair[0] ||
                      fl_experiment_set(session->experiment, pair[0], value, &session->error),
                  "%s", session->error.message);
    }
    const char *device = getenv("FAULTLINE_TEST_DEVICE");
    const int threads = (int)MAX(fl_option_count(session->experiment, "jobs"), 1);
    session->context = (fl_context){
        .experiment = session->experiment,
        .device = fl_device_open(device ? device : "cpu", threads, &session->error),
        .inputs = json_object(),
        .facts = json_object(),
        .say = ignore_line,
        .progress = ignore_progress,
    };
    cr_assert(session->context.device, "%s", session->error.message);
    session->workload = type->open(&session->context, &session->error);
    return session;
}

void test_close(test_session *session) {
    if (session->workload) {
        session->type->close(session->workload);
    }
    session->context.device->ops->close(session->context.device);
    json_decref(session->context.inputs);
    json_decref(session->context.facts);
    fl_experiment_free(session->experiment);
    g_free(session->trials);
    g_free(session);
}

typedef struct {
    fl_batch batch;
    test_session *session;
} collector;

static void collect(const fl_batch *batch, const fl_trial *trial) {
    test_session *session = ((const collector *)batch)->session;
    session->trials[trial->fault.trial] = *trial;
    session->count++;
}

bool test_run_campaign(test_session *session) {
    fl_error *error = &session->error;
    if (!session->workload || !session->type->golden(session->workload, &session->golden, error)) {
        return false;
    }
    g_autoptr(fl_sampler) sampler = fl_sampler_new(session->experiment, session->golden.sites,
                                                   session->golden.site_count, error);
    if (!sampler) {
        return false;
    }
    const size_t count = fl_sampler_trials(sampler);
    g_autofree fl_fault *faults = g_new(fl_fault, count);
    for (size_t i = 0; i < count; i++) {
        faults[i] = fl_sampler_draw(sampler, i);
    }
    session->trials = g_new0(fl_trial, count);
    const collector all = {{faults, count, sampler, collect, NULL}, session};
    if (!session->type->run_trials(session->workload, &all.batch, error)) {
        return false;
    }
    cr_assert_eq(session->count, count);
    return true;
}

test_session *test_campaign(const fl_workload *type, const char *name, const char *options) {
    test_session *session = test_open(type, FL_COMMAND_INJECT, name, options);
    cr_assert(test_run_campaign(session), "%s: %s", options, session->error.message);
    return session;
}

test_session *test_verification(const fl_workload *type, const char *name, const char *options,
                                bool *passed) {
    test_session *session = test_open(type, FL_COMMAND_VERIFY, name, options);
    cr_assert(session->workload && type->verify(session->workload, passed, &session->error),
              "%s %s: %s", name, options, session->error.message);
    return session;
}

fl_cell test_cell(const test_session *session, const fl_trial *trial, const char *column) {
    size_t i = 0;
    while (i < session->golden.column_count &&
           strcmp(session->golden.columns[i].name, column) != 0) {
        i++;
    }
    g_assert(i < session->golden.column_count);
    return trial->cells[i];
}

size_t test_count_outcome(const test_session *session, fl_variant variant, fl_outcome outcome) {
    size_t count = 0;
    for (size_t i = 0; i < session->count; i++) {
        const fl_trial *trial = &session->trials[i];
        count +=
            fl_outcome_of(variant == FL_PLAIN ? trial->cause : trial->protected_cause) == outcome;
    }
    return count;
}

static const char *first_difference(const test_session *session, const fl_trial *a,
                                    const fl_trial *b) {
    if (a->fault.position != b->fault.position || a->fault.mask != b->fault.mask ||
        a->before != b->before || a->after != b->after) {
        return "fault";
    }
    for (size_t i = 0; i < session->golden.column_count; i++) {
        if (a->cells[i].bits != b->cells[i].bits) {
            return session->golden.columns[i].name;
        }
    }
    if (a->cause != b->cause || a->protected_cause != b->protected_cause) {
        return "cause";
    }
    return a->detected != b->detected ? "detection" : NULL;
}

test_session *test_fast_equals_naive(const fl_workload *type, const char *name,
                                     const char *options) {
    g_autofree char *naive_options = g_strconcat(options, " naive jobs=1", NULL);
    g_autoptr(test_session) naive = test_campaign(type, name, naive_options);
    test_session *fast = test_campaign(type, name, options);
    cr_assert_eq(fast->count, naive->count);
    for (size_t i = 0; i < fast->count; i++) {
        const char *difference = first_difference(fast, &fast->trials[i], &naive->trials[i]);
        if (difference) {
            cr_assert_fail("%s %s: trial %zu, at %s, differs in its %s", name, options, i,
                           fast->golden.sites[fast->trials[i].fault.site].name, difference);
        }
    }
    return fast;
}
