#include "cli/output.h"
#include "reports/model/planner.h"

static const fl_option plan_options[] = {
    {.name = "protect",
     .kind = FL_OPTION_CHOICE,
     .argument = "checksum|duplicate",
     .commands = FL_COMMAND_PLAN,
     .help = "How the plan protects its layers (default: as the run did, or else by checksum)"},
    {.name = "coverage",
     .kind = FL_OPTION_REAL,
     .argument = "SHARE",
     .fallback = "0.99",
     .highest = 1,
     .commands = FL_COMMAND_PLAN,
     .help = "The least lower bound of the plan's coverage"},
    {.name = "rank",
     .kind = FL_OPTION_CHOICE,
     .argument = "mismatch|loss",
     .fallback = "mismatch",
     .commands = FL_COMMAND_PLAN,
     .help = "Rank layers by their mismatches, or by their mean change in loss"},
    {0},
};

/* The run's own, unless --protect names another. */
static fl_protection method_for(const fl_experiment *options, const fl_run *run) {
    const char *name = fl_option_text(options, "protect") ?: fl_run_option(run, "protect");
    return g_strcmp0(name, "duplicate") == 0 ? FL_DUPLICATE : FL_CHECKSUM;
}

/* Of a suite, the last entry that is a campaign on a model. */
static const fl_run *last_campaign(const GPtrArray *runs, fl_error *error) {
    for (guint i = runs->len; i-- > 0;) {
        if (fl_is_model_campaign(runs->pdata[i])) {
            return runs->pdata[i];
        }
    }
    fl_error_set(error, FL_BAD_INPUT,
                 "a plan needs a run of 'faultline inject model:...'; choose one with --run");
    return NULL;
}

static json_t *make_plan(const fl_invocation *invocation, fl_error *error) {
    const fl_experiment *options = invocation->options;
    g_autoptr(fl_results) results = fl_results_open(invocation->operands->pdata[0], error);
    g_autoptr(GPtrArray) runs =
        results ? fl_results_select(results, fl_option_text(options, "run"), error) : NULL;
    const fl_run *run = runs ? last_campaign(runs, error) : NULL;
    if (!run) {
        return NULL;
    }
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    g_ptr_array_add(chosen, (fl_run *)run);
    fl_say_which_run(invocation, chosen);
    const double confidence = fl_option_real(options, "confidence");
    g_autoptr(fl_summary) summary = fl_summary_read(results, run, confidence, error);
    g_autoptr(fl_model_tally) tally =
        summary ? fl_model_tally_read(results, run, summary, confidence, error) : NULL;
    return tally ? fl_make_plan(tally, method_for(options, run), fl_option_choice(options, "rank"),
                                fl_option_real(options, "coverage"), error)
                 : NULL;
}

static bool write_plan(FILE *stream, const void *plan, fl_error *error G_GNUC_UNUSED) {
    json_dumpf(plan, stream, JSON_INDENT(2));
    fputc('\n', stream);
    return true;
}

static double percent(const json_t *object, const char *name) {
    return 100 * json_number_value(json_object_get(object, name));
}

static void describe(const json_t *plan, const char *path) {
    const json_t *evidence = json_object_get(plan, "evidence");
    const json_t *coverage = json_object_get(evidence, "coverage");
    const json_t *gaps = json_object_get(plan, "not_covered");
    fl_print_line("%s protects %zu layers by %s.", path,
                  json_array_size(json_object_get(plan, "layers")),
                  json_string_value(json_object_get(plan, "protect")));
    fl_print_line(
        "Coverage: %.2f%% [%.2f, %.2f] at %g%% confidence, on %lld mismatches that did not "
        "choose the layers.",
        percent(coverage, "value"), percent(coverage, "low"), percent(coverage, "high"),
        percent(evidence, "confidence"),
        json_integer_value(json_object_get(evidence, "mismatches_checked")));
    const char *bits = json_string_value(json_object_get(evidence, "bits"));
    fl_print_line("That is for --fault-in %s, --fault-model %s and --range %s, in %s%s.",
                  json_string_value(json_object_get(evidence, "fault_in")),
                  json_string_value(json_object_get(evidence, "fault_model")),
                  json_string_value(json_object_get(evidence, "range")),
                  bits ? "--bits " : "every bit", bits ?: "");
    fl_print_line(
        "Cost: %.2g%% more memory for weights, and about %.2g%% more time ('bench --plan' "
        "measures it).",
        percent(evidence, "memory"), percent(evidence, "estimated_time"));
    fl_print_line("Not covered:");
    for (size_t i = 0; i < json_array_size(gaps); i++) {
        fl_print_line("  %s", json_string_value(json_array_get(gaps, i)));
    }
}

static fl_status plan(const fl_invocation *invocation) {
    const char *path = fl_option_text(invocation->options, "output") ?: "plan.json";
    fl_error error;
    json_auto_t *made = make_plan(invocation, &error);
    if (!made || !fl_write_document(path, write_plan, made, &error)) {
        return fl_console_fail(invocation->console, &error);
    }
    if (fl_option_flag(invocation->options, "json")) {
        fl_print_json(made);
    } else {
        describe(made, path);
    }
    return FL_OK;
}

const fl_cli_command fl_plan_command = {
    .name = "plan",
    .command = FL_COMMAND_PLAN,
    .operands = "RESULTS",
    .fewest_operands = 1,
    .most_operands = 1,
    .summary = "Choose the cheapest layers to protect, from a campaign on a model",
    .options = plan_options,
    .run = plan,
};
