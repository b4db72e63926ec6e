#include "workloads/program/lines.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *next;
    const char *end;
    size_t number;
} reader;

static reader read_from(GBytes *bytes) {
    size_t size = 0;
    const char *text = g_bytes_get_data(bytes, &size);
    return size > 0 ? (reader){text, text + size, 0} : (reader){0};
}

static fl_line next_line(reader *from) {
    fl_line line = {.number = ++from->number};
    if (from->next != from->end) {
        const char *end = memchr(from->next, '\n', (size_t)(from->end - from->next));
        line.text = from->next;
        from->next = end ? end + 1 : from->end;
        line.length = (size_t)(from->next - line.text);
    }
    return line;
}

static bool is_ignored(const GRegex *ignored, fl_line line) {
    return ignored && line.text &&
           g_regex_match_full(ignored, line.text,
                              (gssize)line.length - (line.text[line.length - 1] == '\n'), 0, 0,
                              NULL, NULL);
}

bool fl_walk_differences(GBytes *golden, GBytes *other, const GRegex *ignored,
                         fl_difference_visitor visit, void *context) {
    reader lefts = read_from(golden);
    reader rights = read_from(other);
    fl_line left = next_line(&lefts);
    fl_line right = next_line(&rights);
    while (left.text || right.text) {
        const bool equal = left.text && right.text && left.length == right.length &&
                           memcmp(left.text, right.text, left.length) == 0;
        const bool skips_left = !equal && is_ignored(ignored, left);
        const bool skips_right = !equal && is_ignored(ignored, right);
        if (!equal && !skips_left && !skips_right && !visit(context, left, right)) {
            return false;
        }
        left = skips_left || !skips_right ? next_line(&lefts) : left;
        right = skips_right || !skips_left ? next_line(&rights) : right;
    }
    return true;
}

static size_t count_digits(const char *text, const char *end) {
    size_t count = 0;
    while (text + count < end && g_ascii_isdigit(text[count])) {
        count++;
    }
    return count;
}

/* The length of the decimal number, infinity or NaN at `text`; 0 if there is none. */
static size_t measure_number(const char *text, const char *end) {
    const char *next = text + (*text == '-' || *text == '+');
    if (end - next >= 3 &&
        (g_ascii_strncasecmp(next, "nan", 3) == 0 || g_ascii_strncasecmp(next, "inf", 3) == 0) &&
        (end - next == 3 || !g_ascii_isalnum(next[3]))) {
        return (size_t)(next + 3 - text);
    }
    size_t digits = count_digits(next, end);
    next += digits;
    if (next < end && *next == '.') {
        const size_t more = count_digits(next + 1, end);
        digits += more;
        next += 1 + more;
    }
    if (end - next >= 2 && (*next == 'e' || *next == 'E')) {
        const char *exponent = next + 1 + (next[1] == '-' || next[1] == '+');
        next = count_digits(exponent, end) > 0 ? exponent + count_digits(exponent, end) : next;
    }
    return digits > 0 ? (size_t)(next - text) : 0;
}

typedef struct {
    const char *text;
    size_t length; /* 0 at the end of the line */
    bool is_number;
} token;

/* A number, a word with any digits in it, or one other character. */
static token next_token(const char **next, const char *end) {
    while (*next < end && (**next == ' ' || **next == '\t')) {
        ++*next;
    }
    token found = {*next, *next < end ? measure_number(*next, end) : 0, true};
    if (found.length == 0 && *next < end) {
        found = (token){*next, 1, false};
        while (g_ascii_isalpha(**next) && *next + found.length < end &&
               (g_ascii_isalnum((*next)[found.length]) || (*next)[found.length] == '_')) {
            found.length++;
        }
    }
    *next += found.length;
    return found;
}

/* A long double tells all 64-bit integers apart. The margin admits a decimal difference of exactly
 * the tolerance, whichever way the three numbers round to binary. */
static bool is_close(token golden, token other, fl_tolerance tolerance) {
    g_autofree char *left = g_strndup(golden.text, golden.length);
    g_autofree char *right = g_strndup(other.text, other.length);
    const long double expected = strtold(left, NULL);
    const long double allowed = fmaxl(tolerance.absolute, tolerance.relative * fabsl(expected));
    return isfinite(expected) && fabsl(strtold(right, NULL) - expected) <= allowed * (1 + 1e-9L);
}

fl_line_difference fl_compare_lines(fl_line golden, fl_line other, fl_tolerance tolerance) {
    fl_line_difference difference = {.words_differ = !golden.text || !other.text};
    const char *lefts = golden.text;
    const char *rights = other.text;
    for (unsigned index = 0; !difference.words_differ;) {
        const token left = next_token(&lefts, golden.text + golden.length);
        const token right = next_token(&rights, other.text + other.length);
        if (left.length == 0 || right.length == 0) {
            difference.words_differ = left.length != right.length;
            break;
        }
        if (left.length != right.length || memcmp(left.text, right.text, left.length) != 0) {
            const uint64_t bit = UINT64_C(1) << MIN(index, 63);
            difference.words_differ = !left.is_number || !right.is_number;
            difference.changed |= bit;
            difference.beyond_tolerance |= is_close(left, right, tolerance) ? 0 : bit;
        }
        index += left.is_number;
    }
    return difference;
}
