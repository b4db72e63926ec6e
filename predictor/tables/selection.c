#include "predictor/tables/tables.h"

#include <math.h>

/* One rate of one trained method. */
typedef struct {
    const fl_study *study;
    fl_method_kind kind;
    size_t learned;
} choice;

static const char *rate_name(choice made) {
    return fl_outcome_name(fl_learned_outcome(made.learned));
}

static fl_score test_alone(choice made, const fl_pipeline *pipeline, const fl_scored_set *test) {
    const fl_method *method = made.study->predictor->methods[made.kind];
    fl_score score = {0};
    for (guint i = 0; test && i < test->programs->len; i++) {
        const fl_record *record = g_array_index(test->programs, fl_scored, i).record;
        const double observed = fl_record_rate(record, fl_learned_outcome(made.learned));
        double features[FL_MAX_FEATURES];
        fl_error none; /* since the program has been scored */
        fl_method_gather(method, record->features, features, &none);
        const double rate = fl_regression_base(&method->regressions[made.learned], features) +
                            fl_pipeline_apply(pipeline, features);
        fl_score_add(&score, CLAMP(rate, 0, 1) - observed, observed);
    }
    return score;
}

static json_t *mean_json(fl_moments moments) {
    return fl_number_json(fl_moments_mean(moments));
}

static void add_candidates(json_t *screening, json_t *regressors, choice made,
                           const fl_scored_set *test) {
    const GArray *candidates = made.study->candidates[made.kind][made.learned];
    const fl_regression *regression =
        &made.study->predictor->methods[made.kind]->regressions[made.learned];
    for (guint i = 0, tuned = 0; i < candidates->len; i++) {
        const fl_candidate *candidate = &g_array_index(candidates, fl_candidate, i);
        const fl_score *score = &candidate->score;
        if (!candidate->tuned) {
            fl_stored_table_add(screening, "[sssoo]", fl_method_title(made.kind), rate_name(made),
                                candidate->recipe.regressor, mean_json(score->error),
                                mean_json(score->accuracy));
            continue;
        }
        const fl_pipeline *pipeline = regression->pipelines->pdata[tuned++];
        const fl_score tested = test_alone(made, pipeline, test);
        fl_stored_table_add(
            regressors, "[sssibbsboooooo]", fl_method_title(made.kind), rate_name(made),
            candidate->recipe.regressor, (int)pipeline->scalings->len, candidate->recipe.whitens,
            candidate->recipe.bags > 1, candidate->setting, regression->corrects,
            mean_json(score->error), mean_json(score->accuracy),
            fl_number_json(fl_moments_variance(score->accuracy)), mean_json(tested.error),
            mean_json(tested.accuracy), fl_number_json(fl_moments_variance(tested.accuracy)));
    }
}

static void add_votes(json_t *table, choice made) {
    const GPtrArray *names = made.study->predictor->methods[made.kind]->features;
    for (guint i = 0; i < names->len; i++) {
        const fl_vote *vote = &made.study->votes[made.kind][made.learned][i];
        fl_stored_table_add(table, "[sssiiii]", fl_method_title(made.kind), rate_name(made),
                            names->pdata[vote->feature], (int)vote->total,
                            (int)vote->places[FL_BY_VARIANCE], (int)vote->places[FL_BY_P_VALUE],
                            (int)vote->places[FL_BY_INFORMATION]);
    }
}

static void add_stage(json_t *table, const char *name, const GPtrArray *dataset,
                      const fl_rates *rates) {
    for (fl_outcome outcome = 0; rates && outcome < FL_OUTCOME_COUNT; outcome++) {
        fl_score score = {0};
        for (guint i = 0; i < dataset->len; i++) {
            const double observed = fl_record_rate(dataset->pdata[i], outcome);
            fl_score_add(&score, rates[i].of[outcome] - observed, observed);
        }
        fl_stored_table_add(table, "[ssoo]", name, fl_outcome_name(outcome),
                            mean_json(score.accuracy), mean_json(score.error));
    }
}

static void add_ablation(json_t *facts, const fl_study *study) {
    static const char *const names[FL_ABLATION_STAGES] = {"ten features",        "+ bigram",
                                                          "+ resilience weight", "+ whitening",
                                                          "+ bagging",           "+ grid search"};
    json_t *table = fl_stored_table_new(facts, "ablation", "What each technique adds",
                                        "stage rate accuracy% error%");
    fl_stored_table_note(table, "Gradient boosting under cross-validation; but + causal features "
                                "is the whole predictor, with its own choice of regressors.");
    for (size_t i = 0; i < FL_ABLATION_STAGES; i++) {
        add_stage(table, names[i], study->dataset, study->ablation[i]);
    }
    add_stage(table, "+ causal features", study->dataset, study->held_out[FL_ALL_FEATURES]);
}

static const fl_scored_set *first_held_out(const GArray *sets) {
    for (guint i = 0; i < sets->len; i++) {
        if (g_array_index(sets, fl_scored_set, i).kind == FL_HELD_OUT) {
            return &g_array_index(sets, fl_scored_set, i);
        }
    }
    return NULL;
}

void fl_add_selection_tables(json_t *facts, const GArray *sets, const fl_study *study) {
    json_t *screening = fl_stored_table_new(facts, "screening", "The regressors at their defaults",
                                            "method rate regressor error% accuracy%");
    json_t *regressors = fl_stored_table_new(
        facts, "regressors", "The best five regressors, tuned",
        "method rate regressor features whitened bagged setting used error% accuracy% variance "
        "test_error% test_accuracy% test_variance");
    fl_stored_table_note(regressors, "error and accuracy come from the cross-validation that tuned "
                                     "each one, so they flatter it; the accuracy table's do not. "
                                     "The test is the first held-out set.");
    json_t *votes = fl_stored_table_new(facts, "votes", "Feature voting: places, and their sum",
                                        "method rate feature score variance p_value information");
    for (fl_method_kind kind = 0; kind < (int)FL_TRAINED_METHODS; kind++) {
        for (size_t i = 0; study->predictor->methods[kind] && i < FL_LEARNED_COUNT; i++) {
            add_candidates(screening, regressors, (choice){study, kind, i}, first_held_out(sets));
            add_votes(votes, (choice){study, kind, i});
        }
    }
    add_ablation(facts, study);
}
