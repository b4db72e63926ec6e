/* Time and overhead: from the two builds' turns side by side, or else from stored samples. */
#include "harness/store/differences.h"
#include "harness/summary.h"
#include "harness/timing/estimates.h"
#include "harness/timing/rounds.h"
#include "reports/compare/measures.h"

#include <math.h>
#include <string.h>

const fl_run_case *fl_find_case(const fl_run *run, const char *name) {
    for (size_t i = 0; i < run->case_count; i++) {
        if (strcmp(run->cases[i].costs.name, name) == 0) {
            return &run->cases[i];
        }
    }
    return NULL;
}

/* Both builds get the new run's options, so a slowdown that came with an option would not show. */
static bool same_given_options(const fl_match *match) {
    json_auto_t *before = fl_given_settings(match->before);
    json_auto_t *after = fl_given_settings(match->after);
    g_autoptr(GPtrArray) phrases = g_ptr_array_new_with_free_func(g_free);
    fl_add_option_differences(phrases, &(fl_run){.options = before}, &(fl_run){.options = after});
    return phrases->len == 0;
}

/* Why the other build's times do not stand for the baseline's; NULL if they do. */
static const char *flaw_of(const fl_match *match) {
    const json_t *fact = json_object_get(match->after->facts, FL_SIDE_BY_SIDE);
    const json_t *baseline = match->before->provenance;
    if (!fact) {
        return "stored times drift: use `bench --against`, or give --drift";
    }
    if (!fl_same_member(fact, baseline, "binary")) {
        return "it was timed beside a build that is not the baseline's";
    }
    if (!fl_same_member(fact, baseline, "libraries")) {
        return "the baseline's build now runs on other libraries";
    }
    if (!same_given_options(match)) {
        return "the baseline's build was timed with the new options";
    }
    return fl_same_member(fact, baseline, "inputs")
               ? NULL
               : "the baseline's build was timed on the new inputs";
}

const json_t *fl_side_by_side_record(const fl_match *match, const char *case_name) {
    const json_t *records =
        json_object_get(json_object_get(match->after->facts, FL_SIDE_BY_SIDE), "cases");
    for (size_t i = 0; !flaw_of(match) && i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);
        if (g_strcmp0(json_string_value(json_object_get(record, "name")), case_name) == 0 &&
            json_object_get(record, "time")) {
            return record;
        }
    }
    return NULL;
}

static void measure_rounds(const fl_measuring *work, const json_t *record, fl_compared *row) {
    const double plain = fl_rounds_typical(record, "seconds", work->confidence).value;
    const double protected = fl_rounds_typical(record, "protected_seconds", work->confidence).value;
    const bool is_time = row->measure == FL_MEASURE_TIME;
    row->paired = true;
    row->change = fl_rounds_change(record, is_time ? "time" : "overhead", work->confidence);
    row->before = is_time ? plain : protected / plain - 1;
    row->after =
        is_time ? plain * (1 + row->change.value) : protected / plain * (1 + row->change.value) - 1;
}

static fl_estimate logarithm_of(fl_estimate estimate, double offset) {
    return (fl_estimate){log(estimate.value + offset), log(fmax(estimate.low + offset, 0)),
                         log(estimate.high + offset)};
}

/* The samples' own intervals say nothing of what differed between the two occasions, so only the
 * user's bound on that lets these times be judged. */
static void measure_stored(const fl_measuring *work, const fl_match *match, const char *name,
                           fl_compared *row) {
    const bool is_time = row->measure == FL_MEASURE_TIME;
    const fl_timing_summary one =
        fl_summarise_timing(fl_find_case(match->before, name), work->confidence);
    const fl_timing_summary other =
        fl_summarise_timing(fl_find_case(match->after, name), work->confidence);
    const fl_estimate before = is_time ? one.seconds : one.overhead;
    const fl_estimate after = is_time ? other.seconds : other.overhead;
    const fl_estimate change =
        fl_difference(logarithm_of(before, !is_time), logarithm_of(after, !is_time), 0);
    row->before = before.value;
    row->after = after.value;
    row->change.value = expm1(change.value);
    if (fl_is_one_run(match)) {
        row->none_worse = true;
    } else if (isnan(work->drift)) {
        fl_compared_settle(row, FL_INCONCLUSIVE, "%s",
                           flaw_of(match) ?: "the baseline's build lacks this case");
    } else if (!fl_same_member(match->before->provenance, match->after->provenance, "jobs")) {
        fl_compared_settle(row, FL_INCONCLUSIVE, "the runs used different numbers of cores");
    } else if (isfinite(change.high - change.low)) {
        row->change.low = expm1(change.low - log1p(work->drift));
        row->change.high = expm1(change.high + log1p(work->drift));
    }
}

static void measure_case(fl_measuring *work, const fl_match *match, const char *name) {
    const bool several = match->before->case_count > 1 || match->after->case_count > 1;
    const char *brief = g_str_has_prefix(name, "gemm:") ? name + strlen("gemm:") : name;
    g_autofree char *subject =
        several ? g_strdup_printf("%s: %s", match->name, brief) : g_strdup(match->name);
    if (!fl_find_case(match->before, name) || !fl_find_case(match->after, name)) {
        fl_compared_settle(fl_compared_add(work->rows, subject, FL_MEASURE_TIME), FL_INCONCLUSIVE,
                           "only one of the runs has the case %s", name);
        return;
    }
    const json_t *record = fl_side_by_side_record(match, name);
    const fl_measure last =
        fl_run_is_protected(match->after) ? FL_MEASURE_OVERHEAD : FL_MEASURE_TIME;
    for (fl_measure measure = FL_MEASURE_TIME; measure <= last; measure++) {
        fl_compared *row = fl_compared_add(work->rows, subject, measure);
        if (record) {
            measure_rounds(work, record, row);
        } else {
            measure_stored(work, match, name, row);
        }
    }
}

void fl_measure_timings(fl_measuring *work, const fl_match *match) {
    for (size_t i = 0; i < match->after->case_count; i++) {
        measure_case(work, match, match->after->cases[i].costs.name);
    }
    for (size_t i = 0; i < match->before->case_count; i++) {
        const char *name = match->before->cases[i].costs.name;
        if (!fl_find_case(match->after, name)) {
            measure_case(work, match, name);
        }
    }
}
