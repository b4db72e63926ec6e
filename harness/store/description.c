#include "harness/store/description.h"

#include "base/json.h"

#include <inttypes.h>
#include <string.h>

static const char *const column_types[] = {
    [FL_COLUMN_INTEGER] = "integer",
    [FL_COLUMN_REAL] = "real",
    [FL_COLUMN_BITS] = "bits",
};

bool fl_check_format_version(const char *path, uint64_t version, fl_error *error) {
    if (version > FL_FORMAT_VERSION) {
        return fl_fail(error, FL_BAD_INPUT,
                       "%s has format version %" PRIu64 ", and Faultline " FL_VERSION
                       " reads up to version %d; use a newer Faultline",
                       path, version, FL_FORMAT_VERSION);
    }
    return true;
}

static json_t *describe_suite(const fl_run *run) {
    if (!run->suite) {
        return json_null();
    }
    return json_pack("{s:o, s:s, s:I}", "name", fl_json_text(run->suite), "invocation",
                     run->suite_invocation, "entry", (json_int_t)run->suite_entry);
}

json_t *fl_description_of(const fl_run *run) {
    json_t *columns = json_array();
    for (size_t i = 0; i < run->column_count; i++) {
        json_array_append_new(columns, json_pack("{s:s, s:s}", "name", run->columns[i].name, "type",
                                                 column_types[run->columns[i].type]));
    }
    json_t *experiment =
        json_pack("{s:s, s:o, s:o, s:O, s:O}", "command", fl_run_command_name(run), "workload",
                  fl_json_text(run->workload), "arguments", fl_json_texts(run->arguments),
                  "options", run->options, "given", run->given);
    return json_pack("{s:s, s:s, s:o, s:O, s:o, s:{s:I, s:I}, s:o, s:I, s:I, s:b, s:o, s:f, s:f}",
                     "uuid", run->uuid, "key", run->key, "experiment", experiment, "provenance",
                     run->provenance, "suite", describe_suite(run), "shard", "index",
                     (json_int_t)run->shard.index, "count", (json_int_t)run->shard.count, "columns",
                     columns, "planned_trials", (json_int_t)run->planned_trials, "trials",
                     (json_int_t)run->trial_count, "finished", run->finished, "passed",
                     fl_run_has_verdict(run) ? json_boolean(run->passed) : json_null(),
                     "setup_seconds", run->setup_seconds, "trial_seconds", run->trial_seconds);
}

static bool parse_command(fl_run *run, const char *name) {
    static const fl_command stored[] = {FL_COMMAND_VERIFY,  FL_COMMAND_INJECT, FL_COMMAND_BENCH,
                                        FL_COMMAND_PREDICT, FL_COMMAND_TRAIN,  FL_COMMAND_QUALIFY};
    for (size_t i = 0; i < G_N_ELEMENTS(stored); i++) {
        run->command = stored[i];
        if (strcmp(name, fl_run_command_name(run)) == 0) {
            return true;
        }
    }
    return false;
}

static bool parse_experiment(fl_run *run, json_t *experiment) {
    const char *command = NULL;
    const char *workload = NULL;
    json_t *arguments = NULL;
    if (json_unpack(experiment, "{s:s, s:s, s:o, s:O, s:O}", "command", &command, "workload",
                    &workload, "arguments", &arguments, "options", &run->options, "given",
                    &run->given) != 0) {
        return false;
    }
    run->workload = g_strdup(workload);
    if (json_is_array(arguments)) {
        run->arguments = g_new0(char *, json_array_size(arguments) + 1);
    }
    for (size_t i = 0; i < json_array_size(arguments); i++) {
        run->arguments[i] = g_strdup(json_string_value(json_array_get(arguments, i)));
        if (!run->arguments[i]) {
            return false;
        }
    }
    return parse_command(run, command) && json_is_object(run->options) &&
           json_is_object(run->given);
}

static bool parse_suite(fl_run *run, json_t *suite) {
    const char *name = NULL;
    const char *invocation = NULL;
    json_int_t entry = 0;
    if (json_unpack(suite, "{s:s, s:s, s:I}", "name", &name, "invocation", &invocation, "entry",
                    &entry) != 0) {
        return json_is_null(suite);
    }
    fl_run_set_suite(run, name, invocation, (uint64_t)entry);
    return true;
}

static bool parse_column(fl_column *column, json_t *described) {
    const char *name = NULL;
    const char *type = NULL;
    if (json_unpack(described, "{s:s, s:s}", "name", &name, "type", &type) != 0) {
        return false;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(column_types); i++) {
        if (strcmp(type, column_types[i]) == 0) {
            *column = (fl_column){g_strdup(name), (fl_column_type)i};
            return true;
        }
    }
    return false;
}

static bool parse_columns(fl_run *run, json_t *columns) {
    if (json_array_size(columns) > FL_MAX_COLUMNS) {
        return false;
    }
    run->column_count = json_array_size(columns);
    run->columns = g_new0(fl_column, run->column_count);
    for (size_t i = 0; i < run->column_count; i++) {
        if (!parse_column(&run->columns[i], json_array_get(columns, i))) {
            return false;
        }
    }
    return true;
}

static bool parse_counts(fl_run *run, json_t *description) {
    json_int_t index = 0;
    json_int_t count = 0;
    json_int_t planned = 0;
    json_int_t trials = 0;
    if (json_unpack(description, "{s:{s:I, s:I}, s:I, s:I}", "shard", "index", &index, "count",
                    &count, "planned_trials", &planned, "trials", &trials) != 0) {
        return false;
    }
    run->shard = (fl_shard){(uint64_t)index, (uint64_t)count};
    run->planned_trials = (uint64_t)planned;
    run->trial_count = (uint64_t)trials;
    return run->shard.index < run->shard.count && run->planned_trials <= FL_MAX_TRIALS &&
           run->trial_count <= run->planned_trials;
}

fl_run *fl_description_parse(json_t *description) {
    g_autoptr(fl_run) run = g_new0(fl_run, 1);
    const char *uuid = NULL;
    const char *key = NULL;
    if (json_unpack(description, "{s:s, s:s, s:O, s:F, s:F}", "uuid", &uuid, "key", &key,
                    "provenance", &run->provenance, "setup_seconds", &run->setup_seconds,
                    "trial_seconds", &run->trial_seconds) != 0 ||
        !parse_experiment(run, json_object_get(description, "experiment")) ||
        !parse_suite(run, json_object_get(description, "suite")) ||
        !parse_columns(run, json_object_get(description, "columns")) ||
        !parse_counts(run, description)) {
        return NULL;
    }
    g_strlcpy(run->uuid, uuid, sizeof run->uuid);
    g_strlcpy(run->key, key, sizeof run->key);
    run->finished = json_is_true(json_object_get(description, "finished"));
    run->passed = json_is_true(json_object_get(description, "passed"));
    run->facts = json_object();
    return g_steal_pointer(&run);
}

fl_run *fl_outline_of(const fl_run *run) {
    json_auto_t *description = fl_description_of(run);
    fl_run *copy = fl_description_parse(description);
    g_strlcpy(copy->id, run->id, sizeof copy->id);
    return copy;
}
