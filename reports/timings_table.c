/* Time, speed and what protection costs. */
#include "harness/timing/estimates.h"
#include "reports/tables.h"

#include <math.h>
#include <string.h>

static fl_entry share_entry(double share) {
    return isnan(share) ? (fl_entry){0} : fl_real_entry(share);
}

fl_table *fl_timings_table(const fl_subject *subject) {
    static const fl_table_column plain[] = {
        {.name = "case"},
        {.name = "samples"},
        {"seconds", "median time", "s", true},
        {"operations_per_second", "speed", "FLOP/s", true},
    };
    static const fl_table_column protection[] = {
        {"protected_seconds", "protected", "s", true},
        {"overhead", "overhead", "%", true},
        {"operation_share", "in operations", "%", false},
        {"byte_share", "in bytes", "%", false},
    };
    const fl_run *run = subject->run;
    const bool is_protected = fl_run_is_protected(run);
    fl_table *table = fl_run_table(subject, "timings", "Timings");
    fl_table_add_columns(table, plain, G_N_ELEMENTS(plain));
    fl_table_add_columns(table, protection, is_protected ? G_N_ELEMENTS(protection) : 0);
    for (size_t i = 0; i < run->case_count; i++) {
        const fl_timing_summary timing = fl_summarise_timing(&run->cases[i], subject->confidence);
        fl_table_add(table, fl_text_entry(run->cases[i].costs.name));
        fl_table_add(table, fl_count_entry(run->cases[i].pair_count));
        fl_table_add(table, fl_estimate_entry(timing.seconds));
        fl_table_add(table, fl_estimate_entry(timing.operations_a_second));
        if (is_protected) {
            fl_table_add(table, fl_estimate_entry(timing.protected_seconds));
            fl_table_add(table, fl_estimate_entry(timing.overhead));
            fl_table_add(table, share_entry(timing.operation_share));
            fl_table_add(table, share_entry(timing.byte_share));
        }
    }
    return table;
}

char *fl_case_label(const fl_run *run, size_t index) {
    const char *name = run->cases[index].costs.name;
    const size_t length = strlen(run->workload);
    if (run->case_count == 1 || strcmp(name, run->workload) == 0) {
        return NULL;
    }
    if (g_str_has_prefix(name, run->workload) && g_str_has_prefix(name + length, ", ")) {
        return g_strdup(name + length + 2);
    }
    /* Of "gemm:qkv:197x192x576", the shape's name; of "gemm:64x64x64", the shape. */
    const size_t family = strcspn(run->workload, ":") + 1;
    if (family > length || strncmp(name, run->workload, family) != 0) {
        return g_strdup(name);
    }
    return g_strndup(name + family, strcspn(name + family, ":"));
}
