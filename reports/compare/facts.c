/* What is compared from the runs' facts: false alarms, and the predictor's error and time. */
#include "base/json.h"
#include "harness/store/differences.h"
#include "reports/compare/measures.h"

#include <math.h>

static const json_t *rows_of(const fl_run *run, const char *table) {
    return json_object_get(json_object_get(json_object_get(run->facts, "tables"), table), "rows");
}

/* The fault-free runs among which "false_alarms" is counted: a model's crops or images, or a set's
 * products. */
static double fault_free_runs(const fl_run *run) {
    const json_t *units = rows_of(run, "false-alarms");
    const json_t *finest = json_array_get(units, json_array_size(units) - 1);
    return finest ? json_number_value(json_array_get(finest, 1))
                  : (double)json_array_size(rows_of(run, "verification"));
}

static fl_estimate alarm_rate(const fl_run *run, double confidence) {
    const json_t *alarms = json_object_get(run->facts, "false_alarms");
    return fl_proportion(json_number_value(alarms), alarms ? fault_free_runs(run) : 0, confidence);
}

void fl_measure_false_alarms(fl_measuring *work, const fl_match *match) {
    fl_estimate before = alarm_rate(match->before, work->confidence);
    const fl_estimate after = alarm_rate(match->after, work->confidence);
    if (isnan(before.value) && isnan(after.value)) {
        return;
    }
    fl_compared *row = fl_compared_add(work->rows, match->name, FL_MEASURE_FALSE_ALARMS);
    row->paired = fault_free_runs(match->before) == fault_free_runs(match->after) &&
                  fl_same_member(match->before->provenance, match->after->provenance, "inputs") &&
                  fl_same_member(match->before->options, match->after->options, "seed");
    /* A baseline with no alarm on these inputs is taken at the rate that it was set for. A few
     * inputs could otherwise never show an alarm to be more than chance. */
    const json_t *promised = json_object_get(match->before->options, "false-alarm-rate");
    if (row->paired && before.value == 0 && promised) {
        before.high = fmin(before.high, json_number_value(promised));
    }
    row->before = before.value;
    row->after = after.value;
    row->change = fl_difference(before, after, 0);
    row->none_worse = after.value == 0 || (row->paired && after.value <= before.value);
    fl_compared_settle(row, FL_UNJUDGED, "%.0f of %.0f fault-free runs",
                       after.value * fault_free_runs(match->after), fault_free_runs(match->after));
}

static double member_value(const json_t *object, const char *name) {
    const json_t *member = json_object_get(object, name);
    const json_t *number = json_object_get(member, "value") ?: member;
    return json_is_number(number) ? json_number_value(number) : NAN;
}

/* The programs are the same on both sides, so the error is uncertain only as far as the campaigns
 * that it is measured against drew different faults. */
static void measure_errors(fl_measuring *work, const fl_match *match, const char *set) {
    static const char *const rates[] = {"success", "sdc", "interruption"};
    const double radius = fl_normal_tail_quantile((1 - work->confidence) / 2) *
                          sqrt(work->observed_variance) / (double)MAX(work->observed_programs, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(rates); i++) {
        g_autofree char *subject = g_strdup_printf("%s: %s, %s", match->name, set, rates[i]);
        fl_compared *row = fl_compared_add(work->rows, subject, FL_MEASURE_PREDICTOR_ERROR);
        row->before = member_value(
            json_object_get(json_object_get(match->before->facts, "errors"), set), rates[i]);
        row->after = member_value(
            json_object_get(json_object_get(match->after->facts, "errors"), set), rates[i]);
        const double change = row->after - row->before;
        row->change = (fl_estimate){change, change - radius, change + radius};
        row->paired = radius == 0;
        if (isnan(change)) {
            fl_compared_settle(row, FL_INCONCLUSIVE, "only one of the runs has this score");
        }
    }
}

void fl_measure_predictor_error(fl_measuring *work, const fl_match *match) {
    json_auto_t *sets = fl_json_union(json_object_get(match->before->facts, "errors"),
                                      json_object_get(match->after->facts, "errors"));
    const char *set = NULL;
    json_t *unused = NULL;
    json_object_foreach(sets, set, unused) {
        measure_errors(work, match, set);
    }
    if (json_object_size(sets) == 0) {
        fl_compared_settle(fl_compared_add(work->rows, match->name, FL_MEASURE_PREDICTOR_ERROR),
                           FL_INCONCLUSIVE, "neither run scored the predictor");
    }
}

static double change_in(const fl_match *match, const char *fact) {
    return match->before && match->after ? log(member_value(match->after->facts, fact) /
                                               member_value(match->before->facts, fact))
                                         : NAN;
}

/* A trace's time is counted in native runs, which the program's campaign times in the same suite.
 * Both are processor time, and a machine's drift divides out. */
void fl_gather_prediction(fl_measuring *work, const fl_match *match) {
    fl_run campaign = *match->after;
    campaign.command = FL_COMMAND_INJECT;
    double native = change_in(match, "native_seconds");
    for (guint i = 0; isnan(native) && i < work->matches->len; i++) {
        const fl_match *other = &g_array_index(work->matches, fl_match, i);
        if (other->after && fl_same_workload(other->after, &campaign) &&
            fl_same_member(other->after->options, campaign.options, "set")) {
            native = change_in(other, "native_seconds");
        }
    }
    const double change = change_in(match, "trace_seconds") - (fl_is_one_run(match) ? 0 : native);
    g_array_append_val(work->predictor_times, change);
}

void fl_measure_predictor_time(fl_measuring *work) {
    const GArray *changes = work->predictor_times;
    const double count = changes->len;
    if (changes->len == 0) {
        return;
    }
    double mean = 0;
    for (guint i = 0; i < changes->len; i++) {
        mean += g_array_index(changes, double, i) / count;
    }
    double squares = 0;
    for (guint i = 0; i < changes->len; i++) {
        squares += pow(g_array_index(changes, double, i) - mean, 2);
    }
    fl_compared *row = fl_compared_add(work->rows, "predict", FL_MEASURE_PREDICTOR_TIME);
    row->change.value = expm1(mean);
    row->none_worse = mean == 0 && squares == 0; /* the same runs */
    if (!isfinite(mean) || (changes->len < 3 && !row->none_worse)) {
        fl_compared_settle(
            row, FL_INCONCLUSIVE,
            "it takes three programs or more, each with a campaign of instruction faults");
    } else if (changes->len >= 3) {
        const double radius = fl_student_tail_quantile((1 - work->confidence) / 2, count - 1) *
                              sqrt(squares / (count * (count - 1)));
        row->change = (fl_estimate){expm1(mean), expm1(mean - radius), expm1(mean + radius)};
        fl_compared_settle(row, FL_UNJUDGED, "in native runs, over %u programs", changes->len);
    }
}
