#include "reports/dossier.h"

#include "reports/model/tables.h"
#include "reports/program/attribution.h"

#include <string.h>

typedef struct {
    const char *name;
    fl_table *(*build)(const fl_subject *subject);
    unsigned commands; /* whose runs have it */
    unsigned shown;    /* the commands that show it by default */
    enum {
        PLAIN,
        NEEDS_SUMMARY,
        NEEDS_MODEL,
        NEEDS_PROGRAM
    } needs;
} table_kind;

static const table_kind kinds[] = {
    {"facts", fl_facts_table, ~0U, FL_COMMAND_VERIFY, PLAIN},
    {"sites", fl_sites_table, FL_COMMAND_INJECT, FL_COMMAND_INJECT, NEEDS_SUMMARY},
    {"rates", fl_rates_table, FL_COMMAND_INJECT, FL_COMMAND_INJECT, NEEDS_SUMMARY},
    {"bits", fl_bits_table, FL_COMMAND_INJECT, 0, NEEDS_SUMMARY},
    {"site-bits", fl_site_bits_table, FL_COMMAND_INJECT, 0, NEEDS_SUMMARY},
    {"model", fl_model_table, FL_COMMAND_INJECT, FL_COMMAND_INJECT, NEEDS_MODEL},
    {"layers", fl_layers_table, FL_COMMAND_INJECT, 0, NEEDS_MODEL},
    {"tokens", fl_tokens_table, FL_COMMAND_INJECT, 0, NEEDS_MODEL},
    {"curves", fl_curves_table, FL_COMMAND_INJECT, 0, NEEDS_MODEL},
    {"functions", fl_functions_table, FL_COMMAND_INJECT, FL_COMMAND_INJECT, NEEDS_PROGRAM},
    {"lines", fl_lines_table, FL_COMMAND_INJECT, 0, NEEDS_PROGRAM},
    {"classes", fl_classes_table, FL_COMMAND_INJECT, 0, NEEDS_PROGRAM},
    {"types", fl_types_table, FL_COMMAND_INJECT, 0, NEEDS_PROGRAM},
    {"bits", fl_operand_bits_table, FL_COMMAND_INJECT, 0, NEEDS_PROGRAM},
    {"trials", fl_trials_table, FL_COMMAND_INJECT, 0, PLAIN},
    {"timings", fl_timings_table, FL_COMMAND_BENCH, FL_COMMAND_BENCH, PLAIN},
};

static bool has_table(const fl_run *run, const table_kind *kind) {
    const bool is_program = fl_is_program_campaign(run);
    /* A program's sites are its operand types, and a bit means little without its type. */
    if (is_program && kind->needs == NEEDS_SUMMARY && kind->build != fl_rates_table) {
        return false;
    }
    return kind->commands & run->command && (kind->needs != NEEDS_PROGRAM || is_program) &&
           (kind->needs != NEEDS_MODEL || fl_is_model_campaign(run));
}

static const table_kind *find_kind(const fl_run *run, const char *name) {
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (strcmp(kinds[i].name, name) == 0 && has_table(run, &kinds[i])) {
            return &kinds[i];
        }
    }
    return NULL;
}

GPtrArray *fl_dossier_table_names(const fl_dossier *dossier, bool by_default) {
    const fl_run *run = dossier->run;
    GPtrArray *names = g_ptr_array_new();
    for (const table_kind *kind = kinds; kind < kinds + G_N_ELEMENTS(kinds); kind++) {
        /* One site's table would repeat the rates. */
        const bool is_shown = kind->shown & run->command &&
                              (kind->build != fl_sites_table || fl_run_selected_sites(run) > 1);
        if (has_table(run, kind) && (is_shown || !by_default)) {
            g_ptr_array_add(names, (char *)kind->name);
        }
    }
    const char *name = NULL;
    json_t *stored = NULL;
    json_object_foreach(json_object_get(run->facts, "tables"), name, stored) {
        if (!find_kind(run, name) &&
            (json_is_true(json_object_get(stored, "show")) || !by_default)) {
            g_ptr_array_add(names, (char *)name);
        }
    }
    return names;
}

static bool has_failed(const fl_dossier *dossier) {
    return dossier->collection->failure.status != FL_OK;
}

const fl_summary *fl_dossier_summary(fl_dossier *dossier) {
    fl_subject *subject = &dossier->subject;
    if (!subject->summary && dossier->run->command == FL_COMMAND_INJECT && !has_failed(dossier)) {
        fl_read_campaign(subject->results, subject->run, subject->confidence, &dossier->reading,
                         &dossier->collection->failure);
        subject->summary = dossier->reading.summary;
        subject->model = dossier->reading.model;
        subject->attribution = dossier->reading.attribution;
    }
    return subject->summary;
}

fl_table *fl_dossier_table(fl_dossier *dossier, const char *name) {
    fl_table *table = g_hash_table_lookup(dossier->tables, name);
    if (table) {
        return table;
    }
    const table_kind *kind = find_kind(dossier->run, name);
    if (!kind) {
        table = fl_stored_table(&dossier->subject, name);
    } else if (kind->needs == PLAIN || fl_dossier_summary(dossier)) {
        table = kind->build(&dossier->subject);
    }
    if (table) {
        g_hash_table_insert(dossier->tables, g_strdup(name), table);
    }
    return table;
}

/* Adds what tells the run from others of its command and workload. */
static char *label_of(const fl_run *run, const GPtrArray *runs) {
    static const char *const options[] = {"dtype", "protect", "fault-in", "fault-duration"};
    g_autofree char *workload = fl_short_workload_label(run);
    bool differs[G_N_ELEMENTS(options)] = {false};
    bool has_twin = false;
    for (guint i = 0; i < runs->len; i++) {
        const fl_run *other = runs->pdata[i];
        g_autofree char *other_workload = fl_short_workload_label(other);
        if (other == run || other->command != run->command ||
            strcmp(other_workload, workload) != 0) {
            continue;
        }
        bool is_twin = true;
        for (size_t j = 0; j < G_N_ELEMENTS(options); j++) {
            if (g_strcmp0(fl_run_option(run, options[j]), fl_run_option(other, options[j])) != 0) {
                differs[j] = true;
                is_twin = false;
            }
        }
        has_twin |= is_twin;
    }
    GString *label = g_string_new(workload);
    for (size_t j = 0; j < G_N_ELEMENTS(options); j++) {
        const char *value = differs[j] ? fl_run_option(run, options[j]) : NULL;
        if (value) {
            g_string_append_printf(label, ", %s", strcmp(value, "none") ? value : "unprotected");
        }
    }
    if (!run->finished) {
        g_string_append(label, " (unfinished)");
    } else if (has_twin) {
        g_string_append_printf(label, " (run %s)", run->id);
    }
    return g_string_free(label, FALSE);
}

fl_collection *fl_collection_new(fl_results *results, const GPtrArray *runs, double confidence) {
    fl_collection *collection = g_new(fl_collection, 1);
    *collection =
        (fl_collection){results, confidence, g_new(fl_dossier, runs->len), runs->len, {0}};
    for (guint i = 0; i < runs->len; i++) {
        const fl_run *run = runs->pdata[i];
        collection->dossiers[i] = (fl_dossier){
            .collection = collection,
            .run = run,
            .label = label_of(run, runs),
            .subject = {.results = results,
                        .run = run,
                        .confidence = fl_report_confidence(run, confidence)},
            .tables = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                            (GDestroyNotify)fl_table_free),
        };
    }
    return collection;
}

void fl_collection_free(fl_collection *collection) {
    if (!collection) {
        return;
    }
    for (size_t i = 0; i < collection->count; i++) {
        fl_dossier *dossier = &collection->dossiers[i];
        g_hash_table_unref(dossier->tables);
        fl_reading_clear(&dossier->reading);
        g_free(dossier->label);
    }
    g_free(collection->dossiers);
    g_free(collection);
}

bool fl_collection_check(const fl_collection *collection, fl_error *error) {
    if (collection->failure.status != FL_OK) {
        *error = collection->failure;
    }
    return collection->failure.status == FL_OK;
}

size_t fl_collection_count(const fl_collection *collection, fl_command command) {
    size_t count = 0;
    for (size_t i = 0; i < collection->count; i++) {
        count += collection->dossiers[i].run->command == command;
    }
    return count;
}

char *fl_case_name(const fl_dossier *dossier, size_t index) {
    g_autofree char *part = fl_case_label(dossier->run, index);
    return part ? g_strdup_printf("%s (%s)", dossier->label, part) : g_strdup(dossier->label);
}

double fl_shared_confidence(const fl_collection *collection) {
    const double confidence = collection->dossiers[0].subject.confidence;
    for (size_t i = 1; i < collection->count; i++) {
        if (collection->dossiers[i].subject.confidence != confidence) {
            return 0;
        }
    }
    return confidence;
}
