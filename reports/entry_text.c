#include "reports/entry_text.h"

#include "reports/digits.h"

#include <math.h>
#include <string.h>

enum {
    MOST_DECIMALS = 12
};

static void append_formatted(GString *text, char conversion, int precision, double number) {
    char format[16];
    char digits[G_ASCII_DTOSTR_BUF_SIZE + 320];
    g_snprintf(format, sizeof format, "%%.%d%c", precision, conversion);
    /* Adding zero turns -0 into 0, and fabs drops the sign of a NaN. */
    const double shown = isnan(number) ? fabs(number) : number + 0.0;
    g_string_append(text, g_ascii_formatd(digits, sizeof digits, format, shown));
}

void fl_append_exact(GString *text, double number) {
    char digits[FL_DIGITS_SIZE];
    g_string_append_len(text, digits, fl_put_exact(digits, number) - digits);
}

void fl_append_whole(GString *text, fl_entry entry) {
    char digits[FL_DIGITS_SIZE];
    const char *end = entry.kind == FL_ENTRY_BITS ? fl_put_bits(digits, entry.bits)
                                                  : fl_put_integer(digits, entry.integer);
    g_string_append_len(text, digits, end - digits);
}

fl_unit_scale fl_choose_unit_scale(const char *unit, double value) {
    static const char *const prefixes[] = {"n", "u", "m", "", "k", "M", "G", "T", "P"};
    if (!unit) {
        return (fl_unit_scale){.factor = 1};
    }
    if (strcmp(unit, "%") == 0) {
        return (fl_unit_scale){100, "%", true};
    }
    const double largest = strcmp(unit, "s") == 0 ? 0 : 5; /* nobody reads kiloseconds */
    const double thousands =
        value == 0 ? 0 : fmin(fmax(floor(log10(fabs(value)) / 3), -3), largest);
    fl_unit_scale chosen = {.factor = pow(1000, -thousands)};
    g_snprintf(chosen.suffix, sizeof chosen.suffix, " %s%s", prefixes[(int)thousands + 3], unit);
    return chosen;
}

/* The decimals that show `digits` significant digits of `size`. */
static int decimals_for(double size, int digits) {
    return size > 0 ? (int)fmin(fmax(digits - 1 - floor(log10(size)), 0), MOST_DECIMALS) : 0;
}

/* Rounding must not turn "some" into none, or "most" into all. */
static int decimals_to_tell_apart(double shown, fl_unit_scale by) {
    return MAX(decimals_for(fabs(shown), 1), by.percent ? decimals_for(100 - shown, 1) : 0);
}

static bool needs_exponent(double size) {
    return size != 0 && (size < 1e-7 || size >= 1e12);
}

static void append_real(GString *text, double real, const char *unit, int digits) {
    const fl_unit_scale by = fl_choose_unit_scale(isfinite(real) ? unit : NULL, real);
    const double shown = real * by.factor;
    if (!unit && real == rint(real) && !needs_exponent(fabs(real))) {
        append_formatted(text, 'f', 0, real);
    } else if (!unit || !isfinite(shown) || needs_exponent(fabs(shown))) {
        append_formatted(text, 'g', unit ? digits : 6, shown);
    } else {
        const int decimals = decimals_for(fabs(shown), digits);
        append_formatted(text, 'f', MAX(decimals, decimals_to_tell_apart(shown, by)), shown);
    }
    g_string_append(text, by.suffix);
}

/* `direction` is -1 to round down and 1 to round up. */
static void append_bound(GString *text, double bound, int decimals, double direction) {
    const double steps = pow(10, decimals);
    /* The margin keeps a bound that lies on a step from moving to the next. */
    const double rounded =
        direction * ceil(direction * bound * steps * (1 - copysign(1e-14, direction * bound)));
    append_formatted(text, 'f', decimals, rounded / steps);
}

static void append_interval(GString *text, fl_estimate estimate, fl_unit_scale by) {
    const double value = estimate.value * by.factor;
    const double low = estimate.low * by.factor;
    const double high = estimate.high * by.factor;
    const int decimals = decimals_for(high - low, 2);
    if (by.percent && value == 0 && low == 0) {
        g_string_append(text, "< ");
        append_bound(text, high, decimals, 1);
        g_string_append(text, by.suffix);
    } else if (by.percent && estimate.value == 1 && estimate.high == 1) {
        g_string_append(text, "> ");
        append_bound(text, low, decimals, -1);
        g_string_append(text, by.suffix);
    } else {
        const int enough = MAX(decimals, decimals_to_tell_apart(value, by));
        append_formatted(text, 'f', enough, value);
        g_string_append_printf(text, "%s [", by.suffix);
        append_bound(text, low, enough, -1);
        g_string_append(text, ", ");
        append_bound(text, high, enough, 1);
        g_string_append_c(text, ']');
    }
}

static void append_estimate(GString *text, fl_estimate estimate, const char *unit) {
    const double width = estimate.high - estimate.low;
    if (isnan(estimate.value)) {
        g_string_append(text, "-");
    } else if (!isfinite(width) || !isfinite(estimate.value) || width <= 0) {
        append_real(text, estimate.value, unit, width == 0 ? 4 : 3);
        g_string_append(text, width == 0 ? " (exact)" : " (no interval)");
    } else if (!unit && needs_exponent(width)) {
        append_real(text, estimate.value, NULL, 0);
        g_string_append(text, " [");
        append_real(text, estimate.low, NULL, 0);
        g_string_append(text, ", ");
        append_real(text, estimate.high, NULL, 0);
        g_string_append_c(text, ']');
    } else {
        append_interval(text, estimate, fl_choose_unit_scale(unit, estimate.value));
    }
}

void fl_append_readable(GString *text, fl_entry entry, const char *unit) {
    switch (entry.kind) {
    case FL_ENTRY_EMPTY:
        g_string_append(text, "-");
        break;
    case FL_ENTRY_TEXT:
        g_string_append(text, entry.text);
        break;
    case FL_ENTRY_FLAG:
        g_string_append(text, entry.flag ? "yes" : "no");
        break;
    case FL_ENTRY_INTEGER:
    case FL_ENTRY_BITS:
        fl_append_whole(text, entry);
        break;
    case FL_ENTRY_REAL:
        append_real(text, entry.real, unit, 3);
        break;
    case FL_ENTRY_ESTIMATE:
        append_estimate(text, entry.estimate, unit);
        break;
    }
}
