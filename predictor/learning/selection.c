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

/* The loss is the mean absolute error, in which outside programs count for half if enough. */
static void judge(const fl_lesson *lesson, attempt *tried) {
    fl_moments by_origin[2] = {{0}};
    for (size_t i = 0; i < lesson->samples.count; i++) {
        const fl_lesson_program *program = &lesson->programs[i];
        const double observed = program->base + lesson->samples.targets[i];
        const double miss = fmin(fmax(program->base + tried->corrections[i], 0), 1) - observed;
        fl_score_add(&tried->candidate.score, miss, observed);
        fl_moments_add(&by_origin[program->outside], fabs(miss));
    }
    const bool halves = by_origin[true].count >= FL_ENOUGH_OUTSIDE &&
                        by_origin[true].count < by_origin[false].count;
    tried->loss = halves ? (fl_moments_mean(by_origin[0]) + fl_moments_mean(by_origin[1])) / 2
                         : fl_moments_mean(tried->candidate.score.error);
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

static bool beats_no_correction(const fl_lesson *lesson, const GArray *finalists) {
    const size_t count = lesson->samples.count;
    g_auto(attempt) none = {.corrections = g_new0(double, count)};
    g_auto(attempt) together = {.corrections = g_new0(double, count)};
    for (guint i = 0; i < finalists->len; i++) {
        fl_add_scaled(together.corrections, 1.0 / finalists->len,
                      g_array_index(finalists, attempt, i).corrections, count);
    }
    judge(lesson, &none);
    judge(lesson, &together);
    return together.loss < least_gain * none.loss;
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
