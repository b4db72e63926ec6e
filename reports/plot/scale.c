#include "reports/plot/scale.h"

#include "reports/entry_text.h"

#include <math.h>
#include <string.h>

/* Sums and differences of the numbers within these limits stay finite. */
#define LARGEST 1e300
#define SMALLEST 1e-300

typedef struct {
    double low;
    double high;
} range;

static void include(range *seen, const fl_axis *axis, double value) {
    if (fabs(value) < LARGEST && (!axis->logarithmic || value > SMALLEST)) {
        seen->low = fmin(seen->low, value);
        seen->high = fmax(seen->high, value);
    }
}

/* A new array of every point's estimate along the axis. */
static GArray *estimates_along(const fl_plot *plot, const fl_axis *axis) {
    GArray *estimates = g_array_new(FALSE, FALSE, sizeof(fl_estimate));
    for (guint i = 0; i < plot->series->len; i++) {
        const GArray *points = ((const fl_series *)plot->series->pdata[i])->points;
        for (guint j = 0; j < points->len; j++) {
            const fl_point *point = &g_array_index(points, fl_point, j);
            g_array_append_vals(estimates, axis == &plot->x ? &point->x : &point->y, 1);
        }
    }
    return estimates;
}

/* How far from its value a bound may move the axis. */
static double reach_of(const GArray *estimates, const fl_axis *axis) {
    g_autofree double *widths = g_new(double, estimates->len + 1);
    size_t count = 0;
    for (guint i = 0; axis->crops && i < estimates->len; i++) {
        const fl_estimate each = g_array_index(estimates, fl_estimate, i);
        widths[count] = each.high - each.low;
        count += widths[count] > 0;
    }
    return count > 0 ? 3 * fl_median(widths, count, 0.5).value : INFINITY;
}

static range data_range(const fl_plot *plot, const fl_axis *axis) {
    g_autoptr(GArray) estimates = estimates_along(plot, axis);
    const double reach = reach_of(estimates, axis);
    range seen = {INFINITY, -INFINITY};
    for (guint i = 0; i < estimates->len; i++) {
        const fl_estimate each = g_array_index(estimates, fl_estimate, i);
        const double span = fl_is_bound(each, axis) ? INFINITY : reach;
        include(&seen, axis, each.value);
        /* A lower bound next to zero would squeeze everything else into a corner. */
        include(&seen, axis,
                fmax(each.low, axis->logarithmic ? each.value / 10 : each.value - span));
        include(&seen, axis, fmin(each.high, each.value + span));
    }
    if (axis->from_zero) {
        include(&seen, axis, 0);
    }
    return seen.low <= seen.high ? seen : (range){axis->logarithmic ? 0.1 : 0, 1};
}

static fl_tick *add_tick(fl_scale *scale, double value, fl_unit_scale by) {
    fl_tick *tick = &scale->ticks[scale->tick_count++];
    *tick = (fl_tick){.value = value};
    g_strlcpy(tick->suffix, by.suffix, sizeof tick->suffix);
    return tick;
}

static double round_step(double least) {
    const double power = pow(10, floor(log10(least)));
    const double digits = least / power;
    return power * (digits <= 1 ? 1 : digits <= 2 ? 2 : digits <= 5 ? 5 : 10);
}

static void write_linear_tick(fl_tick *tick, double shown, double step, double largest) {
    const int decimals = (int)fmax(-floor(log10(step) + 1e-9), 0);
    if (shown == 0) {
        g_strlcpy(tick->text, "0", sizeof tick->text);
    } else if (largest >= 1e-3 && largest < 1e6) {
        g_snprintf(tick->text, sizeof tick->text, "%.*f", decimals, shown);
    } else {
        const double power = floor(log10(largest));
        g_snprintf(tick->text, sizeof tick->text, "%.7g\u00d710", shown / pow(10, power));
        g_snprintf(tick->exponent, sizeof tick->exponent, "%.0f", power);
    }
}

static void fit_linear(fl_scale *scale, range data, int ticks, bool has_marks_at_zero) {
    const fl_axis *axis = scale->axis;
    const double size = fmax(fabs(data.low), fabs(data.high));
    const bool is_flat = data.high - data.low <= fmax(size * 1e-6, SMALLEST);
    const double margin =
        is_flat ? fmax(size / 10, size > SMALLEST ? 0 : 0.01) : (data.high - data.low) * 0.04;
    const bool starts_at_zero = axis->from_zero && data.low == 0 && !has_marks_at_zero;
    const double half_slot = fmax(0.5, size * 1e-6);
    scale->low = data.low - (axis->whole ? half_slot : starts_at_zero ? 0 : margin);
    scale->high = data.high + (axis->whole ? half_slot : margin);
    const fl_unit_scale by = fl_choose_unit_scale(axis->unit, size);
    const double step = round_step(fmax((scale->high - scale->low) / ticks, axis->whole));
    const double first = ceil(scale->low / step);
    for (int i = 0; i < FL_MOST_TICKS && (first + i) * step <= scale->high; i++) {
        const double value = (first + i) * step;
        write_linear_tick(add_tick(scale, value, by), value * by.factor, step * by.factor,
                          fmax(size, step) * by.factor);
    }
}

static void fit_logarithmic(fl_scale *scale, range data, int ticks) {
    const double margin = fmax(0.04 * (log10(data.high) - log10(data.low)), 0.05);
    double low = log10(data.low) - margin;
    double high = log10(data.high) + margin;
    if (floor(high) - ceil(low) < 1) { /* two ticks at least */
        low = floor(log10(data.low)) - margin;
        high = fmax(ceil(log10(data.high)), ceil(low) + 1) + margin;
    }
    scale->low = pow(10, fmax(low, -307));
    scale->high = pow(10, fmin(high, 307));
    const bool is_rate = g_strcmp0(scale->axis->unit, "%") == 0;
    const fl_unit_scale by = fl_choose_unit_scale(scale->axis->unit, 1);
    const double shift = is_rate ? 2 : 0;
    const bool is_short = ceil(low) + shift >= -4 && floor(high) + shift <= 4;
    const double stride = ceil((floor(high) - ceil(low) + 1) / ticks);
    const double first = ceil((low + shift) / stride) * stride;
    for (int i = 0; i < FL_MOST_TICKS && first + i * stride <= high + shift; i++) {
        const double power = first + i * stride + 0.0; /* never -0 */
        const bool is_plain = is_short || (is_rate && fabs(power) <= 3);
        fl_tick *tick = add_tick(scale, pow(10, power - shift), by);
        g_snprintf(tick->text, sizeof tick->text, "%g", is_plain ? pow(10, power) : 10);
        if (!is_plain) {
            g_snprintf(tick->exponent, sizeof tick->exponent, "%.0f", power);
        }
    }
}

fl_scale fl_fit_scale(const fl_plot *plot, const fl_axis *axis, int ticks) {
    fl_scale scale = {.axis = axis};
    if (axis->categories) {
        scale.low = -0.5;
        scale.high = axis->categories->len - 0.5;
    } else if (axis->logarithmic) {
        fit_logarithmic(&scale, data_range(plot, axis), ticks);
    } else {
        const fl_series *first = plot->series->len > 0 ? plot->series->pdata[0] : NULL;
        fit_linear(&scale, data_range(plot, axis), ticks,
                   first && first->mark != FL_MARK_BARS && first->mark != FL_MARK_CURVE);
    }
    return scale;
}

double fl_scale_place(const fl_scale *scale, double value) {
    const double within = fmin(fmax(value, scale->low), scale->high);
    const double part = scale->axis->logarithmic
                            ? (log(within) - log(scale->low)) / (log(scale->high) - log(scale->low))
                            : (within - scale->low) / (scale->high - scale->low);
    return scale->start + part * (scale->end - scale->start);
}
