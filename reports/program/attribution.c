#include "reports/program/attribution.h"

#include <math.h>
#include <string.h>

typedef enum {
    FUNCTION,
    FILE_NAME,
    LINE,
    CLASS,
    TYPE,
    BIT, /* not a declared column */
    KEY_COUNT,
} key;

static const char *const key_names[KEY_COUNT] = {"function", "file", "line",
                                                 "class",    "type", "bit"};

typedef enum {
    BY_FUNCTION,
    BY_LINE,
    BY_CLASS,
    BY_TYPE,
    BY_BIT,
    GROUPING_COUNT,
} grouping;

static const struct {
    const char *name;
    const char *title;
    size_t key_count;
    key keys[3];
} groupings[GROUPING_COUNT] = {
    {"functions", "Rates by function", 1, {FUNCTION}},
    {"lines", "Rates by source line", 3, {FILE_NAME, LINE, FUNCTION}},
    {"classes", "Rates by instruction class", 1, {CLASS}},
    {"types", "Rates by operand type", 1, {TYPE}},
    {"bits", "Rates by operand type and bit", 2, {TYPE, BIT}},
};

enum {
    SHOWN_FUNCTIONS = 12,
    SHOWN_LINES = 40,
};

/* Sums of the trials' weights. A sample's trials all weigh 1. */
typedef struct {
    int64_t keys[3];
    uint64_t trials;
    uint64_t sdcs;
    double weight;
    double identical;
    double outcomes[FL_OUTCOME_COUNT];
    double caught; /* sdc, and detected */
} group;

struct fl_attribution {
    size_t columns[BIT];
    double weight;
    GTree *groups[GROUPING_COUNT];
};

static bool find_columns(const fl_run *run, size_t columns[BIT]) {
    size_t found = 0;
    for (size_t i = 0; i < run->column_count; i++) {
        for (key each = 0; each < BIT; each++) {
            if (strcmp(run->columns[i].name, key_names[each]) == 0) {
                columns[each] = i;
                found++;
            }
        }
    }
    return found == BIT;
}

bool fl_is_program_campaign(const fl_run *run) {
    size_t unused[BIT];
    return find_columns(run, unused);
}

static int by_keys(const void *left, const void *right, G_GNUC_UNUSED void *unused) {
    const int64_t *a = ((const group *)left)->keys;
    const int64_t *b = ((const group *)right)->keys;
    const size_t i = a[0] != b[0] ? 0 : a[1] != b[1] ? 1 : 2;
    return (a[i] > b[i]) - (a[i] < b[i]);
}

static void add_trial(fl_attribution *attribution, grouping by, const fl_trial *trial) {
    group wanted = {0};
    for (size_t i = 0; i < groupings[by].key_count; i++) {
        const key each = groupings[by].keys[i];
        wanted.keys[i] =
            each == BIT ? trial->fault.bit : trial->cells[attribution->columns[each]].integer;
    }
    group *sums = g_tree_lookup(attribution->groups[by], &wanted);
    if (!sums) {
        sums = g_memdup2(&wanted, sizeof wanted);
        g_tree_insert(attribution->groups[by], sums, sums);
    }
    const fl_outcome outcome = fl_outcome_of(trial->cause);
    const double weight = trial->fault.weight;
    sums->trials++;
    sums->sdcs += outcome == FL_SDC;
    sums->weight += weight;
    sums->identical += trial->cause == FL_CAUSE_IDENTICAL ? weight : 0;
    sums->outcomes[outcome] += weight;
    sums->caught += outcome == FL_SDC && trial->detected ? weight : 0;
}

void fl_attribution_add(fl_attribution *attribution, const fl_trial *trials, size_t count) {
    for (size_t i = 0; i < count; i++) {
        attribution->weight += trials[i].fault.weight;
        for (grouping by = 0; by < GROUPING_COUNT; by++) {
            if (by != BY_BIT || trials[i].fault.bit >= 0) {
                add_trial(attribution, by, &trials[i]);
            }
        }
    }
}

fl_attribution *fl_attribution_new(const fl_run *run) {
    fl_attribution *attribution = g_new0(fl_attribution, 1);
    find_columns(run, attribution->columns);
    for (grouping by = 0; by < GROUPING_COUNT; by++) {
        attribution->groups[by] = g_tree_new_full(by_keys, NULL, g_free, NULL);
    }
    return attribution;
}

void fl_attribution_free(fl_attribution *attribution) {
    for (grouping by = 0; attribution && by < GROUPING_COUNT; by++) {
        g_tree_unref(attribution->groups[by]);
    }
    g_free(attribution);
}

/* An enumeration is exact once it is complete, and until then bounds nothing within a group. */
static fl_entry rate_entry(const fl_subject *subject, double part, double whole) {
    const fl_run *run = subject->run;
    if (!fl_run_is_exhaustive(run) || !(whole > 0)) {
        return fl_estimate_entry(fl_proportion(part, whole, subject->confidence));
    }
    const double value = fmax(part / whole, 0);
    const bool is_complete = run->trial_count == run->planned_trials;
    return fl_estimate_entry(
        (fl_estimate){value, is_complete ? value : 0, is_complete ? value : 1});
}

static void add_row(fl_table *table, const fl_subject *subject, grouping by, const group *sums) {
    for (size_t i = 0; i < groupings[by].key_count; i++) {
        const char *label =
            fl_run_label(subject->run, key_names[groupings[by].keys[i]], sums->keys[i]);
        fl_table_add(table, label ? fl_text_entry(label) : fl_integer_entry(sums->keys[i]));
    }
    fl_table_add(table, fl_real_entry(sums->weight / subject->attribution->weight));
    fl_table_add(table, fl_count_entry(sums->trials));
    fl_table_add(table, fl_count_entry(sums->sdcs));
    fl_table_add(table, rate_entry(subject, sums->outcomes[FL_SDC], sums->weight));
    fl_table_add(table, rate_entry(subject, sums->outcomes[FL_INTERRUPTION], sums->weight));
    fl_table_add(table, rate_entry(subject, sums->identical, sums->weight));
    fl_table_add(table,
                 rate_entry(subject, sums->outcomes[FL_SUCCESS] - sums->identical, sums->weight));
    if (fl_run_is_protected(subject->run)) {
        fl_table_add(table, rate_entry(subject, sums->caught, sums->outcomes[FL_SDC]));
    }
}

static gboolean collect(void *sums, G_GNUC_UNUSED void *value, void *rows) {
    g_ptr_array_add(rows, sums);
    return false;
}

static int worst_first(const void *left, const void *right) {
    const double a = (*(const group *const *)left)->outcomes[FL_SDC];
    const double b = (*(const group *const *)right)->outcomes[FL_SDC];
    return (a < b) - (a > b);
}

static fl_table *build(const fl_subject *subject, grouping by, size_t shown_rows) {
    static const fl_table_column rates[] = {
        {.name = "share", .heading = "share of faults", .unit = "%"},
        {.name = "trials"},
        {.name = "sdc", .heading = "SDCs"},
        {.name = "sdc_rate", .heading = "SDC rate", .unit = "%", .estimates = true},
        {.name = "interruption_rate", .heading = "interruption", .unit = "%", .estimates = true},
        {.name = "identical_rate", .heading = "identical", .unit = "%", .estimates = true},
        {.name = "tolerated_rate", .heading = "tolerated", .unit = "%", .estimates = true},
        {.name = "coverage", .unit = "%", .estimates = true},
    };
    fl_table *table = fl_run_table(subject, groupings[by].name, groupings[by].title);
    for (size_t i = 0; i < groupings[by].key_count; i++) {
        fl_table_add_columns(table, &(fl_table_column){.name = key_names[groupings[by].keys[i]]},
                             1);
    }
    fl_table_add_columns(table, rates, G_N_ELEMENTS(rates) - !fl_run_is_protected(subject->run));
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    g_tree_foreach(subject->attribution->groups[by], collect, rows);
    if (by != BY_BIT) {
        g_ptr_array_sort(rows, worst_first);
    }
    for (guint i = 0; i < rows->len; i++) {
        add_row(table, subject, by, rows->pdata[i]);
    }
    table->shown_rows = rows->len > shown_rows ? shown_rows : 0;
    return table;
}

fl_table *fl_functions_table(const fl_subject *subject) {
    return build(subject, BY_FUNCTION, SHOWN_FUNCTIONS);
}

fl_table *fl_lines_table(const fl_subject *subject) {
    return build(subject, BY_LINE, SHOWN_LINES);
}

fl_table *fl_classes_table(const fl_subject *subject) {
    return build(subject, BY_CLASS, 0);
}

fl_table *fl_types_table(const fl_subject *subject) {
    return build(subject, BY_TYPE, 0);
}

fl_table *fl_operand_bits_table(const fl_subject *subject) {
    return build(subject, BY_BIT, 0);
}
