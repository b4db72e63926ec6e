/* The judge's comparison of a run's files with the golden ones. */
#include "workloads/program/catalog.h"
#include "workloads/program/judge.h"

#include <string.h>

enum {
    BINARY_PROBE = 8000, /* as in Git: a NUL among the first bytes makes a file binary */
    SHOWN_WIDTH = 100,
};

typedef struct comparison {
    const fl_judge *judge;
    size_t output; /* among the golden ones */
    fl_cause cause;
    GPtrArray *shown; /* takes the differences for people; may be NULL */
    size_t most;
    GHashTable *changes; /* takes a mask for each line that differs; may be NULL */
    bool is_threaded;
} comparison;

static gpointer line_key(size_t output, size_t line) {
    return GSIZE_TO_POINTER(output << 32 | line);
}

static bool is_binary(GBytes *contents) {
    size_t size = 0;
    const char *text = g_bytes_get_data(contents, &size);
    return size > 0 && memchr(text, '\0', MIN(size, BINARY_PROBE));
}

static bool is_ignored(const fl_judge *judge, const char *name) {
    for (size_t i = 0; i < json_array_size(judge->ignored_files); i++) {
        if (fl_path_matches(json_string_value(json_array_get(judge->ignored_files, i)), name)) {
            return true;
        }
    }
    return false;
}

/* A long line is shown from a little before its first difference. */
static void show_line(GPtrArray *shown, char sign, fl_line line, size_t common) {
    const size_t start = common > SHOWN_WIDTH / 2 ? common - SHOWN_WIDTH / 2 : 0;
    if (line.text) {
        const size_t length = line.length - (line.text[line.length - 1] == '\n') - start;
        g_ptr_array_add(shown, g_strdup_printf("  %c %s%.*s%s", sign, start > 0 ? "..." : "",
                                               (int)MIN(length, SHOWN_WIDTH), line.text + start,
                                               length > SHOWN_WIDTH ? "..." : ""));
    }
}

static const char *name_of(const comparison *state) {
    return fl_short_path(fl_outputs_at(&state->judge->golden, state->output)->name);
}

static void show_difference(comparison *state, fl_line golden, fl_line other) {
    size_t common = 0;
    while (common < MIN(golden.length, other.length) && golden.text[common] == other.text[common]) {
        common++;
    }
    g_ptr_array_add(state->shown, g_strdup_printf("%s, line %zu:", name_of(state),
                                                  golden.text ? golden.number : other.number));
    show_line(state->shown, '-', golden, common);
    show_line(state->shown, '+', other, common);
    state->most--;
}

static bool has_not_finite(const fl_judge *judge, fl_line line) {
    return line.text &&
           g_regex_match_full(judge->not_finite, line.text, (gssize)line.length, 0, 0, NULL, NULL);
}

static bool judge_line(void *context, fl_line golden, fl_line other) {
    comparison *state = context;
    const fl_judge *judge = state->judge;
    const uint64_t durations = GPOINTER_TO_SIZE(
        g_hash_table_lookup(judge->durations, line_key(state->output, golden.number)));
    const fl_line_difference difference = fl_compare_lines(golden, other, judge->tolerance);
    if (!difference.words_differ && durations && !(difference.changed & ~durations)) {
        return true;
    }
    if (judge->compares_numbers && !difference.words_differ &&
        !(difference.beyond_tolerance & ~durations)) {
        state->cause = MAX(state->cause, FL_CAUSE_TOLERATED);
    } else if (state->cause < FL_CAUSE_WRONG_RESULT) {
        state->cause = has_not_finite(judge, other) && !has_not_finite(judge, golden)
                           ? FL_CAUSE_NOT_FINITE
                           : FL_CAUSE_WRONG_RESULT;
    }
    if (state->shown) {
        show_difference(state, golden, other);
        return state->most > 0;
    }
    return state->cause < FL_CAUSE_WRONG_RESULT;
}

static void compare_outputs(comparison *state, const fl_outputs *outputs,
                            fl_difference_visitor visit) {
    const fl_judge *judge = state->judge;
    bool goes_on = true;
    for (state->output = 0; goes_on && state->output < judge->golden.files->len; state->output++) {
        const fl_output *golden = fl_outputs_at(&judge->golden, state->output);
        GBytes *other = fl_outputs_find(outputs, golden->name);
        if (is_ignored(judge, golden->name) || (other && g_bytes_equal(golden->contents, other))) {
            continue;
        }
        if (other && !is_binary(golden->contents)) {
            goes_on = fl_walk_differences(golden->contents, other, judge->ignored, visit, state);
            continue;
        }
        state->cause = MAX(state->cause, FL_CAUSE_WRONG_RESULT);
        if (state->shown) {
            g_ptr_array_add(state->shown, g_strdup_printf("%s: %s", name_of(state),
                                                          other ? "its bytes differ" : "missing"));
            goes_on = --state->most > 0;
        }
    }
}

fl_cause fl_judge_compare(const fl_judge *judge, const fl_outputs *outputs) {
    comparison state = {.judge = judge, .cause = FL_CAUSE_IDENTICAL};
    compare_outputs(&state, outputs, judge_line);
    return state.cause;
}

GPtrArray *fl_judge_differences(const fl_judge *judge, const fl_outputs *outputs, size_t most) {
    comparison state = {
        .judge = judge, .shown = g_ptr_array_new_with_free_func(g_free), .most = most};
    compare_outputs(&state, outputs, judge_line);
    return state.shown;
}

static bool record_change(void *context, fl_line golden, fl_line other) {
    comparison *state = context;
    const fl_line_difference difference = fl_compare_lines(golden, other, state->judge->tolerance);
    const uint64_t mask = difference.words_differ ? UINT64_MAX : difference.beyond_tolerance;
    g_autofree char *text = g_strndup(golden.text, golden.length);
    const bool is_time_of_day =
        text && g_regex_match_simple("\\d:\\d\\d:\\d\\d", text, G_REGEX_RAW, 0);
    if (mask && !is_time_of_day) {
        g_hash_table_insert(state->changes, line_key(state->output, golden.number),
                            GSIZE_TO_POINTER(mask));
    }
    return true;
}

/* The faster clock runs thousands of times as fast, so a duration or a speed changes manyfold. The
 * rounding noise of threads may also happen to show in that run alone, so there the line must say
 * that it is about time. */
static bool record_durations(void *context, fl_line golden, fl_line other) {
    comparison *state = context;
    const fl_tolerance manyfold = {.relative = 20};
    const fl_line_difference growth = fl_compare_lines(golden, other, manyfold);
    const uint64_t mask =
        growth.beyond_tolerance | fl_compare_lines(other, golden, manyfold).beyond_tolerance;
    if (growth.words_differ || mask == 0 || mask >> 63) {
        return true;
    }
    g_autofree char *text = g_strndup(golden.text, golden.length);
    if (!state->is_threaded ||
        g_regex_match_simple("time|elapsed|took|second|flops|/s\\b|\\b(s|ms|us|secs?)\\b", text,
                             G_REGEX_RAW | G_REGEX_CASELESS, 0)) {
        g_hash_table_insert(state->changes, line_key(state->output, golden.number),
                            GSIZE_TO_POINTER(mask));
    }
    return true;
}

static GHashTable *changes_in(const fl_judge *judge, const fl_outputs *outputs) {
    comparison state = {.judge = judge, .changes = g_hash_table_new(NULL, NULL)};
    compare_outputs(&state, outputs, record_change);
    return state.changes;
}

size_t fl_judge_learn_durations(fl_judge *judge, const fl_outputs *faster, const fl_outputs *later,
                                bool is_threaded) {
    g_autoptr(GHashTable) with_pace = changes_in(judge, faster);
    g_autoptr(GHashTable) with_start = changes_in(judge, later);
    GHashTableIter each;
    gpointer line = NULL;
    gpointer mask = NULL;
    for (g_hash_table_iter_init(&each, with_pace); g_hash_table_iter_next(&each, &line, &mask);) {
        if (GPOINTER_TO_SIZE(mask) & GPOINTER_TO_SIZE(g_hash_table_lookup(with_start, line))) {
            return 0; /* the clock feeds a result, and any number that changed could be one */
        }
    }
    comparison state = {.judge = judge, .changes = judge->durations, .is_threaded = is_threaded};
    compare_outputs(&state, faster, record_durations);
    return g_hash_table_size(judge->durations);
}
