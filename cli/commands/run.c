#include "base/clock.h"
#include "cli/experiment.h"
#include "cli/output.h"
#include "cli/suite.h"
#include "harness/shard.h"

#include <string.h>

typedef struct {
    const fl_invocation *invocation;
    const char *path;
    fl_destination destination;
    json_t *entries; /* NULL without --json */
} suite_run;

static fl_status run_entry(suite_run *suite, const fl_experiment *entry, guint count) {
    fl_console *console = suite->invocation->console;
    const char *command = fl_command_name(entry->command);
    fl_console_say(console, "[%u/%u] %s %s", (guint)suite->destination.suite_entry + 1, count,
                   command, entry->arguments ? entry->arguments[0] : entry->workload);
    fl_error error;
    json_t *result = NULL;
    const fl_status status = fl_perform_and_show(console, entry, &suite->destination, suite->path,
                                                 suite->entries ? &result : NULL, &error);
    if (status != FL_OK) {
        fl_console_fail(console, &error);
    }
    if (suite->entries) {
        g_autofree char *message = result ? NULL : g_utf8_make_valid(error.message, -1);
        result = result ? result
                        : json_pack("{ssssss}", "command", command, "workload", entry->workload,
                                    "error", message);
        json_object_set_new(result, "status", json_integer(status));
        json_array_append_new(suite->entries, result);
    } else if (status <= FL_VERDICT_FAILED) {
        putchar('\n');
        fflush(stdout);
    }
    return status;
}

/* Whether it is `train` with `test: suite`, which scores the suite's campaigns. */
static bool needs_whole_campaigns(const fl_experiment *entry) {
    const json_t *sets = entry->command == FL_COMMAND_TRAIN ? fl_option_list(entry, "test") : NULL;
    for (size_t i = 0; i < json_array_size(sets); i++) {
        if (strcmp(json_string_value(json_array_get(sets, i)), "suite") == 0) {
            return true;
        }
    }
    return false;
}

static void refuse_in_a_shard(suite_run *suite, guint count) {
    static const char reason[] = "a shard cannot score the suite's campaigns; after `faultline "
                                 "merge`, give the merged file to `faultline train --test`";
    fl_console_say(suite->invocation->console, "[%u/%u] train is left out: %s",
                   (guint)suite->destination.suite_entry + 1, count, reason);
    if (suite->entries) {
        json_array_append_new(suite->entries, json_pack("{sssssi}", "command", "train", "left_out",
                                                        reason, "status", FL_OK));
    }
}

static fl_status run_entries(suite_run *suite, const GPtrArray *entries) {
    fl_console *console = suite->invocation->console;
    const fl_shard shard = fl_experiment_shard(suite->invocation->options);
    fl_status worst = FL_OK;
    guint failures = 0;
    for (guint i = 0; i < entries->len; i++) {
        const fl_experiment *entry = entries->pdata[i];
        if (entry->command != FL_COMMAND_INJECT && shard.index > 0) {
            continue;
        }
        suite->destination.suite_entry = i;
        if (shard.count > 1 && needs_whole_campaigns(entry)) {
            refuse_in_a_shard(suite, entries->len);
            continue;
        }
        const fl_status status = run_entry(suite, entry, entries->len);
        if (fl_console_interrupted(console)) {
            fl_console_say(console, "The same command resumes the suite from entry %u", i + 1);
            return FL_CANNOT_RUN;
        }
        worst = MAX(worst, status);
        failures += status != FL_OK;
    }
    fl_store_end_suite(suite->destination.store, suite->destination.suite);
    if (failures) {
        fl_console_say(console, "%u of %u entries failed; any results are in %s", failures,
                       entries->len, suite->path);
    } else {
        fl_console_say(console, "The suite is done; its results are in %s", suite->path);
    }
    return worst;
}

static fl_status run(const fl_invocation *invocation) {
    const double started = fl_seconds();
    fl_console *console = invocation->console;
    fl_error error;
    g_autofree char *path = fl_results_path(invocation->options);
    g_autoptr(fl_suite) suite = fl_suite_load(invocation->operands->pdata[0], &error);
    g_autoptr(GPtrArray) entries =
        suite ? fl_suite_experiments(suite, invocation->layer, console->host.workloads, &error)
              : NULL;
    g_autoptr(fl_store) store = entries ? fl_store_open(path, &error) : NULL;
    char begun[FL_UUID_SIZE];
    if (!store || !fl_store_begin_suite(store, suite->name, begun, &error)) {
        return fl_console_fail(console, &error);
    }
    json_auto_t *results = fl_option_flag(invocation->options, "json") ? json_array() : NULL;
    suite_run running = {
        invocation, path, {store, invocation->command_line, suite->name, begun, 0}, results};
    const fl_status status = run_entries(&running, entries);
    if (results && !fl_console_interrupted(console)) {
        json_auto_t *all = json_pack("{sssisfsO}", "suite", suite->name, "status", status,
                                     "seconds", fl_seconds() - started, "entries", results);
        fl_print_json(all);
    }
    return status;
}

const fl_cli_command fl_run_command = {
    .name = "run",
    .command = FL_COMMAND_RUN,
    .operands = "SUITE",
    .fewest_operands = 1,
    .most_operands = 1,
    .summary = "Run a built-in suite or a YAML file; options override its entries'",
    .passes_on = FL_WORKLOAD_COMMANDS,
    .starts_workers = true,
    .run = run,
};
