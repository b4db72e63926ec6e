/* What every table of a run says about it. */
#include "reports/entry_text.h"
#include "reports/tables.h"

#include <inttypes.h>
#include <string.h>

double fl_report_confidence(const fl_run *run, double requested) {
    const double stored = json_number_value(json_object_get(run->options, "confidence"));
    const bool has_samples = run->command & (FL_COMMAND_INJECT | FL_COMMAND_BENCH);
    return requested > 0 && has_samples ? requested : stored;
}

char *fl_workload_label(const fl_run *run) {
    g_autofree char *arguments = run->arguments ? g_strjoinv(" ", run->arguments) : NULL;
    return g_strjoin(" ", run->workload, arguments, NULL);
}

char *fl_short_workload_label(const fl_run *run) {
    const bool is_model = g_str_has_prefix(run->workload, "model:");
    const bool is_program = strcmp(run->workload, "--") == 0 && run->arguments && *run->arguments;
    const char *name =
        is_program ? run->arguments[0] : run->workload + (is_model ? strlen("model:") : 0);
    g_autofree char *base =
        *name == '/' || *name == '.' ? g_path_get_basename(name) : g_strdup(name);
    g_autofree char *rest =
        is_program && run->arguments[1] ? g_strjoinv(" ", run->arguments + 1) : NULL;
    return g_strjoin(" ", base, rest, NULL);
}

bool fl_did_not_pass(const fl_run *run) {
    return fl_run_has_verdict(run) && !run->passed;
}

bool fl_has_random_weights(const fl_run *run) {
    return g_str_has_prefix(run->workload, "model:synthetic/");
}

static void add_option(GString *caption, const fl_run *run, const char *name, const char *lead) {
    const char *value = fl_run_option(run, name);
    if (value) {
        g_string_append_printf(caption, "%s%s", lead, value);
    }
}

char *fl_fault_model_label(const fl_run *run) {
    const char *target = fl_run_option(run, "fault-in");
    const bool lasts = g_strcmp0(fl_run_option(run, "fault-duration"), "permanent") == 0;
    g_autofree char *model = g_strconcat(fl_run_option(run, "fault-model") ?: "unknown",
                                         lasts ? " (permanent)" : "", NULL);
    return g_strjoin(", in ", model, g_strcmp0(target, "both") == 0 ? "inputs and outputs" : target,
                     NULL);
}

char *fl_fault_limits(const fl_run *run) {
    static const char *const limits[] = {"bits", "range", "sites", "functions", "files", "classes"};
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
        const char *value = fl_run_option(run, limits[i]);
        if (value && !(strcmp(limits[i], "range") == 0 && strcmp(value, "any") == 0)) {
            g_string_append_printf(text, "%s%s %s", text->len ? ", " : "", limits[i], value);
        }
    }
    return g_string_free(text, text->len == 0);
}

const char *fl_protection_label(const fl_run *run) {
    const char *method = fl_run_option(run, "protect") ?: "none";
    if (fl_run_option(run, "plan")) {
        return "plan";
    }
    return strcmp(method, "none") != 0 ? method : "built in";
}

static void add_campaign(GString *caption, const fl_run *run) {
    const bool exhaustive = fl_run_is_exhaustive(run);
    g_string_append_printf(caption, " %" PRIu64 "%s trials", run->trial_count,
                           exhaustive ? " exhaustive" : "");
    if (run->shard.count > 1) {
        g_string_append_printf(caption, " (shard %" PRIu64 "/%" PRIu64 " of %" PRIu64 ")",
                               run->shard.index, run->shard.count, run->planned_trials);
    }
    g_autofree char *faults = fl_fault_model_label(run);
    g_autofree char *limits = fl_fault_limits(run);
    g_string_append_printf(caption, "; fault model %s%s%s", faults, limits ? ", " : "",
                           limits ?: "");
    if (!exhaustive && g_strcmp0(fl_run_option(run, "sampling"), "importance") == 0) {
        g_string_append(caption, "; importance sampling");
    }
    g_string_append_c(caption, '.');
}

char *fl_run_caption(const fl_subject *subject) {
    const fl_run *run = subject->run;
    GString *caption = g_string_new(NULL);
    g_string_printf(caption, "Run %s on %s", run->id, fl_run_device(run));
    add_option(caption, run, "dtype", ", ");
    if (g_strcmp0(fl_run_option(run, "protect"), "none") != 0) {
        add_option(caption, run, "protect", ", protected by ");
    }
    add_option(caption, run, "plan", ", protected by the plan ");
    g_string_append_c(caption, '.');
    if (run->command == FL_COMMAND_INJECT) {
        add_campaign(caption, run);
    }
    const char *criterion = json_string_value(json_object_get(run->facts, "criterion"));
    if (criterion) {
        g_string_append_printf(caption, " Criterion: %s.", criterion);
    }
    if (subject->confidence > 0) {
        g_string_append_printf(caption, " Intervals at %.10g%% confidence.",
                               100 * subject->confidence);
    }
    return g_string_free(caption, FALSE);
}

fl_table *fl_run_table(const fl_subject *subject, const char *name, const char *title) {
    g_autofree char *workload = fl_workload_label(subject->run);
    g_autofree char *whole_title = g_strdup_printf("%s: %s", title, workload);
    fl_table *table = fl_table_new(name, whole_title);
    table->caption = fl_run_caption(subject);
    table->confidence = subject->confidence;
    table->subject_start = strlen(title);
    table->run = subject->run->id;
    return table;
}

void fl_add_run_notes(fl_table *table, const fl_subject *subject) {
    const fl_run *run = subject->run;
    GPtrArray *own = g_steal_pointer(&table->notes);
    table->notes = g_ptr_array_new_with_free_func(g_free);
    if (!run->finished) {
        fl_table_note(table,
                      "This run is UNFINISHED, with %" PRIu64 " of %" PRIu64
                      " trials; repeat its command to resume it.",
                      run->trial_count, fl_run_shard_trials(run));
    }
    const json_t *notes = json_object_get(run->facts, "notes");
    for (size_t i = 0; i < json_array_size(notes); i++) {
        const char *note = json_string_value(json_array_get(notes, i));
        if (note) {
            fl_table_note(table, "%s", note);
        }
    }
    const double unseen = subject->summary ? fl_summary_unseen_share(subject->summary) : 0;
    if (unseen > 0) {
        g_autoptr(GString) share = g_string_new(NULL);
        fl_append_readable(share, fl_real_entry(unseen), "%");
        fl_table_note(
            table, "No trial speaks for %s of the faults; the bounds allow for any outcome there.",
            share->str);
    }
    g_ptr_array_extend_and_steal(table->notes, own);
}
