#include "predictor/learning/lesson.h"

#include "predictor/learning/regressors.h"

#include <math.h>
#include <stdlib.h>

/* Added to each eigenvalue, so that whitening does not blow up directions that are mere noise. */
static const double whitening_floor = 0.1;

void fl_lesson_clear(fl_lesson *lesson) {
    fl_samples_clear(&lesson->samples);
    g_clear_pointer(&lesson->programs, g_free);
}

typedef struct {
    size_t number;
    size_t size;
    bool outside;
    uint64_t lot;
} family;

static int compare_families(const void *left, const void *right) {
    const family *first = left;
    const family *second = right;
    if (first->outside != second->outside) {
        return first->outside ? -1 : 1;
    }
    if (first->size != second->size) {
        return first->size > second->size ? -1 : 1;
    }
    return (first->lot > second->lot) - (first->lot < second->lot);
}

static GArray *families_of(const fl_lesson *lesson) {
    GArray *families = g_array_new(false, false, sizeof(family));
    for (size_t i = 0; i < lesson->samples.count; i++) {
        const fl_lesson_program *program = &lesson->programs[i];
        guint at = 0;
        while (at < families->len &&
               g_array_index(families, family, at).number != program->family) {
            at++;
        }
        if (at == families->len) {
            fl_random random = fl_random_stream(lesson->seed, "folds", program->family);
            const family found = {program->family, 0, program->outside, fl_random_bits(&random)};
            g_array_append_val(families, found);
        }
        g_array_index(families, family, at).size++;
    }
    g_array_sort(families, compare_families);
    return families;
}

size_t fl_lesson_folds(const fl_lesson *lesson, size_t wanted, size_t *folds) {
    g_autoptr(GArray) families = families_of(lesson);
    g_autofree size_t *sizes = g_new0(size_t, wanted);
    for (guint i = 0; i < families->len; i++) {
        const family *placed = &g_array_index(families, family, i);
        size_t smallest = 0;
        for (size_t fold = 1; fold < wanted; fold++) {
            smallest = sizes[fold] < sizes[smallest] ? fold : smallest;
        }
        sizes[smallest] += placed->size;
        for (size_t j = 0; j < lesson->samples.count; j++) {
            if (lesson->programs[j].family == placed->number) {
                folds[j] = smallest;
            }
        }
    }
    return MIN(wanted, families->len);
}

fl_lesson fl_lesson_without(const fl_lesson *lesson, const size_t *folds, size_t fold) {
    g_autofree size_t *rows = g_new(size_t, lesson->samples.count);
    fl_lesson_program *programs = g_new(fl_lesson_program, lesson->samples.count);
    size_t count = 0;
    for (size_t i = 0; i < lesson->samples.count; i++) {
        if (folds[i] != fold) {
            programs[count] = lesson->programs[i];
            rows[count++] = i;
        }
    }
    return (fl_lesson){fl_samples_pick(&lesson->samples, rows, count), programs, lesson->seed};
}

static void find_scalings(fl_pipeline *pipeline, const fl_samples *samples, const fl_vote *votes) {
    const size_t most = MIN(pipeline->recipe.features, samples->width);
    for (size_t i = 0; i < most && (i == 0 || votes[i].varies); i++) {
        const double *values = samples->inputs + votes[i].feature;
        const double variance = fl_variance_of(values, samples->count, samples->width);
        fl_scaling scaling = {votes[i].feature, values[0], values[0],
                              fl_mean_of(values, samples->count, samples->width),
                              variance > 0 ? 1 / sqrt(variance) : 0};
        for (size_t row = 1; row < samples->count; row++) {
            scaling.low = fmin(scaling.low, values[row * samples->width]);
            scaling.high = fmax(scaling.high, values[row * samples->width]);
        }
        g_array_append_val(pipeline->scalings, scaling);
    }
    pipeline->mean = fl_mean_of(samples->targets, samples->count, 1);
    pipeline->deviation = sqrt(fl_variance_of(samples->targets, samples->count, 1));
}

static void transform(const fl_pipeline *pipeline, const fl_samples *from, const fl_samples *to) {
    for (size_t i = 0; i < from->count; i++) {
        fl_pipeline_inputs(pipeline, fl_samples_row(from, i), fl_samples_row(to, i));
        to->targets[i] =
            pipeline->deviation > 0 ? (from->targets[i] - pipeline->mean) / pipeline->deviation : 0;
    }
}

/* Zero-phase whitening, which leaves each input as close to its feature as whitening can. */
static bool find_whitening(fl_pipeline *pipeline, const fl_samples *scaled, fl_error *error) {
    const size_t width = scaled->width;
    g_auto(fl_normal_equations) equations = fl_normal_equations_of(scaled, NULL);
    g_autofree double *eigenvalues = g_new(double, width);
    if (!fl_decompose_symmetric(equations.matrix, eigenvalues, width, error)) {
        return false;
    }
    g_array_set_size(pipeline->whitening, (guint)(width * width));
    for (size_t i = 0; i < width; i++) {
        const double *direction = equations.matrix + i * width;
        const double gain = 1 / sqrt(eigenvalues[i] / (double)scaled->count + whitening_floor);
        for (size_t row = 0; row < width; row++) {
            fl_add_scaled(fl_doubles(pipeline->whitening) + row * width, gain * direction[row],
                          direction, width);
        }
    }
    return true;
}

static bool fit_bag(fl_pipeline *pipeline, const fl_samples *samples, fl_random random,
                    fl_error *error) {
    const fl_recipe *recipe = &pipeline->recipe;
    const fl_regressor *regressor = fl_find_regressor(recipe->regressor);
    g_autofree size_t *rows = g_new(size_t, samples->count);
    for (size_t i = 0; i < samples->count; i++) {
        rows[i] = recipe->bags > 1 ? fl_random_below(&random, samples->count) : i;
    }
    g_auto(fl_samples) bag = fl_samples_pick(samples, rows, samples->count);
    fl_fit *fit =
        regressor->fit(&(fl_fitting){&bag, regressor->settings[recipe->setting], &random}, error);
    if (fit) {
        g_ptr_array_add(pipeline->fits, fit);
    }
    return fit != NULL;
}

fl_pipeline *fl_lesson_fit(const fl_lesson *lesson, const fl_vote *votes, const fl_recipe *recipe,
                           fl_error *error) {
    g_autoptr(fl_pipeline) pipeline = fl_pipeline_new(recipe);
    find_scalings(pipeline, &lesson->samples, votes);
    g_auto(fl_samples) inputs = fl_samples_new(lesson->samples.count, pipeline->scalings->len);
    transform(pipeline, &lesson->samples, &inputs);
    if (recipe->whitens) {
        if (!find_whitening(pipeline, &inputs, error)) {
            return NULL;
        }
        transform(pipeline, &lesson->samples, &inputs);
    }
    for (uint32_t bag = 0; bag < recipe->bags; bag++) {
        if (!fit_bag(pipeline, &inputs, fl_random_stream(lesson->seed, recipe->regressor, bag),
                     error)) {
            return NULL;
        }
    }
    return g_steal_pointer(&pipeline);
}
