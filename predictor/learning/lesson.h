/* One rate to learn from some programs; their folds; and the fitting of one recipe. */
#pragma once

#include "predictor/learning/voting.h"
#include "predictor/model/pipeline.h"

typedef struct {
    double base;   /* what the regressors add to: the causal estimate, or 0 */
    size_t family; /* below the number of programs in the whole dataset */
    bool outside;  /* of the corpus */
} fl_lesson_program;

typedef struct {
    fl_samples samples; /* a target is the observed rate less the base */
    fl_lesson_program *programs;
    uint64_t seed;
} fl_lesson;

void fl_lesson_clear(fl_lesson *lesson);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fl_lesson, fl_lesson_clear)

/* Gives each program a fold, keeping families whole, and returns the number of folds: `wanted`, or
 * that of the families if it is less. Sizes are as even as that allows, and outside families are
 * spread first. Neither features nor rates have any effect. */
size_t fl_lesson_folds(const fl_lesson *lesson, size_t wanted, size_t *folds);

/* A copy without the programs of one fold. */
fl_lesson fl_lesson_without(const fl_lesson *lesson, const size_t *folds, size_t fold);

/* Scales, whitens, bags and fits as the recipe says. `votes` are those of the lesson's samples. */
fl_pipeline *fl_lesson_fit(const fl_lesson *lesson, const fl_vote *votes, const fl_recipe *recipe,
                           fl_error *error);
