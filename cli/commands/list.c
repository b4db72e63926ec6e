#include "cli/output.h"
#include "cli/suite.h"
#include "harness/pool/session.h"
#include "reports/report.h"
#include "workloads/suites/suites.h"

static json_t *list_workloads(const fl_workload *const *workloads) {
    json_t *rows = json_array();
    for (const fl_workload *const *workload = workloads; *workload; workload++) {
        for (const fl_example *example = (*workload)->examples; example->name; example++) {
            json_array_append_new(rows,
                                  json_pack("{ssssss}", "name", example->name, "family",
                                            (*workload)->family, "summary", example->summary));
        }
    }
    return rows;
}

static bool list_suites(json_t *rows, fl_error *error) {
    for (const fl_built_in_suite *built_in = fl_built_in_suites; built_in->name; built_in++) {
        g_autoptr(fl_suite) suite = fl_suite_load(built_in->name, error);
        if (!suite) {
            return false;
        }
        json_array_append_new(rows, json_pack("{ssss}", "name", built_in->name, "summary",
                                              suite->summary ? suite->summary : ""));
    }
    return true;
}

static const char *text_of(const json_t *row, const char *name) {
    return json_string_value(json_object_get(row, name));
}

static void print_named(const char *heading, const json_t *rows) {
    puts(heading);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        fl_print_line("  %-28s %s", text_of(row, "name"), text_of(row, "summary"));
    }
    putchar('\n');
}

static void print_devices(const json_t *devices) {
    puts("Devices");
    for (size_t i = 0; i < json_array_size(devices); i++) {
        const json_t *device = json_array_get(devices, i);
        if (text_of(device, "error")) {
            fl_print_line("  %-8s not available: %s", text_of(device, "id"),
                          text_of(device, "error"));
        } else {
            fl_print_line("  %-8s %s; %s", text_of(device, "id"), text_of(device, "name"),
                          text_of(device, "libraries"));
        }
    }
}

static bool list_offer(fl_host *host, bool as_json, fl_error *error) {
    json_auto_t *workloads = list_workloads(host->workloads);
    json_auto_t *suites = json_array();
    json_auto_t *devices = list_suites(suites, error) ? fl_list_devices(host, error) : NULL;
    if (!devices) {
        return false;
    }
    if (as_json) {
        json_auto_t *all =
            json_pack("{sOsOsO}", "workloads", workloads, "suites", suites, "devices", devices);
        fl_print_json(all);
    } else {
        print_named("Workloads", workloads);
        print_named("Suites", suites);
        print_devices(devices);
    }
    return true;
}

static bool list_runs(const char *path, bool as_json, fl_error *error) {
    g_autoptr(fl_results) results = fl_results_open(path, error);
    const fl_report_request request = {.table = "runs", .format = as_json ? "json" : NULL};
    return results && fl_report_write(results, NULL, &request, stdout, error);
}

static fl_status list(const fl_invocation *invocation) {
    const bool as_json = fl_option_flag(invocation->options, "json");
    fl_error error;
    const bool listed = invocation->operands->len
                            ? list_runs(invocation->operands->pdata[0], as_json, &error)
                            : list_offer(&invocation->console->host, as_json, &error);
    return listed ? FL_OK : fl_console_fail(invocation->console, &error);
}

const fl_cli_command fl_list_command = {
    .name = "list",
    .command = FL_COMMAND_LIST,
    .operands = "[RESULTS]",
    .most_operands = 1,
    .summary = "List the workloads, suites and devices; or the runs in a results file",
    .starts_workers = true,
    .run = list,
};
