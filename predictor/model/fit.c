#include "predictor/model/fit.h"

#include <math.h>
#include <stdlib.h>

GArray *fl_doubles_new(void) {
    return g_array_sized_new(false, true, sizeof(double), 1);
}

int fl_compare_doubles(const void *left, const void *right) {
    const double first = *(const double *)left;
    const double second = *(const double *)right;
    return (first > second) - (first < second);
}

fl_fit *fl_fit_new(fl_form form, double first) {
    fl_fit *fit = g_new(fl_fit, 1);
    *fit = (fl_fit){form, fl_doubles_new()};
    fl_fit_add(fit, first);
    return fit;
}

void fl_fit_free(fl_fit *fit) {
    if (fit) {
        g_array_unref(fit->numbers);
        g_free(fit);
    }
}

void fl_fit_add(fl_fit *fit, double number) {
    g_array_append_val(fit->numbers, number);
}

void fl_fit_add_all(fl_fit *fit, const double *numbers, size_t count) {
    g_array_append_vals(fit->numbers, numbers, (guint)count);
}

double fl_dot(const double *left, const double *right, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += left[i] * right[i];
    }
    return sum;
}

double fl_squared_distance(const double *left, const double *right, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += (left[i] - right[i]) * (left[i] - right[i]);
    }
    return sum;
}

static double apply_kernel(const double *numbers, size_t count, const double *inputs,
                           size_t width) {
    double sum = numbers[0];
    for (size_t at = 2; at + 1 + width <= count; at += 1 + width) {
        const double distance = fl_squared_distance(numbers + at + 1, inputs, width);
        sum += numbers[at] * exp(-numbers[1] * distance);
    }
    return sum;
}

static double apply_neighbours(const double *numbers, size_t count, const double *inputs,
                               size_t width) {
    const size_t samples = (count - 1) / (1 + width);
    g_autofree double *distances = g_new(double, samples + 1);
    for (size_t i = 0; i < samples; i++) {
        distances[i] = fl_squared_distance(numbers + 2 + i * (1 + width), inputs, width);
    }
    double sum = 0;
    size_t taken = 0;
    for (; taken < samples && (double)taken < numbers[0]; taken++) {
        size_t nearest = 0;
        for (size_t i = 1; i < samples; i++) {
            nearest = distances[i] < distances[nearest] ? i : nearest;
        }
        distances[nearest] = INFINITY;
        sum += numbers[1 + nearest * (1 + width)];
    }
    return taken ? sum / (double)taken : NAN;
}

static double apply_network(const double *numbers, size_t count, const double *inputs,
                            size_t width) {
    double sum = numbers[0];
    for (size_t at = 1; at + 2 + width <= count; at += 2 + width) {
        sum += numbers[at] * fmax(0, numbers[at + 1] + fl_dot(numbers + at + 2, inputs, width));
    }
    return sum;
}

static bool is_below(double index, size_t limit) {
    return index >= 0 && index < (double)limit;
}

/* The trees were grown on inputs in single precision. */
static double apply_tree(const double *nodes, size_t count, const double *inputs, size_t width) {
    size_t at = 0;
    while (at + 2 < count && is_below(nodes[at], width) && is_below(nodes[at + 2], count)) {
        const bool lower = (float)inputs[(size_t)nodes[at]] < nodes[at + 1];
        at += 3 + (lower ? 0 : (size_t)nodes[at + 2]);
    }
    return at + 1 < count && nodes[at] == FL_LEAF ? nodes[at + 1] : NAN;
}

static double apply_trees(const double *numbers, size_t count, const double *inputs, size_t width) {
    double sum = numbers[0];
    for (size_t at = 1; at < count; at += 1 + (size_t)numbers[at]) {
        if (!is_below(numbers[at], count - at)) {
            return NAN;
        }
        sum += apply_tree(numbers + at + 1, (size_t)numbers[at], inputs, width);
    }
    return sum;
}

double fl_fit_apply(const fl_fit *fit, const double *inputs, size_t width) {
    const double *numbers = fl_doubles(fit->numbers);
    const size_t count = fit->numbers->len;
    switch (count > 0 ? fit->form : FL_FORM_COUNT) {
    case FL_FORM_LINEAR:
        return count == 1 + width ? numbers[0] + fl_dot(numbers + 1, inputs, width) : NAN;
    case FL_FORM_KERNEL:
        return apply_kernel(numbers, count, inputs, width);
    case FL_FORM_NEIGHBOURS:
        return apply_neighbours(numbers, count, inputs, width);
    case FL_FORM_NETWORK:
        return apply_network(numbers, count, inputs, width);
    case FL_FORM_TREES:
        return apply_trees(numbers, count, inputs, width);
    default:
        return NAN;
    }
}
