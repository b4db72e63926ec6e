/* The runs in a results file. */
#include "reports/tables.h"

#include <inttypes.h>

static const char *state_of(const fl_run *run) {
    if (run->command == FL_COMMAND_VERIFY) {
        return run->passed ? "passed" : "FAILED";
    }
    if (run->command == FL_COMMAND_QUALIFY) {
        return run->passed ? "passed" : "NOT passed";
    }
    return run->finished ? "finished" : "unfinished";
}

static void add_run(fl_table *table, const fl_run *run) {
    const bool injects = run->command == FL_COMMAND_INJECT;
    g_autofree char *workload = fl_workload_label(run);
    g_autofree char *shard =
        g_strdup_printf("%" PRIu64 "/%" PRIu64, run->shard.index, run->shard.count);
    fl_table_add(table, fl_text_entry(run->id));
    fl_table_add(table, fl_text_entry(fl_run_provenance(run, "time")));
    fl_table_add(table, fl_text_entry(fl_run_command_name(run)));
    fl_table_add(table, fl_text_entry(workload));
    fl_table_add(table, fl_text_entry(fl_run_option(run, "dtype")));
    fl_table_add(table, fl_text_entry(fl_run_option(run, "protect")));
    fl_table_add(table, fl_text_entry(state_of(run)));
    fl_table_add(table, injects ? fl_count_entry(run->trial_count) : (fl_entry){0});
    fl_table_add(table, injects ? fl_count_entry(fl_run_shard_trials(run)) : (fl_entry){0});
    fl_table_add(table, fl_text_entry(run->shard.count > 1 ? shard : NULL));
    fl_table_add(table, fl_text_entry(run->suite));
    fl_table_add(table, fl_text_entry(fl_run_device(run)));
}

fl_table *fl_runs_table(const fl_results *results) {
    static const fl_table_column columns[] = {
        {.name = "run"},     {.name = "started"}, {.name = "command"}, {.name = "workload"},
        {.name = "dtype"},   {.name = "protect"}, {.name = "state"},   {.name = "trials"},
        {.name = "planned"}, {.name = "shard"},   {.name = "suite"},   {.name = "device"},
    };
    fl_table *table = fl_table_new("runs", "Runs");
    fl_table_add_columns(table, columns, G_N_ELEMENTS(columns));
    for (size_t i = 0; i < fl_results_count(results); i++) {
        add_run(table, fl_results_outline(results, i));
    }
    return table;
}
