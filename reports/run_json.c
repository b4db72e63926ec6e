/* The object that --json prints. Scripts rely on its fields: add to them, and rename none. */
#include "base/json.h"
#include "harness/timing/estimates.h"
#include "reports/entry_json.h"
#include "reports/report.h"
#include "reports/tables.h"

static void set_count(json_t *object, const char *name, uint64_t count) {
    json_object_set_new(object, name, json_integer((json_int_t)count));
}

static void set_estimate(json_t *object, const char *name, fl_estimate estimate) {
    json_object_set_new(object, name, fl_estimate_json(estimate));
}

/* Sets "rates" and "counts", each by outcome. */
static void set_outcomes(json_t *object, const fl_summary *summary, size_t site,
                         fl_variant variant) {
    json_t *rates = json_object();
    json_t *counts = json_object();
    for (fl_outcome outcome = 0; outcome < FL_OUTCOME_COUNT; outcome++) {
        const fl_rate rate = fl_summary_outcome(summary, site, variant, outcome);
        set_estimate(rates, fl_outcome_name(outcome), rate.estimate);
        set_count(counts, fl_outcome_name(outcome), rate.events);
    }
    json_object_set_new(object, "rates", rates);
    json_object_set_new(object, "counts", counts);
}

static void set_causes(json_t *object, const fl_summary *summary, fl_variant variant) {
    json_t *causes = json_object();
    for (fl_cause cause = 0; cause < FL_CAUSE_COUNT; cause++) {
        const fl_rate rate = fl_summary_cause(summary, FL_ALL_SITES, variant, cause);
        json_t *member = fl_estimate_json(rate.estimate);
        set_count(member, "count", rate.events);
        json_object_set_new(causes, fl_cause_name(cause), member);
    }
    json_object_set_new(object, "causes", causes);
}

static void set_results(json_t *object, const fl_subject *subject, size_t site) {
    const fl_rate detected = fl_summary_detected(subject->summary, site);
    set_count(object, "trials", detected.trials);
    set_outcomes(object, subject->summary, site, FL_PLAIN);
    if (fl_run_is_protected(subject->run)) {
        const fl_rate coverage = fl_summary_coverage(subject->summary, site);
        set_estimate(object, "coverage", coverage.estimate);
        set_count(object, "misses", coverage.trials - coverage.events);
        set_count(object, "detections", detected.events);
    }
}

static json_t *sites_json(const fl_subject *subject) {
    json_t *sites = json_array();
    for (size_t i = 0; i < subject->run->site_count; i++) {
        const fl_run_site *site = &subject->run->sites[i];
        if (site->share > 0) {
            json_t *member = json_pack("{s:o, s:f, s:I}", "name", fl_json_text(site->name), "share",
                                       site->share, "population", (json_int_t)site->population);
            set_results(member, subject, i);
            json_array_append_new(sites, member);
        }
    }
    return sites;
}

static void set_campaign(json_t *object, const fl_subject *subject) {
    const fl_run *run = subject->run;
    const char *sampling = fl_run_option(run, "sampling") ?: "uniform";
    json_object_set_new(object, "sampling",
                        fl_json_text(fl_run_is_exhaustive(run) ? "exhaustive" : sampling));
    json_object_set_new(object, "seconds", fl_number_json(run->setup_seconds + run->trial_seconds));
    json_object_set_new(object, "trial_seconds", fl_number_json(run->trial_seconds));
    set_count(object, "planned_trials", fl_run_shard_trials(run));
    set_results(object, subject, FL_ALL_SITES);
    set_causes(object, subject->summary, FL_PLAIN);
    if (fl_run_is_protected(run)) {
        json_t *variant = json_object();
        set_outcomes(variant, subject->summary, FL_ALL_SITES, FL_PROTECTED);
        set_causes(variant, subject->summary, FL_PROTECTED);
        json_object_set_new(object, "protected_variant", variant);
    }
    json_object_set_new(object, "sites", sites_json(subject));
}

static json_t *timings_json(const fl_subject *subject) {
    json_t *results = json_array();
    for (size_t i = 0; i < subject->run->case_count; i++) {
        const fl_run_case *timed = &subject->run->cases[i];
        const fl_timing_summary timing = fl_summarise_timing(timed, subject->confidence);
        json_t *member = json_pack("{s:o}", "workload", fl_json_text(timed->costs.name));
        set_count(member, "samples", timed->pair_count);
        set_estimate(member, "seconds", timing.seconds);
        set_estimate(member, "operations_per_second", timing.operations_a_second);
        if (fl_run_is_protected(subject->run)) {
            set_estimate(member, "protected_seconds", timing.protected_seconds);
            set_estimate(member, "overhead", timing.overhead);
            json_object_set_new(member, "operation_share", fl_number_json(timing.operation_share));
            json_object_set_new(member, "byte_share", fl_number_json(timing.byte_share));
        }
        json_array_append_new(results, member);
    }
    return results;
}

static json_t *common_json(const fl_subject *subject) {
    const fl_run *run = subject->run;
    return json_pack("{s:s, s:o, s:o, s:o, s:o, s:b, s:f, s:f, s:O, s:O}", "command",
                     fl_run_command_name(run), "workload", fl_json_text(run->workload), "arguments",
                     fl_json_texts(run->arguments), "device", fl_json_text(fl_run_device(run)),
                     "run", fl_json_text(run->id), "finished", run->finished, "confidence",
                     subject->confidence, "setup_seconds", run->setup_seconds, "options",
                     run->options, "provenance", run->provenance);
}

json_t *fl_report_json(fl_results *results, const fl_run *run, double confidence, fl_error *error) {
    fl_subject subject = {
        .results = results, .run = run, .confidence = fl_report_confidence(run, confidence)};
    json_auto_t *object = common_json(&subject);
    if (run->command == FL_COMMAND_VERIFY) {
        json_object_set_new(object, "passed", json_boolean(run->passed));
    } else if (run->command == FL_COMMAND_BENCH) {
        json_object_set_new(object, "results", timings_json(&subject));
    } else if (run->command != FL_COMMAND_INJECT) {
        json_object_set_new(object, "seconds",
                            fl_number_json(run->setup_seconds + run->trial_seconds));
    } else {
        g_autoptr(fl_summary) summary = fl_summary_read(results, run, subject.confidence, error);
        if (!summary) {
            return NULL;
        }
        subject.summary = summary;
        set_campaign(object, &subject);
    }
    json_object_update_missing(object, run->facts);
    json_object_del(object, "sources");
    return json_incref(object);
}
