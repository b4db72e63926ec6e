/* What one run shows. */
#include "reports/entry_json.h"
#include "reports/findings.h"
#include "reports/program/attribution.h"
#include "reports/sentences.h"

#include <math.h>

static const char *percent(fl_prose *prose, fl_estimate rate) {
    return fl_prose_value(prose, rate, "%");
}

static void say_rates(fl_prose *prose, const fl_dossier *dossier, const fl_summary *summary) {
    const fl_run *run = dossier->run;
    const fl_rate sdc = fl_summary_outcome(summary, FL_ALL_SITES, FL_PLAIN, FL_SDC);
    const fl_rate stops = fl_summary_outcome(summary, FL_ALL_SITES, FL_PLAIN, FL_INTERRUPTION);
    const bool is_weighted =
        sdc.events > 0 &&
        fabs(sdc.estimate.value * (double)sdc.trials / (double)sdc.events - 1) > 0.01;
    g_autofree char *limits = fl_fault_limits(run);
    g_autofree char *faults = limits ? g_strdup_printf("faults (%s)", limits) : g_strdup("faults");
    fl_prose_say(prose, "In %s%s, %s of %s end in silent data corruption: %s in %s%s.",
                 dossier->label, fl_has_random_weights(run) ? ", with random weights" : "",
                 percent(prose, sdc.estimate), faults, fl_prose_count(prose, sdc.events, "SDC"),
                 fl_prose_count(prose, sdc.trials, "trial"),
                 fl_run_is_by_importance(run) ? ", drawn by importance and then reweighted"
                 : is_weighted                ? ", before weighting"
                                              : "");
    if (stops.events > 0) {
        fl_prose_say(prose, "Another %s end in a crash, a hang or a changed exit status.",
                     percent(prose, stops.estimate));
    }
}

/* The row whose SDC rate has the highest lower bound, if that is above the overall interval. */
static bool find_outstanding(const fl_table *table, fl_estimate overall, size_t *found) {
    double highest = overall.high;
    for (size_t row = 0; row < fl_table_row_count(table); row++) {
        const double low = fl_table_estimate(table, row, "sdc_rate").low;
        if (low > highest) {
            highest = low;
            *found = row;
        }
    }
    return highest > overall.high && fl_table_row_count(table) > 1;
}

static void say_where(fl_prose *prose, fl_dossier *dossier, fl_estimate overall) {
    const fl_table *sites = fl_dossier_table(dossier, "sites");
    const fl_table *bits = fl_dossier_table(dossier, "bits");
    size_t row = 0;
    if (find_outstanding(sites, overall, &row)) {
        fl_prose_say(prose, "Faults in %s do more harm than average: the SDC rate there is %s.",
                     fl_table_text(sites, row, "site"),
                     percent(prose, fl_table_estimate(sites, row, "sdc_rate")));
    }
    if (find_outstanding(bits, overall, &row)) {
        fl_prose_say(prose, "Flips of bit %.0f do more harm than average: their SDC rate is %s.",
                     fl_table_number(bits, row, "bit"),
                     percent(prose, fl_table_estimate(bits, row, "sdc_rate")));
    }
}

/* Both tables put the largest part of the SDC rate first. */
static void say_where_in_code(fl_prose *prose, fl_dossier *dossier) {
    const fl_table *functions = fl_dossier_table(dossier, "functions");
    const fl_table *lines = fl_dossier_table(dossier, "lines");
    if (fl_table_row_count(functions) > 1 && fl_table_number(functions, 0, "sdc") > 0) {
        fl_prose_say(prose, "No function gave more SDCs than %s, where the rate is %s.",
                     fl_table_text(functions, 0, "function"),
                     percent(prose, fl_table_estimate(functions, 0, "sdc_rate")));
    }
    for (size_t row = 0; fl_table_number(lines, row, "sdc") > 0; row++) {
        if (fl_table_number(lines, row, "line") > 0) { /* 0 is code of no one line */
            fl_prose_say(prose, "No line gave more SDCs than %s:%.0f, where the rate is %s.",
                         fl_table_text(lines, row, "file"), fl_table_number(lines, row, "line"),
                         percent(prose, fl_table_estimate(lines, row, "sdc_rate")));
            return;
        }
    }
}

static void say_coverage(fl_prose *prose, const fl_run *run, const fl_summary *summary) {
    const fl_rate coverage = fl_summary_coverage(summary, FL_ALL_SITES);
    const fl_rate left = fl_summary_outcome(summary, FL_ALL_SITES, FL_PROTECTED, FL_SDC);
    if (coverage.trials == 0) {
        fl_prose_say(prose, "Protection (%s) had no SDC to detect, so its coverage is unknown.",
                     fl_protection_label(run));
        return;
    }
    const bool is_loose = run->finished && coverage.estimate.high - coverage.estimate.low > 0.25;
    const uint64_t misses = coverage.trials - coverage.events;
    fl_prose_say(prose, "Protection (%s) missed %s of %s%s%s %s.", fl_protection_label(run),
                 misses ? fl_prose_count(prose, misses, NULL) : "none",
                 fl_prose_count(prose, coverage.trials, "SDC"),
                 fl_run_is_by_importance(run) ? " drawn by importance" : "",
                 is_loose ? ", too few to pin its coverage down: it is" : ", and its coverage is",
                 percent(prose, coverage.estimate));
    fl_prose_say(prose, "With protection%s, the SDC rate is %s.",
                 g_strcmp0(fl_run_option(run, "correct"), "none") == 0 ? " but no correction" : "",
                 percent(prose, left.estimate));
}

static void say_false_alarms(fl_prose *prose, fl_dossier *dossier) {
    const fl_table *alarms = fl_dossier_table(dossier, "false-alarms");
    if (fl_table_row_count(alarms) > 0) {
        fl_prose_say(prose, "With no fault, protection raised the alarm on %.0f of %.0f images.",
                     fl_table_number(alarms, 0, "alarmed"), fl_table_number(alarms, 0, "run"));
    }
}

static void say_campaign(fl_prose *prose, fl_dossier *dossier) {
    const fl_summary *summary = fl_dossier_summary(dossier);
    if (!summary || dossier->run->trial_count == 0) {
        fl_prose_say(prose, "The campaign on %s has no trials.", dossier->label);
        return;
    }
    say_rates(prose, dossier, summary);
    if (fl_is_program_campaign(dossier->run)) {
        say_where_in_code(prose, dossier);
    } else {
        say_where(prose, dossier,
                  fl_summary_outcome(summary, FL_ALL_SITES, FL_PLAIN, FL_SDC).estimate);
    }
    if (fl_run_is_protected(dossier->run)) {
        say_coverage(prose, dossier->run, summary);
        say_false_alarms(prose, dossier);
    }
}

static void say_case(fl_prose *prose, const fl_dossier *dossier, const fl_table *timings,
                     size_t row, const char *lead) {
    const fl_estimate overhead = fl_table_estimate(timings, row, "overhead");
    g_autofree char *name = fl_case_name(dossier, row);
    g_autofree char *cost =
        isnan(overhead.value)
            ? NULL
            : g_strdup_printf(
                  ", and protection (%s) adds %s%s", fl_protection_label(dossier->run),
                  percent(prose, overhead),
                  overhead.low <= 0 && overhead.high >= 0 ? ", which is within the noise" : "");
    fl_prose_say(prose, "%s %s takes %s%s.", lead, name,
                 fl_prose_value(prose, fl_table_estimate(timings, row, "seconds"), "s"),
                 cost ?: "");
}

/* An overhead counts by its lower bound, so that the noisiest case is not the one picked. */
static double prominence(const fl_table *timings, size_t row, bool is_protected) {
    return is_protected ? fl_table_estimate(timings, row, "overhead").low
                        : fl_table_number(timings, row, "seconds");
}

static void say_timings(fl_prose *prose, fl_dossier *dossier) {
    const fl_table *timings = fl_dossier_table(dossier, "timings");
    const size_t count = fl_table_row_count(timings);
    size_t clearest = 0;
    const bool is_protected = fl_run_is_protected(dossier->run);
    for (size_t row = 0; row < count; row++) {
        if (count <= 2) {
            say_case(prose, dossier, timings, row, "One run of");
        }
        if (prominence(timings, row, is_protected) > prominence(timings, clearest, is_protected)) {
            clearest = row;
        }
    }
    if (count > 2) {
        g_autofree char *lead =
            g_strdup_printf("Of %zu cases, this one %s:", count,
                            is_protected ? "has the clearest overhead" : "is the longest");
        say_case(prose, dossier, timings, clearest, lead);
    }
}

static void say_prediction(fl_prose *prose, fl_dossier *dossier) {
    const json_t *rates = json_object_get(dossier->run->facts, "rates");
    const fl_entry sdc = fl_entry_from_json(json_object_get(rates, "sdc"));
    const fl_entry stops = fl_entry_from_json(json_object_get(rates, "interruption"));
    if (sdc.kind == FL_ENTRY_ESTIMATE && stops.kind == FL_ENTRY_ESTIMATE) {
        fl_prose_say(prose,
                     "For %s, the predicted SDC rate is %s and the predicted interruption rate %s. "
                     "These are predictions, not measurements.",
                     dossier->label, percent(prose, sdc.estimate), percent(prose, stops.estimate));
    }
}

/* The fact "errors" is of the method that the fitted model uses. */
static void say_accuracy(fl_prose *prose, fl_dossier *dossier) {
    const fl_table *table = fl_dossier_table(dossier, "accuracy");
    const json_t *errors = json_object_get(dossier->run->facts, "errors");
    for (size_t row = 0; row < fl_table_row_count(table); row++) {
        const char *set = fl_table_text(table, row, "set");
        const fl_entry error =
            fl_entry_from_json(json_object_get(json_object_get(errors, set), "sdc"));
        if (error.kind == FL_ENTRY_ESTIMATE && fl_table_says(table, row, "rate", "sdc") &&
            fl_table_says(table, row, "method", "constant guess")) {
            fl_prose_say(prose,
                         "On %.0f programs (%s), the predicted SDC rate has a mean absolute error "
                         "of %s, against %s for a constant guess.",
                         fl_table_number(table, row, "programs"), set,
                         percent(prose, error.estimate),
                         percent(prose, fl_table_estimate(table, row, "error")));
        }
    }
}

GPtrArray *fl_run_findings(fl_dossier *dossier) {
    const fl_run *run = dossier->run;
    fl_prose prose = fl_prose_begin();
    if (run->command == FL_COMMAND_VERIFY) {
        fl_prose_say(&prose, "With no fault, %s%s %s its verification.", dossier->label,
                     fl_has_random_weights(run) ? " (random weights)" : "",
                     run->passed ? "passed" : "FAILED");
    } else if (run->command == FL_COMMAND_QUALIFY) {
        fl_prose_say(&prose, "In run %s, %s %s qualification.", run->id, fl_run_device(run),
                     run->passed ? "passed" : "did NOT pass");
    } else if (run->command == FL_COMMAND_INJECT) {
        say_campaign(&prose, dossier);
    } else if (run->command == FL_COMMAND_BENCH) {
        say_timings(&prose, dossier);
    } else if (run->command == FL_COMMAND_PREDICT) {
        say_prediction(&prose, dossier);
    } else if (run->command == FL_COMMAND_TRAIN) {
        say_accuracy(&prose, dossier);
    }
    if (prose.sentences->len == 0) {
        fl_prose_say(&prose, "Run %s (%s %s) has its results in its tables.", run->id,
                     fl_run_command_name(run), dossier->label);
    }
    return fl_prose_end(&prose);
}
