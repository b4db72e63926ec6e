#include "base/random.h"
#include "reports/plot/svg.h"
#include "tests/reports/markup.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

static char *drawn(const fl_figure *figure) {
    fl_error error;
    g_autofree char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    cr_assert(fl_render_svg(figure, stream, &error));
    fclose(stream);
    return outline_of(text);
}

/* The number that the pattern's one group matches. */
static double found(const char *outline, const char *pattern) {
    g_autoptr(GRegex) expression = g_regex_new(pattern, 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    cr_assert(g_regex_match(expression, outline, 0, &match), "no %s in %s", pattern, outline);
    g_autofree char *digits = g_match_info_fetch(match, 1);
    return g_ascii_strtod(digits, NULL);
}

/* A label's baseline lies 3.5 below its tick. */
static double tick_at(const char *outline, const char *percent) {
    g_autofree char *pattern =
        g_strdup_printf("y=(\\S+) text-anchor=end:%s\ntspan dy=0:%%", percent);
    return found(outline, pattern) - 3.5;
}

static char *one_rate(fl_estimate rate, bool logarithmic) {
    g_autoptr(fl_figure) figure = fl_figure_new("test", "Test");
    fl_plot *plot = fl_figure_add_plot(figure, NULL, (fl_axis){.whole = true},
                                       (fl_axis){"rate", "%", logarithmic, .from_zero = true});
    fl_series_add(fl_plot_add_series(plot, NULL, FL_MARK_POINTS), (fl_point){.y = rate});
    return drawn(figure);
}

Test(plot, a_point_and_its_interval_lie_where_the_ticks_say) {
    g_autofree char *outline = one_rate((fl_estimate){0.25, 0.1, 0.5}, false);
    const double ten = tick_at(outline, "10");
    const double fifty = tick_at(outline, "50");
    cr_expect_gt(ten - fifty, 80);
    cr_expect_float_eq(found(outline, "translate\\(\\S+ (\\S+)\\)scale"),
                       ten + (fifty - ten) * 15 / 40, 0.15);
    cr_expect_float_eq(found(outline, "path fill=none d=M\\S+ (\\S+)L"), ten, 0.15);
    cr_expect_float_eq(found(outline, "path fill=none d=M\\S+ \\S+L\\S+ ([0-9.]+)M"), fifty, 0.15);
}

Test(plot, on_a_log_axis_equal_ratios_are_equal_distances) {
    g_autofree char *outline = one_rate((fl_estimate){0.02, 0.004, 0.1}, true);
    const double one = tick_at(outline, "1");
    cr_expect_float_eq(found(outline, "translate\\(\\S+ (\\S+)\\)scale"),
                       one + (tick_at(outline, "10") - one) * log10(2), 0.15);
}

Test(plot, a_rate_with_no_event_is_drawn_at_its_bound_and_never_as_a_point) {
    for (int logarithmic = 0; logarithmic < 2; logarithmic++) {
        g_autofree char *outline = one_rate((fl_estimate){0, 0, 0.1}, logarithmic);
        cr_expect_float_eq(found(outline, "class=bound fill=#fff d=M\\S+ ([0-9.]+)L"),
                           tick_at(outline, "10"), 0.15);
        cr_expect_null(strstr(outline, ")scale"));
    }
}

static fl_estimate any_estimate(fl_random *random) {
    static const double odd[] = {0, 1, -1, 1e-320, 1e-300, 1e299, 1.7e308, NAN, INFINITY, 0.5};
    double numbers[3];
    for (size_t i = 0; i < 3; i++) {
        numbers[i] = fl_random_below(random, 3) ? odd[fl_random_below(random, G_N_ELEMENTS(odd))]
                                                : fl_random_unit(random);
    }
    return (fl_estimate){numbers[0], numbers[0] - fabs(numbers[1]), numbers[0] + fabs(numbers[2])};
}

static fl_axis any_axis(fl_random *random) {
    static const char *const units[] = {NULL, "%", "s"};
    const uint64_t bits = fl_random_bits(random);
    return (fl_axis){"<&>",     units[bits % 3],    bits & 4, bits & 8,
                     bits & 16, (bits & 100) == 96, NULL};
}

Test(plot, any_numbers_give_a_well_formed_picture_with_finite_coordinates) {
    fl_random random = fl_random_stream(1, "plots", 0);
    g_autoptr(GRegex) not_finite = g_regex_new("nan|inf", G_REGEX_RAW, 0, NULL);
    for (unsigned i = 0; i < 700; i++) {
        g_autoptr(fl_figure) figure = fl_figure_new("test", "</title>");
        const fl_axis x = any_axis(&random);
        fl_plot *plot = fl_figure_add_plot(figure, "\xff\x01\"", x, any_axis(&random));
        fl_series *series = fl_plot_add_series(plot, "]]>", i % (FL_MARK_CELLS + 1));
        for (uint64_t count = fl_random_below(&random, 4); count > 0; count--) {
            const fl_estimate across = any_estimate(&random);
            fl_series_add(series, (fl_point){.x = across, .y = any_estimate(&random)});
        }
        g_autofree char *outline = drawn(figure);
        cr_assert_not(g_regex_match(not_finite, outline, 0, NULL), "%s", outline);
    }
}
