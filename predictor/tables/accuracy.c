#include "predictor/model/calibration.h"
#include "predictor/predict.h"
#include "predictor/tables/tables.h"

#include <math.h>

#define ACCURACY_COLUMNS "set rate method programs error% accuracy% held half_width%"

enum {
    PROBE_TRIALS = 30,
    MOST_EQUAL_TRIALS = 100000,
};

/* Of one program. For injection, these are means over all the counts that it could give. */
typedef struct {
    double error;
    double held; /* 1 if the interval holds the observed rate */
    double half_width;
} showing;

static void add_showing(showing *sum, double chance, fl_estimate estimate, double observed) {
    sum->error += chance * fabs(estimate.value - observed);
    sum->held += chance * (estimate.low <= observed && observed <= estimate.high);
    sum->half_width += chance * (estimate.high - estimate.low) / 2;
}

static double binomial_chance(double events, double trials, double rate) {
    if (rate <= 0 || rate >= 1) {
        return events == rate * trials;
    }
    return exp(lgamma(trials + 1) - lgamma(events + 1) - lgamma(trials - events + 1) +
               events * log(rate) + (trials - events) * log1p(-rate));
}

/* Of `trials` injections alone; or with the prediction of `refined`, unless that is
 * FL_METHOD_COUNT. */
static showing inject(const fl_scored *program, fl_outcome outcome, size_t trials,
                      fl_method_kind refined) {
    const double observed = fl_record_rate(program->record, outcome);
    showing mean = {0};
    for (size_t events = 0; events <= trials; events++) {
        const double chance = binomial_chance((double)events, (double)trials, observed);
        if (chance < 1e-6) {
            continue;
        }
        const fl_estimate estimate =
            refined == FL_METHOD_COUNT
                ? fl_proportion((double)events, (double)trials, FL_PREDICTION_CONFIDENCE)
                : fl_refined(program->calibrations[outcome], program->rates[refined][outcome].value,
                             program->unfamiliar, (double)events, (double)trials,
                             FL_PREDICTION_CONFIDENCE);
        add_showing(&mean, chance, estimate, observed);
    }
    return mean;
}

/* The fast trials that one of the record's times would buy, rounded up; 0 if that is unknown. */
static size_t equal_trials(const fl_record *record, fl_record_number time) {
    const double trials = record->numbers[time] / record->numbers[FL_TRIAL_SECONDS];
    return isfinite(trials) ? (size_t)CLAMP(ceil(trials), 1, MOST_EQUAL_TRIALS) : 0;
}

/* What a row is about. */
typedef struct {
    const char *name;
    enum {
        PREDICTION,
        EQUAL_TIME,
        TRACE_TIME,
        PROBE
    } way;
    fl_method_kind kind; /* FL_METHOD_COUNT for none */
} contender;

typedef struct {
    json_t *table;
    const fl_scored_set *set;
    fl_outcome outcome;
    double confidence;
} row_place;

static fl_estimate add_row(const row_place *place, contender entrant) {
    fl_score score = {0};
    fl_moments held = {0};
    fl_moments half_width = {0};
    for (guint i = 0; i < place->set->programs->len; i++) {
        const fl_scored *program = &g_array_index(place->set->programs, fl_scored, i);
        const double observed = fl_record_rate(program->record, place->outcome);
        const fl_record_number time =
            entrant.way == TRACE_TIME ? FL_TRACE_SECONDS : FL_PREDICT_SECONDS;
        const size_t trials =
            entrant.way == PROBE ? PROBE_TRIALS : equal_trials(program->record, time);
        showing shown = {0};
        if (entrant.way == PREDICTION) {
            add_showing(&shown, 1, program->rates[entrant.kind][place->outcome], observed);
        } else if (trials > 0) {
            shown = inject(program, place->outcome, trials, entrant.kind);
        } else {
            continue;
        }
        fl_score_add(&score, shown.error, observed);
        fl_moments_add(&held, shown.held);
        fl_moments_add(&half_width, shown.half_width);
    }
    const fl_estimate error = fl_moments_estimate(score.error, place->confidence);
    if (held.count > 0) {
        fl_stored_table_add(place->table, "[sssIooIf]", place->set->name,
                            fl_outcome_name(place->outcome), entrant.name, (json_int_t)held.count,
                            fl_estimate_json(error),
                            fl_number_json(fl_moments_mean(score.accuracy)),
                            (json_int_t)llround(held.sum), fl_moments_mean(half_width));
    }
    return error;
}

/* Returns the best method's error. */
static fl_estimate add_accuracy_rows(const row_place *place, const fl_predictor *predictor) {
    fl_estimate best = {0};
    for (fl_method_kind kind = 0; kind < FL_METHOD_COUNT; kind++) {
        if (predictor->methods[kind]) {
            const fl_estimate error =
                add_row(place, (contender){fl_method_title(kind), PREDICTION, kind});
            best = kind == fl_predictor_best(predictor) ? error : best;
        }
    }
    add_row(place, (contender){"injection in equal time", EQUAL_TIME, FL_METHOD_COUNT});
    add_row(place, (contender){"injection in the trace's time", TRACE_TIME, FL_METHOD_COUNT});
    return best;
}

static json_t *accuracy_table(json_t *facts, const char *name, const char *title) {
    json_t *table = fl_stored_table_new(facts, name, title, ACCURACY_COLUMNS);
    fl_stored_table_note(table,
                         "error is the mean absolute error; accuracy is the paper's, the "
                         "mean of 1 - error / observed rate. held counts the programs inside "
                         "their 80% intervals, whose mean half-width follows.");
    fl_stored_table_note(
        table, "Injection's figures are expected values at each program's observed rate. It spends "
               "the time of the whole prediction, or of its traced run, on fast trials, and its "
               "own set-up is free.");
    return table;
}

static void add_program_row(json_t *table, const fl_scored_set *set, const fl_scored *program,
                            fl_method_kind kind) {
    const fl_record *record = program->record;
    const fl_estimate *predicted = program->rates[kind];
    double observed[FL_OUTCOME_COUNT];
    json_t *accuracies[FL_OUTCOME_COUNT];
    for (fl_outcome i = 0; i < FL_OUTCOME_COUNT; i++) {
        observed[i] = fl_record_rate(record, i);
        accuracies[i] =
            fl_number_json(fl_paper_accuracy(predicted[i].value - observed[i], observed[i]));
    }
    fl_stored_table_add(table, "[ssssfofofooooo]", set->name, record->texts[FL_NAME],
                        record->texts[FL_SUITE], record->texts[FL_INPUT], observed[0],
                        fl_estimate_json(predicted[0]), observed[1], fl_estimate_json(predicted[1]),
                        observed[2], fl_estimate_json(predicted[2]), accuracies[0], accuracies[1],
                        accuracies[2],
                        set->kind == FL_HELD_OUT ? json_boolean(program->unfamiliar) : json_null());
}

static void add_programs_table(json_t *facts, const GArray *sets, fl_method_kind kind) {
    json_t *table = fl_stored_table_new(
        facts, "programs", "Observed and predicted rates",
        "set program suite input success% predicted_success% sdc% predicted_sdc% interruption% "
        "predicted_interruption% success_accuracy% sdc_accuracy% interruption_accuracy% "
        "unfamiliar");
    json_object_set_new(
        table, "caption",
        json_sprintf("Predicted from %s. Intervals at 80%% confidence.", fl_method_title(kind)));
    for (guint i = sets->len; i-- > 0;) {
        const fl_scored_set *set = &g_array_index(sets, fl_scored_set, i);
        for (guint j = 0; set->kind != FL_CROSS_VALIDATED_OUTSIDE && j < set->programs->len; j++) {
            add_program_row(table, set, &g_array_index(set->programs, fl_scored, j), kind);
        }
    }
}

void fl_add_accuracy_tables(json_t *facts, const GArray *sets, const fl_predictor *predictor,
                            double confidence) {
    json_t *accuracy = accuracy_table(facts, "accuracy", "Accuracy on unseen programs");
    json_t *probe = accuracy_table(facts, "probe", "Accuracy with a probe");
    json_object_set_new(accuracy, "show", json_true());
    const fl_method_kind best = fl_predictor_best(predictor);
    json_t *errors = json_object();
    for (guint i = 0; i < sets->len; i++) {
        const fl_scored_set *set = &g_array_index(sets, fl_scored_set, i);
        fl_estimate found[FL_OUTCOME_COUNT];
        for (fl_outcome outcome = 0; outcome < FL_OUTCOME_COUNT; outcome++) {
            row_place place = {accuracy, set, outcome, confidence};
            found[outcome] = add_accuracy_rows(&place, predictor);
            place.table = probe;
            add_row(&place, (contender){"prediction and 30 injections", PROBE, best});
            add_row(&place, (contender){"30 injections", PROBE, FL_METHOD_COUNT});
        }
        json_object_set_new(errors, set->name, fl_rates_json(found));
    }
    json_object_set_new(facts, "errors", errors);
    add_programs_table(facts, sets, best);
}
