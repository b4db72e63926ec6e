#include "base/number.h"

#include <glib.h>
#include <math.h>
#include <string.h>

/* Drops each underscore that stands between two digits. */
static char *without_grouping(const char *text) {
    GString *plain = g_string_new(NULL);
    for (const char *c = text; *c; c++) {
        if (*c != '_' || c == text || !g_ascii_isdigit(c[-1]) || !g_ascii_isdigit(c[1])) {
            g_string_append_c(plain, *c);
        }
    }
    return g_string_free(plain, false);
}

bool fl_parse_real(const char *text, double *value) {
    g_autofree char *plain = without_grouping(text);
    if (plain[strspn(plain, "0123456789+-.eE")] != '\0') {
        return false;
    }
    char *end = NULL;
    *value = g_ascii_strtod(plain, &end);
    return end != plain && *end == '\0' && isfinite(*value);
}

/* 100.000 is a hundred to some and a hundred thousand to others. */
static bool may_group_by_point(const char *text) {
    const size_t digits = strspn(text, "0123456789");
    return digits >= 1 && digits <= 3 && *text != '0' && strcmp(text + digits, ".000") == 0;
}

bool fl_parse_count(const char *text, uint64_t *value) {
    g_autofree char *plain = without_grouping(text);
    guint64 whole = 0;
    if (g_ascii_string_to_unsigned(plain, 10, 0, INT64_MAX, &whole, NULL)) {
        *value = whole;
        return true;
    }
    /* Past 2^53 a number with an exponent or a point may have been rounded. */
    double real = 0;
    if (may_group_by_point(text) || !fl_parse_real(text, &real) || real < 0 || real > 0x1p53 ||
        real != floor(real)) {
        return false;
    }
    *value = (uint64_t)real;
    return true;
}
