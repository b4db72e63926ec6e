/* Fitted regressors as plain numbers. The eighteen regressors end in one of five forms, so applying
 * one needs none of the libraries that fitted it. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Each form's numbers; x stands for one number an input. The values are stored. */
typedef enum {
    FL_FORM_LINEAR,     /* intercept, x */
    FL_FORM_KERNEL,     /* intercept, gamma; then weight, x for each centre of exp(-gamma d^2) */
    FL_FORM_NEIGHBOURS, /* k; then target, x for each sample */
    FL_FORM_NETWORK,    /* intercept; then weight, bias, x for each rectified unit */

    /* Intercept; then for each tree, its length and its nodes. A leaf is FL_LEAF, value. A split is
     * input, threshold, the length of its lower branch; then both branches. */
    FL_FORM_TREES,
    FL_FORM_COUNT
} fl_form;

enum {
    FL_LEAF = -1
};

typedef struct {
    fl_form form;
    GArray *numbers; /* of double */
} fl_fit;

/* `first` is the first of its numbers. */
fl_fit *fl_fit_new(fl_form form, double first);
void fl_fit_free(fl_fit *fit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fl_fit, fl_fit_free)
void fl_fit_add(fl_fit *fit, double number);
void fl_fit_add_all(fl_fit *fit, const double *numbers, size_t count);

/* NaN if the numbers are not of their form. */
double fl_fit_apply(const fl_fit *fit, const double *inputs, size_t width);

double fl_dot(const double *left, const double *right, size_t count);
double fl_squared_distance(const double *left, const double *right, size_t count);

/* The numbers of a GArray of double. */
static inline double *fl_doubles(const GArray *array) {
    return (double *)(void *)array->data;
}

GArray *fl_doubles_new(void);

/* Orders doubles for qsort, least first. */
int fl_compare_doubles(const void *left, const void *right);
