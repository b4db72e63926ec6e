#include "reports/report.h"

#include "reports/model/tables.h"
#include "reports/program/attribution.h"
#include "reports/render.h"
#include "reports/tables.h"

#include <string.h>

static const struct {
    const char *name;
    fl_renderer *render;
} formats[] = {
    {"text", fl_render_text}, {"md", fl_render_markdown}, {"latex", fl_render_latex},
    {"csv", fl_render_csv},   {"json", fl_render_json},
};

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
    {"facts", fl_facts_table, FL_WORKLOAD_COMMANDS, FL_COMMAND_VERIFY, PLAIN},
    {"sites", fl_sites_table, FL_COMMAND_INJECT, FL_COMMAND_INJECT, NEEDS_SUMMARY},
    {"rates", fl_rates_table, FL_COMMAND_INJECT, FL_COMMAND_INJECT, NEEDS_SUMMARY},
    {"bits", fl_bits_table, FL_COMMAND_INJECT, 0, NEEDS_SUMMARY},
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
    if (is_program && (kind->build == fl_sites_table || kind->build == fl_bits_table)) {
        return false;
    }
    return kind->commands & run->command && (kind->needs != NEEDS_PROGRAM || is_program) &&
           (kind->needs != NEEDS_MODEL || fl_is_model_campaign(run));
}

static bool is_wanted(const table_kind *kind, const fl_run *run, const char *name) {
    if (!has_table(run, kind)) {
        return false;
    }
    if (name) {
        return strcmp(kind->name, name) == 0;
    }
    /* One site's table would repeat the rates. */
    return kind->shown & run->command &&
           (kind->build != fl_sites_table || fl_run_selected_sites(run) > 1);
}

static void add_stored_tables(GPtrArray *tables, const fl_subject *subject, const char *wanted) {
    const char *name = NULL;
    json_t *stored = NULL;
    json_object_foreach(json_object_get(subject->run->facts, "tables"), name, stored) {
        const bool chosen =
            wanted ? strcmp(name, wanted) == 0 : json_is_true(json_object_get(stored, "show"));
        fl_table *table = chosen ? fl_stored_table(subject, name) : NULL;
        if (table) {
            g_ptr_array_add(tables, table);
        }
    }
}

static bool add_tables(GPtrArray *tables, fl_subject subject, const char *name, fl_error *error) {
    const size_t first = tables->len;
    g_autoptr(fl_summary) summary = NULL;
    g_autoptr(fl_model_tally) model = NULL;
    g_autoptr(fl_attribution) attribution = NULL;
    for (const table_kind *kind = kinds; kind < kinds + G_N_ELEMENTS(kinds); kind++) {
        if (!is_wanted(kind, subject.run, name)) {
            continue;
        }
        if (kind->needs != PLAIN && !summary) {
            summary = fl_summary_read(subject.results, subject.run, subject.confidence, error);
            if (!summary) {
                return false;
            }
            subject.summary = summary;
        }
        if (kind->needs == NEEDS_MODEL && !model) {
            model = fl_model_tally_read(subject.results, subject.run, summary, subject.confidence,
                                        error);
            if (!model) {
                return false;
            }
            subject.model = model;
        }
        if (kind->needs == NEEDS_PROGRAM && !attribution) {
            attribution = fl_attribution_read(subject.results, subject.run, error);
            if (!attribution) {
                return false;
            }
            subject.attribution = attribution;
        }
        g_ptr_array_add(tables, kind->build(&subject));
    }
    if (!name || tables->len == first) {
        add_stored_tables(tables, &subject, name);
    }
    if (tables->len > first) {
        fl_add_run_notes(tables->pdata[first], &subject);
    }
    return true;
}

static void add_name(GPtrArray *names, const char *name) {
    if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL)) {
        g_ptr_array_add(names, (char *)name);
    }
}

static bool no_such_table(const GPtrArray *runs, const char *wanted, fl_error *error) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < runs->len; i++) {
        const fl_run *run = runs->pdata[i];
        for (size_t j = 0; j < G_N_ELEMENTS(kinds); j++) {
            if (has_table(run, &kinds[j])) {
                add_name(names, kinds[j].name);
            }
        }
        const char *name = NULL;
        json_t *stored = NULL;
        json_object_foreach(json_object_get(run->facts, "tables"), name, stored) {
            add_name(names, name);
        }
    }
    add_name(names, "runs");
    g_ptr_array_add(names, NULL);
    g_autofree char *list = g_strjoinv(", ", (char **)names->pdata);
    return fl_fail(error, FL_BAD_INPUT,
                   "there is no table '%s' here; choose from %s, or another run with --run", wanted,
                   list);
}

static bool build_tables(GPtrArray *tables, fl_results *results, const GPtrArray *runs,
                         const fl_report_request *request, fl_error *error) {
    if (g_strcmp0(request->table, "runs") == 0) {
        g_ptr_array_add(tables, fl_runs_table(results));
        return true;
    }
    for (size_t i = 0; i < runs->len; i++) {
        const fl_run *run = runs->pdata[i];
        const fl_subject subject = {.results = results,
                                    .run = run,
                                    .confidence = fl_report_confidence(run, request->confidence)};
        if (!add_tables(tables, subject, request->table, error)) {
            return false;
        }
    }
    return tables->len > 0 || no_such_table(runs, request->table, error);
}

static fl_renderer *find_renderer(const char *format) {
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (strcmp(formats[i].name, format) == 0) {
            return formats[i].render;
        }
    }
    return NULL;
}

bool fl_report_write(fl_results *results, const GPtrArray *runs, const fl_report_request *request,
                     FILE *stream, fl_error *error) {
    fl_renderer *render = find_renderer(request->format ?: "text");
    if (!render) {
        return fl_fail(error, FL_BAD_INPUT, "the format '%s' is not one of " FL_REPORT_FORMATS,
                       request->format);
    }
    g_autoptr(GPtrArray) tables = g_ptr_array_new_with_free_func((GDestroyNotify)fl_table_free);
    if (!build_tables(tables, results, runs, request, error) || !render(tables, stream, error)) {
        return false;
    }
    fflush(stream);
    return fl_check_stream(stream, error);
}
