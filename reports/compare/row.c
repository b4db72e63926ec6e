#include "reports/compare/row.h"

#include <math.h>

const fl_measure_rule fl_measure_rules[FL_MEASURE_COUNT] = {
    [FL_MEASURE_TIME] = {"time", .threshold = 0.05},
    [FL_MEASURE_OVERHEAD] = {"overhead", .threshold = 0.05},
    [FL_MEASURE_COVERAGE] = {"coverage", .threshold = 0.002, .higher_is_better = true},
    [FL_MEASURE_SDC] = {"sdc", .threshold = 0.1, .of_baseline = true},
    [FL_MEASURE_PROTECTED_SDC] = {"protected-sdc", .threshold = 0.1, .of_baseline = true},
    [FL_MEASURE_INTERRUPTION] = {"interruption", .threshold = 0.1, .of_baseline = true},
    [FL_MEASURE_FALSE_ALARMS] = {"false-alarms", .threshold = 0.001},
    [FL_MEASURE_PREDICTOR_ERROR] = {"predictor-error", .threshold = 0.02},
    [FL_MEASURE_PREDICTOR_TIME] = {"predictor-time", .threshold = 0.5},
    [FL_MEASURE_VERIFICATION] = {.name = "verification"},
    [FL_MEASURE_EXPERIMENT] = {.name = "experiment"},
};

const char *fl_finding_name(fl_finding finding) {
    static const char *const names[] = {"unjudged", "better", "same", "inconclusive", "worse"};
    return names[finding];
}

static void clear_row(void *cleared) {
    fl_compared *row = cleared;
    g_free(row->subject);
    g_free(row->reason);
}

GArray *fl_compared_rows_new(void) {
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(fl_compared));
    g_array_set_clear_func(rows, clear_row);
    return rows;
}

fl_compared *fl_compared_add(GArray *rows, const char *subject, fl_measure measure) {
    const fl_compared row = {g_strdup(subject),          measure,     NAN, NAN,
                             {NAN, -INFINITY, INFINITY}, .limit = NAN};
    g_array_append_val(rows, row);
    return &g_array_index(rows, fl_compared, rows->len - 1);
}

void fl_compared_settle(fl_compared *row, fl_finding finding, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_free(row->reason);
    row->reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    row->finding = finding;
}

bool fl_compared_is_large(const fl_compared *row) {
    return fabs(row->change.value) > row->limit;
}

static fl_estimate harm_of(const fl_compared *row, fl_estimate change) {
    return fl_measure_rules[row->measure].higher_is_better
               ? (fl_estimate){-change.value, -change.high, -change.low}
               : change;
}

void fl_compared_judge(fl_compared *row, fl_estimate strict) {
    const fl_estimate harm = harm_of(row, row->change);
    const fl_estimate sure = harm_of(row, strict);
    if (harm.value > row->limit && sure.low > 0) {
        row->finding = FL_WORSE;
    } else if (harm.value < -row->limit && sure.high < 0) {
        row->finding = FL_BETTER;
    } else if (harm.high <= row->limit || (row->none_worse && !(harm.value > row->limit))) {
        row->finding = FL_SAME;
    } else {
        fl_compared_settle(row, FL_INCONCLUSIVE,
                           "too few samples to rule out a change past the limit");
    }
}

static double combined(double one, double other, double correlation) {
    return sqrt(fmax(one * one + other * other - 2 * correlation * one * other, 0));
}

fl_estimate fl_difference(fl_estimate first, fl_estimate second, double correlation) {
    const double value = second.value - first.value;
    if (isnan(value)) {
        return (fl_estimate){NAN, -INFINITY, INFINITY};
    }
    return (fl_estimate){
        value, value - combined(second.value - second.low, first.high - first.value, correlation),
        value + combined(second.high - second.value, first.value - first.low, correlation)};
}
