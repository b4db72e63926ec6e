#include "harness/timing/rounds.h"

#include <math.h>

/* Each of a record's numbers is a sum of a quartet's logarithms with these signs. */
static const struct {
    const char *name;
    bool protected;
    fl_quartet signs;
} series[] = {
    {"seconds", false, {{{1, 0}, {0, 0}}}},          {"time", false, {{{-1, 1}, {0, 0}}}},
    {"protected_seconds", true, {{{0, 0}, {1, 0}}}}, {"protected_time", true, {{{0, 0}, {-1, 1}}}},
    {"overhead", true, {{{1, -1}, {-1, 1}}}},
};

static double signed_sum(const fl_quartet *quartet, const fl_quartet *signs) {
    double sum = 0;
    for (size_t i = 0; i < 4; i++) {
        sum += signs->logarithms[i / 2][i % 2] * quartet->logarithms[i / 2][i % 2];
    }
    return sum;
}

void fl_add_round(json_t *record, const fl_quartet *quartets, size_t count, bool protected) {
    g_autofree double *values = g_new(double, count);
    for (size_t i = 0; i < G_N_ELEMENTS(series); i++) {
        if (series[i].protected && !protected) {
            continue;
        }
        for (size_t j = 0; j < count; j++) {
            values[j] = signed_sum(&quartets[j], &series[i].signs);
        }
        json_object_update_missing_new(record, json_pack("{s:[]}", series[i].name));
        json_array_append_new(json_object_get(record, series[i].name),
                              json_real(exp(fl_median(values, count, 0.5).value)));
    }
}

fl_estimate fl_rounds_typical(const json_t *record, const char *name, double confidence) {
    const json_t *rounds = json_object_get(record, name);
    const size_t count = json_array_size(rounds);
    if (count < 2) {
        return (fl_estimate){NAN, 0, INFINITY};
    }
    g_autofree double *values = g_new(double, count);
    for (size_t i = 0; i < count; i++) {
        values[i] = log(json_number_value(json_array_get(rounds, i)));
    }
    fl_median(values, count, 0.5); /* sorts them */
    const size_t cut = count / 5;
    const double kept = (double)(count - 2 * cut);
    double mean = 0;
    double winsorised_mean = 0;
    for (size_t i = 0; i < count; i++) {
        values[i] = values[CLAMP(i, cut, count - 1 - cut)];
        mean += i >= cut && i < count - cut ? values[i] / kept : 0;
        winsorised_mean += values[i] / (double)count;
    }
    double squares = 0;
    for (size_t i = 0; i < count; i++) {
        squares += (values[i] - winsorised_mean) * (values[i] - winsorised_mean);
    }
    const double radius = fl_student_tail_quantile((1 - confidence) / 2, kept - 1) *
                          sqrt(squares / (kept * (kept - 1)));
    return (fl_estimate){exp(mean), exp(mean - radius), exp(mean + radius)};
}

fl_estimate fl_rounds_change(const json_t *record, const char *name, double confidence) {
    const fl_estimate ratio = fl_rounds_typical(record, name, confidence);
    return (fl_estimate){ratio.value - 1, ratio.low - 1, ratio.high - 1};
}
