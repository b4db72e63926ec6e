/* Nested cross-validation. Each of ten outer folds is predicted by regressors that were voted on,
 * screened, tuned and fitted without it. The predictor comes from the same steps on all programs,
 * and its intervals from the outer folds' errors. */
#include "predictor/learning/regressors.h"
#include "predictor/learning/syllabus.h"
#include "predictor/learning/tasks.h"

#include <string.h>

enum {
    FOLDS = 10,
    INNER_FOLDS = 3,
    COURSE_COUNT = FL_TRAINED_METHODS + FL_ABLATION_STAGES,
};

#define NO_FOLD SIZE_MAX
#define ABLATED_REGRESSOR "gradient-boosting"

typedef struct {
    const char *features; /* a regular expression */
    bool whitens;
    bool bags;
    bool searches;
} stage;

static const stage stages[FL_ABLATION_STAGES] = {
    {"^unweighted\\.[^.]*$", false, false, false},
    {"^unweighted\\.", false, false, false},
    {"^paris\\.", false, false, false},
    {"^paris\\.", true, false, false},
    {"^paris\\.", true, true, false},
    {"^paris\\.", true, true, true},
};

/* One way to learn both rates: a method of the predictor, or a stage of the ablation. */
typedef struct {
    fl_method *method;    /* NULL if there is no such course; owned only by a stage */
    const stage *ablated; /* or NULL */
    fl_lesson lessons[FL_LEARNED_COUNT];
    GArray *candidates[FL_LEARNED_COUNT];
    double *held_out; /* for each program, each learned rate */
} course;

typedef struct {
    const fl_study_request *request;
    GStrv regressors;
    size_t *folds; /* each program's */
    size_t fold_count;
    course courses[COURSE_COUNT];
} plan;

static void plan_clear(plan *self) {
    for (course *each = self->courses; each < self->courses + COURSE_COUNT; each++) {
        for (size_t i = 0; i < FL_LEARNED_COUNT; i++) {
            fl_lesson_clear(&each->lessons[i]);
            g_clear_pointer(&each->candidates[i], g_array_unref);
        }
        fl_method_free(each->ablated ? each->method : NULL);
        g_free(each->held_out);
    }
    g_strfreev(self->regressors);
    g_free(self->folds);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(plan, plan_clear)

typedef struct {
    fl_task_cost cost;
    const plan *plan;
    const course *course;
    size_t learned;
    size_t fold; /* to predict; NO_FOLD for the final choice */
} task;

/* The grid is searched before bagging, which would make it five times as slow. */
static bool fit_stage(const stage *ablated, const fl_lesson *lesson, fl_regression *regression,
                      fl_error *error) {
    fl_recipe recipe = fl_default_recipe(ABLATED_REGRESSOR, lesson->samples.width);
    recipe.whitens = ablated->whitens;
    if (ablated->searches && !fl_search_grid(lesson, INNER_FOLDS, &recipe, error)) {
        return false;
    }
    recipe.bags = ablated->bags ? FL_BAGS : 1;
    g_autofree fl_vote *votes = fl_vote_on(&lesson->samples);
    fl_pipeline *pipeline = fl_lesson_fit(lesson, votes, &recipe, error);
    if (pipeline) {
        g_ptr_array_add(regression->pipelines, pipeline);
        regression->corrects = true;
    }
    return pipeline != NULL;
}

static bool run_task(void *element, fl_error *error) {
    const task *self = element;
    const course *taken = self->course;
    const fl_lesson *whole = &taken->lessons[self->learned];
    fl_regression *final = &taken->method->regressions[self->learned];
    char *const *regressors = self->plan->regressors;
    if (self->fold == NO_FOLD) {
        return fl_select(whole, FOLDS, regressors, final, taken->candidates[self->learned], error);
    }
    g_auto(fl_lesson) lesson = fl_lesson_without(whole, self->plan->folds, self->fold);
    g_auto(fl_regression) regression = fl_regression_start();
    regression.estimate = final->estimate;
    if (!(taken->ablated ? fit_stage(taken->ablated, &lesson, &regression, error)
                         : fl_select(&lesson, INNER_FOLDS, regressors, &regression, NULL, error))) {
        return false;
    }
    for (size_t i = 0; i < whole->samples.count; i++) {
        if (self->plan->folds[i] == self->fold) {
            taken->held_out[i * FL_LEARNED_COUNT + self->learned] =
                fl_regression_apply(&regression, fl_samples_row(&whole->samples, i));
        }
    }
    return true;
}

/* The longest come first. */
static GArray *list_tasks(const plan *self) {
    GArray *tasks = g_array_new(false, false, sizeof(task));
    for (const course *each = self->courses; each < self->courses + COURSE_COUNT; each++) {
        for (size_t learned = 0; each->method && learned < FL_LEARNED_COUNT; learned++) {
            if (!each->ablated) {
                g_array_prepend_vals(tasks, &(task){75, self, each, learned, NO_FOLD}, 1);
            }
            for (size_t fold = 0; fold < self->fold_count; fold++) {
                g_array_append_vals(tasks,
                                    &(task){each->ablated ? 1 : 15, self, each, learned, fold}, 1);
            }
        }
    }
    return tasks;
}

static void open_course(plan *self, size_t index, fl_method *method, const stage *ablated) {
    if (!method) {
        return;
    }
    const GPtrArray *dataset = self->request->dataset;
    course *opened = &self->courses[index];
    *opened = (course){method, ablated,
                       .held_out = g_new(double, (size_t)dataset->len *FL_LEARNED_COUNT)};
    for (size_t i = 0; i < FL_LEARNED_COUNT; i++) {
        opened->lessons[i] = fl_lesson_for(dataset, method, i, self->request->seed);
        opened->candidates[i] = g_array_new(false, false, sizeof(fl_candidate));
    }
    if (!self->folds) {
        self->folds = g_new(size_t, dataset->len);
        self->fold_count = fl_lesson_folds(&opened->lessons[0], FOLDS, self->folds);
    }
}

/* In the order of the table, whatever that of the request. */
static bool choose_regressors(plan *self, fl_error *error) {
    const char *const *wanted = (const char *const *)self->request->regressors;
    g_autoptr(GStrvBuilder) chosen = g_strv_builder_new();
    g_autoptr(GString) all = g_string_new(NULL);
    for (size_t i = 0; i < FL_REGRESSOR_COUNT; i++) {
        g_string_append_printf(all, "%s%s", i ? ", " : "", fl_regressors[i].name);
        if (!wanted || g_strv_contains(wanted, fl_regressors[i].name)) {
            g_strv_builder_add(chosen, fl_regressors[i].name);
        }
    }
    self->regressors = g_strv_builder_end(chosen);
    for (; wanted && *wanted; wanted++) {
        if (!fl_find_regressor(*wanted)) {
            return fl_fail(error, FL_BAD_INPUT, "there is no regressor '%s'; choose from %s",
                           *wanted, all->str);
        }
    }
    return true;
}

static bool check_size(const GPtrArray *dataset, fl_error *error) {
    g_autofree size_t *numbers = fl_number_families(dataset);
    size_t families = 0;
    for (guint i = 0; i < dataset->len; i++) {
        families += numbers[i] == i;
    }
    if (dataset->len < FL_FEWEST_PROGRAMS || families < FL_FEWEST_FAMILIES) {
        return fl_fail(error, FL_BAD_INPUT,
                       "training needs %d programs in %d families, and has %u in %zu; name "
                       "`built-in` too, to add them to the embedded predictor's own",
                       FL_FEWEST_PROGRAMS, FL_FEWEST_FAMILIES, dataset->len, families);
    }
    g_autoptr(GPtrArray) names = fl_dataset_features(dataset, true);
    return names->len <= FL_MAX_FEATURES ||
           fl_fail(error, FL_BAD_INPUT, "there are %u features, and the limit is %d", names->len,
                   FL_MAX_FEATURES);
}

static bool make_plan(plan *self, fl_predictor *predictor, fl_error *error) {
    const fl_study_request *request = self->request;
    if (!choose_regressors(self, error) || !check_size(request->dataset, error)) {
        return false;
    }
    for (fl_method_kind kind = request->paris_only; kind < (int)FL_TRAINED_METHODS; kind++) {
        predictor->methods[kind] = fl_method_for(request->dataset, kind);
        open_course(self, kind, predictor->methods[kind], NULL);
    }
    if (!self->folds) {
        return fl_fail(error, FL_BAD_INPUT, "the programs have no %sfeature in common",
                       request->paris_only ? "PARIS " : "");
    }
    const bool ablates = g_strv_contains((const char *const *)self->regressors, ABLATED_REGRESSOR);
    for (size_t i = 0; ablates && i < FL_ABLATION_STAGES; i++) {
        open_course(self, FL_TRAINED_METHODS + i,
                    fl_method_reading(request->dataset, stages[i].features), &stages[i]);
    }
    return true;
}

static fl_rates *rates_of(const course *taken) {
    const size_t count = taken->lessons[0].samples.count;
    fl_rates *rates = taken->method ? g_new(fl_rates, count) : NULL;
    for (size_t i = 0; rates && i < count; i++) {
        rates[i] = fl_rates_from(taken->held_out + i * FL_LEARNED_COUNT);
    }
    return rates;
}

static void conclude_method(fl_study *study, const course *taken, fl_method_kind kind) {
    const fl_samples *samples = &taken->lessons[0].samples;
    g_autofree size_t *families = fl_number_families(study->dataset);
    g_array_append_vals(taken->method->territory.rows, samples->inputs,
                        (guint)(samples->count * samples->width));
    fl_territory_survey(&taken->method->territory, samples->width, families);
    study->held_out[kind] = rates_of(taken);
    for (size_t i = 0; i < FL_LEARNED_COUNT; i++) {
        study->candidates[kind][i] = g_array_ref(taken->candidates[i]);
        study->votes[kind][i] = fl_vote_on(&taken->lessons[i].samples);
    }
}

/* The mean rate outside one fold: of the programs of the same origin, if there are enough. */
static double guess(const plan *self, size_t learned, size_t fold, bool outside) {
    fl_moments alike = {0};
    fl_moments all = {0};
    for (guint i = 0; i < self->request->dataset->len; i++) {
        const fl_record *record = self->request->dataset->pdata[i];
        if (self->folds[i] != fold) {
            const double rate = fl_record_rate(record, fl_learned_outcome(learned));
            fl_moments_add(&all, rate);
            if (fl_record_is_outside(record) == outside) {
                fl_moments_add(&alike, rate);
            }
        }
    }
    return fl_moments_mean(alike.count >= FL_ENOUGH_OUTSIDE ? alike : all);
}

static void add_constant_guess(const plan *self, fl_study *study) {
    fl_method *method = study->predictor->methods[FL_CONSTANT_GUESS] = fl_method_new();
    fl_rates *rates = study->held_out[FL_CONSTANT_GUESS] = g_new(fl_rates, study->dataset->len);
    for (size_t i = 0; i < FL_LEARNED_COUNT; i++) {
        method->regressions[i].offset = guess(self, i, NO_FOLD, true);
    }
    for (guint i = 0; i < study->dataset->len; i++) {
        const bool outside = fl_record_is_outside(study->dataset->pdata[i]);
        rates[i] = fl_rates_from((double[]){guess(self, 0, self->folds[i], outside),
                                            guess(self, 1, self->folds[i], outside)});
    }
}

static bool add_causal_estimate(fl_study *study, fl_error *error) {
    fl_method *method = fl_method_for(study->dataset, FL_CAUSAL_ESTIMATE);
    fl_rates *rates = method ? g_new(fl_rates, study->dataset->len) : NULL;
    study->predictor->methods[FL_CAUSAL_ESTIMATE] = method;
    study->held_out[FL_CAUSAL_ESTIMATE] = rates;
    for (guint i = 0; method && i < study->dataset->len; i++) {
        const fl_record *record = study->dataset->pdata[i];
        fl_prediction prediction;
        if (!fl_method_predict(method, record->features, &prediction, error)) {
            return false;
        }
        rates[i] = prediction.rates;
    }
    return true;
}

static void calibrate(fl_study *study) {
    fl_predictor *predictor = study->predictor;
    size_t outside = 0;
    for (guint i = 0; i < study->dataset->len; i++) {
        outside += fl_record_is_outside(study->dataset->pdata[i]);
    }
    predictor->calibrated_outside = outside >= FL_ENOUGH_OUTSIDE;
    for (fl_method_kind kind = 0; kind < FL_METHOD_COUNT; kind++) {
        for (fl_outcome outcome = 0; predictor->methods[kind] && outcome < FL_OUTCOME_COUNT;
             outcome++) {
            GArray **calibration = &predictor->methods[kind]->calibrations[outcome];
            g_array_unref(*calibration);
            *calibration = fl_study_calibration(study, kind, outcome, NULL);
        }
    }
}

fl_study *fl_conduct_study(const fl_study_request *request, fl_error *error) {
    g_autoptr(fl_study) study = g_new0(fl_study, 1);
    study->dataset = request->dataset;
    study->predictor = g_new(fl_predictor, 1);
    *study->predictor = (fl_predictor){.data_hash = fl_dataset_hash(request->dataset),
                                       .seed = request->seed,
                                       .programs = request->dataset->len};
    g_auto(plan) self = {.request = request};
    if (!make_plan(&self, study->predictor, error)) {
        return NULL;
    }
    fl_silence_libsvm();
    g_autoptr(GArray) tasks = list_tasks(&self);
    if (!fl_run_tasks(tasks, run_task, request, error) || !add_causal_estimate(study, error)) {
        return NULL;
    }
    for (fl_method_kind kind = 0; kind < (int)FL_TRAINED_METHODS; kind++) {
        if (self.courses[kind].method) {
            conclude_method(study, &self.courses[kind], kind);
        }
    }
    for (size_t i = 0; i < FL_ABLATION_STAGES; i++) {
        study->ablation[i] = rates_of(&self.courses[FL_TRAINED_METHODS + i]);
    }
    add_constant_guess(&self, study);
    calibrate(study);
    return g_steal_pointer(&study);
}
