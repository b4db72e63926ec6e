#include "harness/pool/session.h"

#include "harness/store/run.h"

#include <math.h>
#include <sched.h>
#include <string.h>

/* A container may see every core of its host, yet have a quota of a few. */
static size_t allowed_cores(void) {
    cpu_set_t allowed;
    const bool known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
    double cores = known ? (guint)CPU_COUNT(&allowed) : g_get_num_processors();
    g_autofree char *limit = NULL;
    if (g_file_get_contents("/sys/fs/cgroup/cpu.max", &limit, NULL, NULL)) {
        char *rest = NULL;
        const double quota = g_ascii_strtod(limit, &rest); /* 0 for "max" */
        const double period = g_ascii_strtod(rest, NULL);
        cores = quota > 0 && period > 0 ? fmin(cores, ceil(quota / period)) : cores;
    }
    return (size_t)cores;
}

/* The experiment as a worker sees it: `jobs` is that worker's own threads. */
static json_t *open_request(const fl_session *session, bool explain) {
    json_t *experiment = fl_experiment_to_json(session->experiment);
    json_t *given = json_object_get(experiment, "given");
    const bool single =
        session->workload->may_crash && session->experiment->command == FL_COMMAND_INJECT;
    json_object_set_new(given, "jobs", json_integer(single ? 1 : (json_int_t)session->jobs));
    if (session->workload->cpu_only) {
        json_object_set_new(given, "device", json_string("cpu"));
    }
    return json_pack("{sosb}", "experiment", experiment, "explain", explain);
}

fl_session *fl_session_open(fl_host *host, const fl_experiment *experiment, bool explain,
                            fl_error *error) {
    const fl_workload *workload = fl_choose_workload(host->workloads, experiment, error);
    if (!workload) {
        return NULL;
    }
    if (workload->cpu_only && g_str_has_prefix(fl_option_text(experiment, "device"), "cuda")) {
        fl_error_set(error, FL_BAD_INPUT, "%s workloads run on the CPU only: use --device cpu",
                     workload->family);
        return NULL;
    }
    g_autoptr(fl_session) session = g_new(fl_session, 1);
    *session = (fl_session){.host = host, .experiment = experiment, .workload = workload};
    session->jobs =
        fl_option_given(experiment, "jobs") ? fl_option_count(experiment, "jobs") : allowed_cores();
    session->request = open_request(session, explain);
    if (!fl_process_start(&session->worker, error)) {
        return NULL;
    }
    session->opened = fl_session_ask(session, FL_ASK_OPEN, json_incref(session->request), error);
    return session->opened ? g_steal_pointer(&session) : NULL;
}

void fl_session_close(fl_session *session) {
    if (session) {
        fl_process_end(&session->worker);
        fl_sampler_free(session->sampler);
        fl_golden_clear(&session->golden);
        json_decref(session->prepared);
        json_decref(session->opened);
        json_decref(session->request);
        g_free(session);
    }
}

const char *fl_session_device(const fl_session *session, const char *field) {
    return json_string_value(json_object_get(json_object_get(session->opened, "device"), field));
}

json_t *fl_session_provenance(const fl_session *session, char *const *command_line) {
    const char *id = fl_session_device(session, "id");
    const char *name = fl_session_device(session, "name");
    g_autofree char *device = g_strdup_printf("%s (%s)", id, name);
    json_auto_t *libraries = json_string(fl_session_device(session, "libraries"));
    json_t *provenance = fl_provenance_new(command_line, device, libraries,
                                           json_object_get(session->opened, "inputs"));
    json_object_update_new(provenance,
                           json_pack("{sssssIso*}", "device_id", id, "device_name", name, "jobs",
                                     (json_int_t)session->jobs, "directory",
                                     json_string(session->experiment->directory)));
    return provenance;
}

json_t *fl_session_ask(fl_session *session, fl_message_type type, json_t *body, fl_error *error) {
    return fl_process_ask(&session->worker, session->host, type, body, error);
}

bool fl_session_run_golden(fl_session *session, fl_error *error) {
    session->prepared = fl_session_ask(session, FL_ASK_GOLDEN, NULL, error);
    if (!session->prepared) {
        return false;
    }
    session->golden = fl_golden_from_json(json_object_get(session->prepared, "golden"));
    session->sampler = fl_sampler_new(session->experiment, session->golden.sites,
                                      session->golden.site_count, error);
    return session->sampler != NULL;
}

json_t *fl_list_devices(fl_host *host, fl_error *error) {
    fl_process worker;
    if (!fl_process_start(&worker, error)) {
        return NULL;
    }
    json_t *devices = fl_process_ask(&worker, host, FL_ASK_DEVICES, NULL, error);
    fl_process_end(&worker);
    return devices;
}
