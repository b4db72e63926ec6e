#include "reports/entry_text.h"
#include "base/text.h"

#include <criterion/criterion.h>
#include <math.h>

static void expect(fl_entry entry, const char *unit, const char *expected) {
    g_autoptr(GString) text = g_string_new(NULL);
    fl_append_readable(text, entry, unit);
    cr_expect_str_eq(text->str, expected, "%s, not %s", text->str, expected);
}

static fl_entry estimate(double value, double low, double high) {
    return fl_estimate_entry((fl_estimate){value, low, high});
}

Test(entry_text, digits_follow_the_width_and_bounds_round_outwards) {
    expect(estimate(0.31234, 0.2091, 0.4311), "%", "31% [20, 44]");
    expect(estimate(0.31234, 0.31016, 0.31451), "%", "31.23% [31.01, 31.46]");
    expect(estimate(0.05, 0.03, 0.07), "%", "5.0% [3.0, 7.0]");
    expect(estimate(0.004, -0.0011, 0.0092), "%", "0.4% [-0.2, 1.0]");
    expect(estimate(0.0012344, 0.0012211, 0.0012466), "s", "1.234 ms [1.221, 1.247]");
    expect(estimate(8.52e10, 8.411e10, 8.633e10), "FLOP/s", "85.2 GFLOP/s [84.1, 86.4]");
}

Test(entry_text, none_and_all_are_bounds_unless_exact) {
    expect(estimate(0, 0, 0.001764), "%", "< 0.18%");
    expect(estimate(1, 0.99238, 1), "%", "> 99.23%");
    expect(estimate(0, 0, 0), "%", "0% (exact)");
    expect(estimate(NAN, 0, 1), "%", "-");
    expect(estimate(0.002, -INFINITY, INFINITY), "s", "2.00 ms (no interval)");
}

Test(entry_text, rounding_never_gives_none_or_all) {
    expect(estimate(0.00002, 0, 0.12), "%", "0.002% [0.000, 12.000]");
    expect(estimate(0.9997, 0.8, 1), "%", "99.97% [80.00, 100.00]");
    expect(fl_real_entry(0.999996), "%", "99.9996%");
}

Test(entry_text, whole_and_exact_numbers_lose_nothing) {
    expect(fl_integer_entry(INT64_MIN), NULL, "-9223372036854775808");
    expect(fl_bits_entry(UINT64_MAX - 1), NULL, "0xfffffffffffffffe");
    g_autoptr(GString) text = g_string_new(NULL);
    fl_append_exact(text, 0.1);
    g_string_append_c(text, ' ');
    fl_append_exact(text, 0.1 + 0.2);
    cr_assert_str_eq(text->str, "0.1 0.30000000000000004");
}

Test(entry_text, control_characters_do_not_reach_the_terminal) {
    g_autofree char *safe = fl_printable("é\033[2J\n\xc2\x9b\xff");
    cr_assert_str_eq(safe, "é\\x1b[2J\\x0a\\x9b\xef\xbf\xbd");
}
