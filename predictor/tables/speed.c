#include "predictor/tables/tables.h"

#include <math.h>

static const double campaign_trials = 3000;

typedef struct {
    double seconds; /* on one core; NaN if unknown */
    bool measured;
} cost;

static json_t *basis_of(cost spent) {
    return isnan(spent.seconds) ? json_null()
                                : json_string(spent.measured ? "measured" : "extrapolated");
}

static cost naive_cost(const double *numbers) {
    const bool ran = !isnan(numbers[FL_NAIVE_TRIAL_SECONDS]);
    return (cost){campaign_trials * numbers[ran ? FL_NAIVE_TRIAL_SECONDS : FL_NATIVE_SECONDS],
                  ran && numbers[FL_NAIVE_TRIALS] >= campaign_trials};
}

static cost exhaustive_cost(const double *numbers) {
    return isnan(numbers[FL_EXHAUSTIVE_SECONDS])
               ? (cost){numbers[FL_OPERAND_BITS] * numbers[FL_TRIAL_SECONDS], false}
               : (cost){numbers[FL_EXHAUSTIVE_SECONDS], true};
}

static void add_set(json_t *facts, json_t *table, const fl_scored_set *set) {
    fl_moments log_speedups = {0};
    fl_moments log_runs = {0};
    for (guint i = 0; i < set->programs->len; i++) {
        const fl_record *record = g_array_index(set->programs, fl_scored, i).record;
        const double *numbers = record->numbers;
        const double seconds = numbers[FL_PREDICT_SECONDS];
        const double runs = seconds / numbers[FL_NATIVE_SECONDS];
        const double traced_runs = numbers[FL_TRACE_SECONDS] / numbers[FL_NATIVE_SECONDS];
        const cost naive = naive_cost(numbers);
        const cost fast = {campaign_trials * numbers[FL_TRIAL_SECONDS],
                           numbers[FL_FAST_TRIALS] >= campaign_trials};
        const cost exhaustive = exhaustive_cost(numbers);
        fl_moments_add(&log_speedups, log(naive.seconds / seconds));
        fl_moments_add(&log_runs, log(runs));
        fl_stored_table_add(
            table, "[ssooooooooooooo]", set->name, record->texts[FL_NAME], fl_number_json(seconds),
            fl_number_json(numbers[FL_TRACE_SECONDS]), fl_number_json(runs),
            fl_number_json(traced_runs), fl_number_json(naive.seconds), basis_of(naive),
            fl_number_json(fast.seconds), basis_of(fast), fl_number_json(exhaustive.seconds),
            basis_of(exhaustive), fl_number_json(naive.seconds / seconds),
            fl_number_json(fast.seconds / seconds), fl_number_json(exhaustive.seconds / seconds));
    }
    json_object_set_new(json_object_get(facts, "speedup"), set->name,
                        fl_number_json(exp(fl_moments_mean(log_speedups))));
    json_object_set_new(json_object_get(facts, "native_runs"), set->name,
                        fl_number_json(exp(fl_moments_mean(log_runs))));
}

void fl_add_speed_table(json_t *facts, const GArray *sets) {
    json_t *table = fl_stored_table_new(
        facts, "speed", "Prediction beside 3,000 trials and exhaustive injection",
        "set program predict_seconds trace_seconds native_runs traced_native_runs "
        "naive_seconds naive_basis "
        "fast_seconds fast_basis exhaustive_seconds exhaustive_basis naive_speedup fast_speedup "
        "exhaustive_speedup");
    fl_stored_table_note(table, "Speed-ups set the whole prediction against the trials alone, on "
                                "one core. native_runs is the whole prediction over a native run; "
                                "traced_native_runs is its traced run alone over one.");
    fl_stored_table_note(table, "Extrapolated times come from a smaller campaign's trials or, for "
                                "naive ones where none ran, from the native run.");
    fl_stored_table_note(table, "Native and traced runs are timed by the CPU, and the rest by the "
                                "clock, so measure on an idle machine.");
    json_object_set_new(facts, "speedup", json_object());
    json_object_set_new(facts, "native_runs", json_object());
    const bool has_held_out =
        sets->len > 0 && g_array_index(sets, fl_scored_set, sets->len - 1).kind == FL_HELD_OUT;
    for (guint i = 0; i < sets->len; i++) {
        const fl_scored_set *set = &g_array_index(sets, fl_scored_set, i);
        if (set->kind == (has_held_out ? FL_HELD_OUT : FL_CROSS_VALIDATED)) {
            add_set(facts, table, set);
        }
    }
}
