#include "reports/compare/matching.h"

#include "harness/store/differences.h"
#include "reports/tables.h"

#include <inttypes.h>
#include <string.h>

/* With another value of one of these, a run asks another question. Other options, such as a
 * threshold's, are part of the answer: a change in them is named and judged. */
static const char *const defining[] = {
    "dtype", "protect", "fault-in", "fault-model",    "bits",      "sites", "range",  "layers",
    "set",   "correct", "batch",    "fault-duration", "functions", "files", "classes"};

json_t *fl_given_settings(const fl_run *run) {
    static const char *const others[] = {
        "seed",       "trials",  "half-width", "relative-half-width",
        "max-trials", "seconds", "pairs",      "confidence",
        "device",     "jobs",    "against",    "shard",
        "output",     "json"};
    json_t *settings = json_copy(run->given);
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        json_object_del(settings, others[i]);
    }
    return settings;
}

static bool same_question(const fl_run *first, const fl_run *second) {
    bool same = first->command == second->command;
    for (size_t i = 0; same && i < G_N_ELEMENTS(defining); i++) {
        /* An option that one build lacks, and that the other left alone, changes nothing. */
        same = fl_same_member(first->options, second->options, defining[i]) ||
               ((!json_object_get(first->options, defining[i]) ||
                 !json_object_get(second->options, defining[i])) &&
                fl_same_member(first->given, second->given, defining[i]));
    }
    return same;
}

static bool same_experiment(const fl_run *first, const fl_run *second) {
    json_auto_t *one = fl_given_settings(first);
    json_auto_t *other = fl_given_settings(second);
    return fl_same_workload(first, second) && json_equal(one, other);
}

static bool holds_experiment(const GPtrArray *runs, const fl_run *run) {
    for (guint i = 0; i < runs->len; i++) {
        if (same_experiment(runs->pdata[i], run) &&
            strcmp(fl_run_device_model(runs->pdata[i]), fl_run_device_model(run)) == 0) {
            return true;
        }
    }
    return false;
}

static bool add_earlier_experiments(fl_side *side, fl_error *error) {
    for (size_t i = fl_results_count(side->results); i-- > 0;) {
        const fl_run *outline = fl_results_outline(side->results, i);
        if (outline->finished && !outline->suite && !holds_experiment(side->runs, outline)) {
            fl_run *run = fl_results_load(side->results, outline->id, error);
            if (!run) {
                return false;
            }
            g_ptr_array_insert(side->runs, 0, run);
        }
    }
    return true;
}

static const char *time_of(const fl_run *run) {
    return fl_run_provenance(run, "time");
}

/* Else a night that was cut short would be judged by the night before. */
static void doubt_later_runs(fl_side *side) {
    for (size_t i = 0; i < fl_results_count(side->results); i++) {
        const fl_run *outline = fl_results_outline(side->results, i);
        bool later = !outline->finished;
        for (guint j = 0; later && j < side->runs->len; j++) {
            const fl_run *run = side->runs->pdata[j];
            later =
                strcmp(run->id, outline->id) != 0 && g_strcmp0(time_of(outline), time_of(run)) >= 0;
        }
        if (later) {
            g_ptr_array_add(side->doubts,
                            g_strdup_printf("its latest run, %s, is unfinished", outline->id));
        }
    }
}

static void doubt_suite(fl_side *side, const char *suite) {
    if (fl_results_suite_is_open(side->results, suite)) {
        g_ptr_array_add(side->doubts, g_strdup_printf("the suite %s is unfinished", suite));
    }
    uint64_t expected = 0;
    for (guint i = 0; i < side->runs->len; i++) {
        const fl_run *run = side->runs->pdata[i];
        if (run->suite_entry != expected) {
            g_ptr_array_add(
                side->doubts,
                g_strdup_printf("entry %" PRIu64 " of the suite left no run", expected + 1));
        }
        expected = run->suite_entry + 1;
    }
}

bool fl_side_open(fl_side *side, const char *path, const char *id, fl_error *error) {
    *side =
        (fl_side){path, fl_results_open(path, error), NULL, g_ptr_array_new_with_free_func(g_free)};
    if (!side->results) {
        side->runs = g_ptr_array_new();
        g_ptr_array_add(side->doubts, g_strdup("the file does not exist"));
        return !g_file_test(path, G_FILE_TEST_EXISTS);
    }
    side->runs = fl_results_select(side->results, id, error);
    if (!side->runs || id) {
        return side->runs != NULL;
    }
    const char *suite = ((const fl_run *)side->runs->pdata[0])->suite;
    doubt_later_runs(side);
    if (suite) {
        doubt_suite(side, suite);
    }
    return suite || add_earlier_experiments(side, error);
}

void fl_side_clear(fl_side *side) {
    g_clear_pointer(&side->runs, g_ptr_array_unref);
    g_clear_pointer(&side->doubts, g_ptr_array_unref);
    g_clear_pointer(&side->results, fl_results_close);
}

/* Another device outweighs any number of other differences. */
static size_t distance(const fl_run *before, const fl_run *after) {
    g_autoptr(GPtrArray) phrases = g_ptr_array_new_with_free_func(g_free);
    fl_add_option_differences(phrases, before, after);
    fl_add_provenance_differences(phrases, before, after);
    const bool moved = strcmp(fl_run_device_model(before), fl_run_device_model(after)) != 0;
    return phrases->len + (moved ? G_MAXUINT : 0);
}

typedef struct {
    size_t distance;
    guint before;
    guint after;
} candidate;

static int nearest_first(const void *left, const void *right) {
    const size_t a = ((const candidate *)left)->distance;
    const size_t b = ((const candidate *)right)->distance;
    return (a > b) - (a < b);
}

static GArray *list_candidates(const GPtrArray *before, const GPtrArray *after) {
    GArray *candidates = g_array_new(FALSE, FALSE, sizeof(candidate));
    const bool alone = before->len == 1 && after->len == 1;
    for (guint i = 0; i < after->len; i++) {
        for (guint j = 0; j < before->len; j++) {
            const fl_run *one = before->pdata[j];
            const fl_run *other = after->pdata[i];
            /* A new checkpoint often lives in a folder of its own. */
            const bool two_models = alone && g_str_has_prefix(one->workload, "model:") &&
                                    g_str_has_prefix(other->workload, "model:");
            if ((two_models || fl_same_workload(one, other)) && same_question(one, other)) {
                const candidate pair = {distance(one, other), j, i};
                g_array_append_val(candidates, pair);
            }
        }
    }
    g_array_sort(candidates, nearest_first); /* stable, so equals pair in order */
    return candidates;
}

static char *name_of(const fl_run *run, GHashTable *taken) {
    g_autofree char *workload = fl_workload_label(run);
    GString *name = g_string_new(NULL);
    g_string_printf(name, "%s %s", fl_run_command_name(run), workload);
    for (size_t i = 0; i < G_N_ELEMENTS(defining); i++) {
        const json_t *given = json_object_get(run->given, defining[i]);
        if (json_is_integer(given)) {
            g_string_append_printf(name, " %s %" JSON_INTEGER_FORMAT, defining[i],
                                   json_integer_value(given));
        }
        const size_t count = json_is_array(given) ? json_array_size(given) : json_is_string(given);
        for (size_t j = 0; j < count; j++) {
            g_string_append_printf(name, " %s",
                                   json_string_value(json_array_get(given, j) ?: given));
        }
    }
    const size_t length = name->len;
    for (unsigned copy = 2; g_hash_table_contains(taken, name->str); copy++) {
        g_string_append_printf(g_string_truncate(name, length), " (%u)", copy);
    }
    g_hash_table_add(taken, name->str);
    return g_string_free(name, FALSE);
}

bool fl_is_one_run(const fl_match *match) {
    return match->before && match->after && strcmp(match->before->uuid, match->after->uuid) == 0;
}

static void clear_match(void *match) {
    g_free(((fl_match *)match)->name);
}

GArray *fl_match_runs(const GPtrArray *before, const GPtrArray *after) {
    GArray *matches = g_array_new(FALSE, FALSE, sizeof(fl_match));
    g_array_set_clear_func(matches, clear_match);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < after->len; i++) {
        const fl_match match = {NULL, after->pdata[i], name_of(after->pdata[i], names)};
        g_array_append_val(matches, match);
    }
    g_autoptr(GArray) candidates = list_candidates(before, after);
    g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < candidates->len; i++) {
        const candidate pair = g_array_index(candidates, candidate, i);
        fl_match *match = &g_array_index(matches, fl_match, pair.after);
        if (!match->before && g_hash_table_add(used, before->pdata[pair.before])) {
            match->before = before->pdata[pair.before];
        }
    }
    for (guint i = 0; i < before->len; i++) {
        if (!g_hash_table_contains(used, before->pdata[i])) {
            const fl_match match = {before->pdata[i], NULL, name_of(before->pdata[i], names)};
            g_array_append_val(matches, match);
        }
    }
    return matches;
}
