/* Rates: overall, by site and by bit. */

#include "reports/tables.h"

#include <math.h>
#include <stdlib.h>

/* Up to this many sites are all shown, in the workload's order. Of more, the worst come first. */
enum {
    FEW_SITES = 100,
    WORST_SITES = 36
};

void fl_note_weights(fl_table *table, const fl_run *run) {
    if (fl_run_is_by_importance(run)) {
        fl_table_note(table, "Faults were drawn by importance: rates are reweighted, and counts "
                             "are plain, so their ratio is no rate.");
    }
}

static void add_rate_row(fl_table *table, const char *variant, const char *measure, fl_rate rate) {
    fl_table_add(table, fl_text_entry(variant));
    fl_table_add(table, fl_text_entry(measure));
    fl_table_add(table, fl_count_entry(rate.events));
    fl_table_add(table, fl_count_entry(rate.trials));
    fl_table_add(table, fl_estimate_entry(rate.estimate));
}

/* Success is always split by cause; the other outcomes, by the causes that occurred. */
static void add_variant(fl_table *table, const fl_summary *summary, fl_variant variant) {
    const char *name = variant == FL_PLAIN ? "unprotected" : "protected";
    for (fl_outcome outcome = 0; outcome < FL_OUTCOME_COUNT; outcome++) {
        add_rate_row(table, name, fl_outcome_name(outcome),
                     fl_summary_outcome(summary, FL_ALL_SITES, variant, outcome));
        for (fl_cause cause = 0; cause < FL_CAUSE_COUNT; cause++) {
            if (fl_outcome_of(cause) != outcome) {
                continue;
            }
            const fl_rate rate = fl_summary_cause(summary, FL_ALL_SITES, variant, cause);
            if (outcome == FL_SUCCESS || rate.events > 0) {
                g_autofree char *measure =
                    g_strdup_printf("%s: %s", fl_outcome_name(outcome), fl_cause_name(cause));
                add_rate_row(table, name, measure, rate);
            }
        }
    }
}

static fl_rate complement(fl_rate rate) {
    const fl_estimate of = rate.estimate;
    return (fl_rate){
        rate.trials - rate.events, rate.trials, {1 - of.value, 1 - of.high, 1 - of.low}};
}

fl_table *fl_rates_table(const fl_subject *subject) {
    static const fl_table_column columns[] = {
        {.name = "variant"},
        {.name = "measure"},
        {.name = "events"},
        {.name = "trials", .heading = "of"},
        {.name = "rate", .unit = "%", .estimates = true},
    };
    const fl_summary *summary = subject->summary;
    fl_table *table = fl_run_table(subject, "rates", "Outcome rates");
    fl_table_add_columns(table, columns, G_N_ELEMENTS(columns));
    add_variant(table, summary, FL_PLAIN);
    if (fl_run_is_protected(subject->run)) {
        const fl_rate coverage = fl_summary_coverage(summary, FL_ALL_SITES);
        add_variant(table, summary, FL_PROTECTED);
        add_rate_row(table, "protected", "detected", fl_summary_detected(summary, FL_ALL_SITES));
        add_rate_row(table, "protected", "coverage", coverage);
        add_rate_row(table, "protected", "missed", complement(coverage));
    }
    fl_note_weights(table, subject->run);
    if (fl_run_selected_sites(subject->run) > 1 && !fl_run_is_by_importance(subject->run)) {
        fl_table_note(table, "Rates are weighted by the sites' shares; events are plain counts.");
    }
    return table;
}

static void add_sdc_columns(fl_table *table) {
    static const fl_table_column columns[] = {
        {.name = "trials"},
        {.name = "sdc", .heading = "SDCs"},
        {.name = "sdc_rate", .heading = "SDC rate", .unit = "%", .estimates = true},
    };
    fl_table_add_columns(table, columns, G_N_ELEMENTS(columns));
}

static void add_sdc(fl_table *table, fl_rate sdc) {
    fl_table_add(table, fl_count_entry(sdc.trials));
    fl_table_add(table, fl_count_entry(sdc.events));
    fl_table_add(table, fl_estimate_entry(sdc.estimate));
}

/* The columns that only some runs need. */
typedef struct {
    bool interruptions;
    bool coverage;
} extras;

static extras add_extra_columns(fl_table *table, const fl_subject *subject) {
    static const fl_table_column interruption = {"interruption_rate", "interruption rate", "%",
                                                 true};
    static const fl_table_column coverage[] = {
        {.name = "coverage", .unit = "%", .estimates = true},
        {.name = "misses"},
    };
    const extras wanted = {
        fl_summary_outcome(subject->summary, FL_ALL_SITES, FL_PLAIN, FL_INTERRUPTION).events > 0,
        fl_run_is_protected(subject->run),
    };
    fl_table_add_columns(table, &interruption, wanted.interruptions);
    fl_table_add_columns(table, coverage, wanted.coverage ? G_N_ELEMENTS(coverage) : 0);
    return wanted;
}

static void add_extras(fl_table *table, extras wanted, fl_rate interruptions, fl_rate coverage) {
    if (wanted.interruptions) {
        fl_table_add(table, fl_estimate_entry(interruptions.estimate));
    }
    if (wanted.coverage) {
        fl_table_add(table, fl_estimate_entry(coverage.estimate));
        fl_table_add(table, fl_count_entry(coverage.trials - coverage.events));
    }
}

typedef struct {
    size_t site;
    fl_rate sdc;
    fl_estimate vulnerability; /* the site's share times its SDC rate */
    size_t rank;               /* 0 for a site with no trial */
} ranked_site;

static int in_site_order(const void *left, const void *right) {
    const size_t a = ((const ranked_site *)left)->site;
    const size_t b = ((const ranked_site *)right)->site;
    return (a > b) - (a < b);
}

static int worst_first(const void *left, const void *right) {
    /* fmax puts the NaN of a site with no trial last. */
    const double a = fmax(((const ranked_site *)left)->vulnerability.value, -1);
    const double b = fmax(((const ranked_site *)right)->vulnerability.value, -1);
    return a == b ? in_site_order(left, right) : (a < b) - (a > b);
}

/* The selected sites, worst first. Equal ones share a rank. */
static GArray *rank_sites(const fl_subject *subject) {
    GArray *sites = g_array_new(FALSE, FALSE, sizeof(ranked_site));
    for (size_t i = 0; i < subject->run->site_count; i++) {
        const double share = subject->run->sites[i].share;
        if (share > 0) {
            const fl_rate sdc = fl_summary_outcome(subject->summary, i, FL_PLAIN, FL_SDC);
            const fl_estimate rate = sdc.estimate;
            const ranked_site site = {
                i, sdc, {share * rate.value, share * rate.low, share * rate.high}, 0};
            g_array_append_val(sites, site);
        }
    }
    g_array_sort(sites, worst_first);
    for (size_t i = 0; i < sites->len; i++) {
        ranked_site *site = &g_array_index(sites, ranked_site, i);
        if (site->sdc.trials > 0) {
            const bool tied = i > 0 && site[-1].vulnerability.value == site->vulnerability.value;
            site->rank = tied ? site[-1].rank : i + 1;
        }
    }
    return sites;
}

fl_table *fl_sites_table(const fl_subject *subject) {
    static const fl_table_column identity[] = {{.name = "site"}, {.name = "share", .unit = "%"}};
    static const fl_table_column ranking[] = {
        {.name = "vulnerability", .heading = "share x rate", .unit = "%", .estimates = true},
        {.name = "rank"},
    };
    fl_table *table = fl_run_table(subject, "sites", "Rates by site");
    fl_table_add_columns(table, identity, G_N_ELEMENTS(identity));
    add_sdc_columns(table);
    fl_table_add_columns(table, ranking, G_N_ELEMENTS(ranking));
    const extras wanted = add_extra_columns(table, subject);
    g_autoptr(GArray) sites = rank_sites(subject);
    if (sites->len <= FEW_SITES) {
        g_array_sort(sites, in_site_order);
    } else {
        table->shown_rows = WORST_SITES;
    }
    for (size_t i = 0; i < sites->len; i++) {
        const ranked_site *site = &g_array_index(sites, ranked_site, i);
        fl_table_add(table, fl_text_entry(subject->run->sites[site->site].name));
        fl_table_add(table, fl_real_entry(subject->run->sites[site->site].share));
        add_sdc(table, site->sdc);
        fl_table_add(table, fl_estimate_entry(site->vulnerability));
        fl_table_add(table, site->rank ? fl_count_entry(site->rank) : (fl_entry){0});
        add_extras(table, wanted,
                   fl_summary_outcome(subject->summary, site->site, FL_PLAIN, FL_INTERRUPTION),
                   fl_summary_coverage(subject->summary, site->site));
    }
    fl_note_weights(table, subject->run);
    return table;
}

fl_table *fl_bits_table(const fl_subject *subject) {
    const fl_summary *summary = subject->summary;
    fl_table *table = fl_run_table(subject, "bits", "Rates by bit");
    fl_table_add_columns(table, &(fl_table_column){.name = "bit"}, 1);
    add_sdc_columns(table);
    const extras wanted = add_extra_columns(table, subject);
    for (unsigned bit = 0; bit < FL_MAX_BITS; bit++) {
        const fl_rate sdc = fl_summary_bit_outcome(summary, bit, FL_SDC);
        if (sdc.trials > 0) {
            fl_table_add(table, fl_count_entry(bit));
            add_sdc(table, sdc);
            add_extras(table, wanted, fl_summary_bit_outcome(summary, bit, FL_INTERRUPTION),
                       fl_summary_bit_coverage(summary, bit));
        }
    }
    fl_note_weights(table, subject->run);
    if (table->entries->len == 0) {
        fl_table_note(table, "No trial flipped a single bit.");
    }
    return table;
}
