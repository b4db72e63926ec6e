#include "harness/replay.h"

#include "base/json.h"
#include "harness/pool/pool.h"

#include <string.h>

typedef struct {
    fl_work work; /* first, so that a callback can find the rest */
    fl_trial *record;
} single_trial;

static bool keep(fl_work *work, const fl_trial *trial, G_GNUC_UNUSED fl_error *error) {
    *((single_trial *)work)->record = *trial;
    return true;
}

/* Values from a file go through the parser, as any others do. */
static bool set_stored(fl_experiment *experiment, const char *name, const json_t *value,
                       fl_error *error) {
    const size_t count = json_is_array(value) ? json_array_size(value) : 1;
    for (size_t i = 0; i < count; i++) {
        const json_t *item = json_is_array(value) ? json_array_get(value, i) : value;
        g_autofree char *dumped = json_dumps(item, JSON_ENCODE_ANY);
        if (!fl_experiment_set(experiment, name,
                               json_is_string(item) ? json_string_value(item) : dumped, error)) {
            return false;
        }
    }
    return true;
}

static fl_experiment *make_again(const fl_host *host, const fl_run *run, json_t *overrides,
                                 fl_error *error) {
    const fl_workload *workload = fl_find_workload(host->workloads, run->workload, error);
    if (!workload) {
        return NULL;
    }
    g_autoptr(fl_experiment) experiment =
        fl_experiment_new(run->command, run->workload, run->arguments, workload->options);
    fl_experiment_move(experiment, fl_run_provenance(run, "directory"));
    json_auto_t *given = json_copy(run->given);
    json_object_del(given, "jobs");
    if (g_strcmp0(fl_run_provenance(run, "device_id"), "cpu") == 0) {
        json_object_set_new(given, "device", json_string("cpu"));
    }
    json_object_update(given, overrides);
    experiment->command |= FL_COMMAND_REPLAY; /* while the overrides are set */
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(given, name, value) {
        if (!set_stored(experiment, name, value, error)) {
            return NULL;
        }
    }
    experiment->command = run->command;
    return g_steal_pointer(&experiment);
}

static bool check_inputs(json_t *then, json_t *now, fl_error *error) {
    json_auto_t *both = fl_json_union(then, now);
    g_autoptr(GString) changed = g_string_new(NULL);
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(both, name, value) {
        if (!json_equal(json_object_get(then, name), json_object_get(now, name))) {
            g_string_append_printf(changed, "%s%s", changed->len ? ", " : "", name);
        }
    }
    return changed->len == 0 ||
           fl_fail(error, FL_BAD_INPUT, "cannot replay, as inputs have changed since the run: %s",
                   changed->str);
}

static bool check_provenance(const fl_session *session, const fl_run *run, fl_error *error) {
    json_auto_t *now = fl_session_provenance(session, NULL);
    if (!check_inputs(json_object_get(run->provenance, "inputs"), json_object_get(now, "inputs"),
                      error)) {
        return false;
    }
    static const char *const members[] = {"device", "libraries", "binary"};
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++) {
        if (!json_equal(json_object_get(run->provenance, members[i]),
                        json_object_get(now, members[i]))) {
            g_autofree char *line =
                g_strdup_printf("Not the same %s as in the run, so bits may differ", members[i]);
            session->host->say(session->host, line);
        }
    }
    return true;
}

static bool check_layout(const fl_golden *golden, const fl_run *run, fl_error *error) {
    bool same = golden->site_count == run->site_count && golden->column_count == run->column_count;
    for (size_t i = 0; same && i < run->site_count; i++) {
        same = strcmp(golden->sites[i].name, run->sites[i].name) == 0 &&
               golden->sites[i].population == run->sites[i].population;
    }
    return same || fl_fail(error, FL_BAD_INPUT,
                           "cannot replay, as the workload's sites have changed since the run");
}

static bool same_record(const fl_run *run, const fl_trial *a, const fl_trial *b) {
    bool same = a->fault.site == b->fault.site && a->fault.position == b->fault.position &&
                a->fault.mask == b->fault.mask && a->before == b->before && a->after == b->after &&
                a->cause == b->cause && a->protected_cause == b->protected_cause &&
                a->detected == b->detected;
    for (size_t i = 0; i < run->column_count; i++) {
        same = same && a->cells[i].bits == b->cells[i].bits;
    }
    return same;
}

bool fl_replay_trial(fl_host *host, const fl_run *run, const fl_trial *stored, json_t *overrides,
                     fl_replay *replay, fl_error *error) {
    g_autoptr(fl_experiment) experiment = make_again(host, run, overrides, error);
    g_autoptr(fl_session) session =
        experiment ? fl_session_open(host, experiment, true, error) : NULL;
    if (!session || !check_provenance(session, run, error) ||
        !fl_session_run_golden(session, error) || !check_layout(&session->golden, run, error)) {
        return false;
    }
    single_trial single = {fl_work_new(stored->fault.trial, 1, 1), &replay->trial};
    single.work.keep = keep;
    const bool ran = fl_pool_run(session, &single.work, error);
    if (ran) {
        replay->reproduced = same_record(run, stored, &replay->trial);
        replay->explanation = json_incref(single.work.explanation);
    }
    fl_work_clear(&single.work);
    return ran;
}
