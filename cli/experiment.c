#include "cli/experiment.h"

#include "cli/output.h"
#include "harness/shard.h"
#include "predictor/predict.h"
#include "reports/report.h"

#include <inttypes.h>

char *fl_results_path(const fl_experiment *options) {
    if (fl_option_given(options, "output")) {
        return g_strdup(fl_option_text(options, "output"));
    }
    const fl_shard shard = fl_experiment_shard(options);
    return fl_option_given(options, "shard")
               ? g_strdup_printf("results.%" PRIu64 "-of-%" PRIu64 ".h5", shard.index, shard.count)
               : g_strdup("results.h5");
}

static json_t *run_as_json(fl_results *results, const fl_run *run, const char *path,
                           fl_error *error) {
    json_t *object = fl_report_json(results, run, 0, error);
    if (object) {
        json_object_set(object, "device", json_object_get(run->provenance, "device_id"));
        json_object_set(object, "device_name", json_object_get(run->provenance, "device_name"));
        json_object_set_new(object, "results_file", json_string(path));
    }
    return object;
}

static bool perform(fl_host *host, const fl_experiment *experiment,
                    const fl_destination *destination, const char *path, char id[FL_KEY_SIZE],
                    fl_error *error) {
    switch (experiment->command) {
    case FL_COMMAND_PREDICT:
        return fl_perform_prediction(host, experiment, destination, path, id, error);
    case FL_COMMAND_TRAIN:
        return fl_perform_training(host, experiment, destination, path, id, error);
    default:
        return fl_perform(host, experiment, destination, NULL, id, error);
    }
}

fl_status fl_perform_and_show(fl_console *console, const fl_experiment *experiment,
                              const fl_destination *destination, const char *path, json_t **json,
                              fl_error *error) {
    char id[FL_KEY_SIZE];
    if (!perform(&console->host, experiment, destination, path, id, error)) {
        return error->status;
    }
    fl_console_clear(console);
    g_autoptr(fl_results) results = fl_results_open(path, error);
    g_autoptr(GPtrArray) runs = results ? fl_results_select(results, id, error) : NULL;
    if (!runs) {
        return error->status;
    }
    const fl_run *run = runs->pdata[0];
    const bool shown = json
                           ? (*json = run_as_json(results, run, path, error)) != NULL
                           : fl_report_write(results, runs, &(fl_report_request){0}, stdout, error);
    if (!shown) {
        return error->status;
    }
    if (run->command == FL_COMMAND_VERIFY && !run->passed) {
        fl_error_set(error, FL_VERDICT_FAILED, "%s failed its verification", run->workload);
        return FL_VERDICT_FAILED;
    }
    if (!destination->suite) {
        fl_console_say(console, "Stored as run %s in %s", id, path);
    }
    return FL_OK;
}

fl_status fl_run_experiment(const fl_invocation *invocation) {
    g_autofree char *path = fl_results_path(invocation->options);
    return fl_run_experiment_into(invocation, path);
}

fl_status fl_run_experiment_into(const fl_invocation *invocation, const char *path) {
    fl_error error;
    g_autoptr(fl_store) store = fl_store_open(path, &error);
    if (!store) {
        return fl_console_fail(invocation->console, &error);
    }
    const fl_destination destination = {.store = store, .command_line = invocation->command_line};
    json_auto_t *json = NULL;
    const fl_status status =
        fl_perform_and_show(invocation->console, invocation->options, &destination, path,
                            fl_option_flag(invocation->options, "json") ? &json : NULL, &error);
    if (json) {
        fl_print_json(json);
    }
    return status == FL_OK ? status : fl_console_fail(invocation->console, &error);
}
