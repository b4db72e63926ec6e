#include "predictor/learning/selection.h"

#include "predictor/learning/regressors.h"
#include "predictor/model/dataset.h"

#include <math.h>

enum {
    MOST_FOLDS = 10
};

/* A change must lower the error by this factor to be kept: smaller gains are noise. */
static const double least_gain = 0.99;

typedef struct {
    const fl_lesson *whole;
    size_t count;
    size_t *folds; /* each program's */
    fl_lesson parts[MOST_FOLDS];
    fl_vote *votes[MOST_FOLDS];
} validation;

static validation validation_of(const fl_lesson *lesson, size_t folds) {
    validation self = {.whole = lesson, .folds = g_new(size_t, lesson->samples.count)};
    self.count = fl_lesson_folds(lesson, MIN(folds, MOST_FOLDS), self.folds);
    for (size_t i = 0; i < self.count; i++) {
        self.parts[i] = fl_lesson_without(lesson, self.folds, i);
        self.votes[i] = fl_vote_on(&self.parts[i].samples);
    }
    return self;
}

static void validation_clear(validation *self) {
    for (size_t i = 0; i < self->count; i++) {
        fl_lesson_clear(&self->parts[i]);
        g_free(self->votes[i]);
    }
    g_free(self->folds);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(validation, validation_clear)

typedef struct {
    fl_candidate candidate;
    double loss;
    double *corrections; /* for each program, from the folds without it */
} attempt;

static void attempt_clear(void *element) {
    g_clear_pointer(&((attempt *)element)->corrections, g_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(attempt, attempt_clear)

/* A program's share of a mean, by its origin. Outside programs count for half, if enough. */
static void find_weights(const fl_lesson *lesson, double weights[2]) {
    size_t outside = 0;
    for (size_t i = 0; i < lesson->samples.count; i++) {
        outside += lesson->programs[i].outside;
    }
    const size_t own = lesson->samples.count - outside;
    const bool halves = outside >= FL_ENOUGH_OUTSIDE && outside < own;
    weights[false] = 1 / (double)(halves ? 2 * own : own + outside);
    weights[true] = 1 / (double)(halves ? 2 * outside : own + outside);
}

static double observed_rate(const fl_lesson *lesson, size_t program) {
    return lesson->programs[program].base + lesson->samples.targets[program];
}

static double error_of(const fl_lesson *lesson, size_t program, double correction) {
    const double rate = fmin(fmax(lesson->programs[program].base + correction, 0), 1);
    return fabs(rate - observed_rate(lesson, program));
}

static void judge(const fl_lesson *lesson, attempt *tried) {
    double weights[2];
    find_weights(lesson, weights);
    for (size_t i = 0; i < lesson->samples.count; i++) {
        const double error = error_of(lesson, i, tried->corrections[i]);
        fl_score_add(&tried->candidate.score, error, observed_rate(lesson, i));
        tried->loss += weights[lesson->programs[i].outside] * error;
    }
}

static bool validate(const validation *self, fl_recipe recipe, attempt *tried, fl_error *error) {
    const fl_samples *samples = &self->whole->samples;
    *tried = (attempt){.candidate.recipe = recipe, .corrections = g_new0(double, samples->count)};
    for (size_t fold = 0; fold < self->count; fold++) {
        g_autoptr(fl_pipeline) pipeline =
            fl_lesson_fit(&self->parts[fold], self->votes[fold], &recipe, error);
        if (!pipeline) {
            return false;
        }
        for (size_t i = 0; i < samples->count; i++) {
            if (self->folds[i] == fold) {
                tried->corrections[i] = fl_pipeline_apply(pipeline, fl_samples_row(samples, i));
            }
        }
    }
    judge(self->whole, tried);
    return true;
}

static bool challenge(const validation *self, attempt *best, fl_recipe recipe, fl_error *error) {
    g_auto(attempt) tried = {0};
    if (!validate(self, recipe, &tried, error)) {
        return false;
    }
    if (tried.loss < least_gain * best->loss) {
        const attempt beaten = *best;
        *best = tried;
        tried = beaten;
    }
    return true;
}

static bool try_grid(const validation *self, attempt *best, fl_error *error) {
    fl_recipe recipe = best->candidate.recipe;
    const fl_regressor *regressor = fl_find_regressor(recipe.regressor);
    bool well = true;
    for (recipe.setting = 1; well && recipe.setting < regressor->setting_count; recipe.setting++) {
        well = challenge(self, best, recipe, error);
    }
    return well;
}

static bool tune(const validation *self, attempt *best, fl_error *error) {
    static const uint32_t sizes[] = {30, 20, 12, 7, 4, 2};
    fl_recipe recipe = best->candidate.recipe;
    bool well = true;
    for (size_t i = 0; well && i < G_N_ELEMENTS(sizes); i++) {
        recipe.features = sizes[i];
        well = sizes[i] >= self->whole->samples.width || challenge(self, best, recipe, error);
    }
    recipe = best->candidate.recipe;
    recipe.whitens = true;
    well = well && challenge(self, best, recipe, error);
    recipe = best->candidate.recipe;
    recipe.bags = FL_BAGS;
    well = well &&
           (fl_find_regressor(recipe.regressor)->is_bagged || challenge(self, best, recipe, error));
    well = well && try_grid(self, best, error);
    best->candidate.tuned = true;
    return well;
}

fl_recipe fl_default_recipe(const char *regressor, size_t features) {
    fl_recipe recipe = {.features = (uint32_t)features, .bags = 1};
    g_strlcpy(recipe.regressor, regressor, sizeof recipe.regressor);
    return recipe;
}

bool fl_search_grid(const fl_lesson *lesson, size_t folds, fl_recipe *recipe, fl_error *error) {
    g_auto(validation) self = validation_of(lesson, folds);
    g_auto(attempt) best = {0};
    const bool well = validate(&self, *recipe, &best, error) && try_grid(&self, &best, error);
    *recipe = best.candidate.recipe;
    return well;
}

static int compare_attempts(const void *left, const void *right) {
    return fl_compare_doubles(&((const attempt *)left)->loss, &((const attempt *)right)->loss);
}

static void rank(GArray *attempts, GArray *candidates) {
    g_array_sort(attempts, compare_attempts); /* which is stable */
    for (guint i = 0; candidates && i < attempts->len; i++) {
        fl_candidate candidate = g_array_index(attempts, attempt, i).candidate;
        g_autofree char *setting = fl_describe_setting(
            fl_find_regressor(candidate.recipe.regressor), candidate.recipe.setting);
        g_strlcpy(candidate.setting, setting, sizeof candidate.setting);
        g_array_append_val(candidates, candidate);
    }
}

/* By two standard errors: the finalists were tuned on these folds, so some gain is only luck. */
static bool beats_no_correction(const fl_lesson *lesson, const GArray *finalists) {
    double weights[2];
    find_weights(lesson, weights);
    fl_moments gains = {0};
    for (size_t i = 0; i < lesson->samples.count; i++) {
        double correction = 0;
        for (guint j = 0; j < finalists->len; j++) {
            correction += g_array_index(finalists, attempt, j).corrections[i] / finalists->len;
        }
        const double gain = error_of(lesson, i, 0) - error_of(lesson, i, correction);
        fl_moments_add(&gains, weights[lesson->programs[i].outside] * gain);
    }
    return gains.sum > 2 * sqrt((double)gains.count * fl_moments_variance(gains));
}

static bool fit_finalists(const fl_lesson *lesson, const GArray *finalists,
                          fl_regression *regression, fl_error *error) {
    g_autofree fl_vote *votes = fl_vote_on(&lesson->samples);
    for (guint i = 0; i < finalists->len; i++) {
        const fl_recipe *recipe = &g_array_index(finalists, attempt, i).candidate.recipe;
        fl_pipeline *pipeline = fl_lesson_fit(lesson, votes, recipe, error);
        if (!pipeline) {
            return false;
        }
        g_ptr_array_add(regression->pipelines, pipeline);
    }
    regression->corrects = regression->estimate < 0 || beats_no_correction(lesson, finalists);
    return true;
}

bool fl_select(const fl_lesson *lesson, size_t folds, char *const *regressors,
               fl_regression *regression, GArray *candidates, fl_error *error) {
    g_auto(validation) self = validation_of(lesson, folds);
    g_autoptr(GArray) attempts = g_array_new(false, true, sizeof(attempt));
    g_array_set_clear_func(attempts, attempt_clear);
    g_array_set_size(attempts, g_strv_length((char **)regressors));
    for (guint i = 0; i < attempts->len; i++) {
        const fl_recipe recipe = fl_default_recipe(regressors[i], lesson->samples.width);
        if (!validate(&self, recipe, &g_array_index(attempts, attempt, i), error)) {
            return false;
        }
    }
    rank(attempts, candidates);
    g_array_set_size(attempts, MIN(attempts->len, FL_FINALISTS));
    for (guint i = 0; i < attempts->len; i++) {
        if (!tune(&self, &g_array_index(attempts, attempt, i), error)) {
            return false;
        }
    }
    rank(attempts, candidates);
    return fit_finalists(lesson, attempts, regression, error);
}
