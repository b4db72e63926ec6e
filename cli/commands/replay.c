#include "harness/replay.h"
#include "base/number.h"
#include "cli/output.h"
#include "harness/store/results.h"

#include <inttypes.h>
#include <math.h>

/* The latest run may be a suite's: then it must hold just one campaign. */
static fl_run *take_campaign(GPtrArray *runs, fl_error *error) {
    guint found = 0;
    guint campaigns = 0;
    for (guint i = 0; i < runs->len; i++) {
        if (((const fl_run *)runs->pdata[i])->command == FL_COMMAND_INJECT) {
            found = i;
            campaigns++;
        }
    }
    if (campaigns != 1) {
        fl_error_set(error, FL_BAD_INPUT,
                     "%s; choose a run of `inject` with --run, from `faultline list RESULTS`",
                     campaigns ? "the latest suite has several campaigns"
                               : "that run has no trials");
        return NULL;
    }
    return g_ptr_array_steal_index(runs, found);
}

static fl_run *load_trial(const fl_invocation *invocation, fl_trial *trial, fl_error *error) {
    const char *text = invocation->operands->pdata[1];
    uint64_t number = 0;
    if (!fl_parse_count(text, &number)) {
        fl_error_set(error, FL_BAD_INPUT, "'%s' is not a trial's number", text);
        return NULL;
    }
    const char *id = fl_option_text(invocation->options, "run");
    g_autoptr(fl_results) results = fl_results_open(invocation->operands->pdata[0], error);
    g_autoptr(GPtrArray) runs = results ? fl_results_select(results, id, error) : NULL;
    if (!runs) {
        return NULL;
    }
    fl_say_which_run(invocation, runs);
    g_autoptr(fl_run) run = take_campaign(runs, error);
    return run && fl_results_trial(results, run, number, trial, error) ? g_steal_pointer(&run)
                                                                       : NULL;
}

static json_t *hexadecimal(uint64_t bits) {
    return json_sprintf("0x%" PRIx64, bits);
}

static json_t *cell_as_json(fl_column_type type, fl_cell cell) {
    if (type == FL_COLUMN_REAL) {
        return isfinite(cell.real) ? json_real(cell.real) : json_sprintf("%g", cell.real);
    }
    return type == FL_COLUMN_BITS ? hexadecimal(cell.bits) : json_integer(cell.integer);
}

static json_t *record_as_json(const fl_run *run, const fl_trial *trial) {
    const fl_fault *fault = &trial->fault;
    json_t *record = json_pack(
        "{sssIsisososossss}", "site", run->sites[fault->site].name, "position",
        (json_int_t)fault->position, "bit", fault->bit, "mask", hexadecimal(fault->mask), "before",
        hexadecimal(trial->before), "after", hexadecimal(trial->after), "outcome",
        fl_outcome_name(fl_outcome_of(trial->cause)), "cause", fl_cause_name(trial->cause));
    if (fl_run_is_protected(run)) {
        json_object_update_new(
            record, json_pack("{sbssss}", "detected", trial->detected, "protected_outcome",
                              fl_outcome_name(fl_outcome_of(trial->protected_cause)),
                              "protected_cause", fl_cause_name(trial->protected_cause)));
    }
    for (size_t i = 0; i < run->column_count; i++) {
        const char *label = fl_run_label(run, run->columns[i].name, trial->cells[i].integer);
        json_object_set_new(record, run->columns[i].name,
                            label ? json_string(label)
                                  : cell_as_json(run->columns[i].type, trial->cells[i]));
    }
    return record;
}

static char *as_text(const json_t *value) {
    return json_is_string(value) ? g_strdup(json_string_value(value))
                                 : json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(9));
}

static void print_replay(const fl_replay *replay, json_t *stored, json_t *replayed) {
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(replayed, name, value) {
        g_autofree char *now = as_text(value);
        g_autofree char *then = as_text(json_object_get(stored, name));
        const bool same = json_equal(value, json_object_get(stored, name));
        fl_print_line("  %-22s %s%s%s", name, now, same ? "" : ", but stored as ",
                      same ? "" : then);
    }
    for (size_t i = 0; i < json_array_size(replay->explanation); i++) {
        fl_print_line("%s", json_string_value(json_array_get(replay->explanation, i)));
    }
    puts(replay->reproduced ? "The replay reproduced the stored record."
                            : "The replay did NOT reproduce the stored record.");
}

static fl_status replay(const fl_invocation *invocation) {
    fl_error error;
    fl_trial trial;
    fl_replay again;
    json_auto_t *overrides = json_copy(invocation->options->given);
    json_object_del(overrides, "run");
    g_autoptr(fl_run) run = load_trial(invocation, &trial, &error);
    if (!run ||
        !fl_replay_trial(&invocation->console->host, run, &trial, overrides, &again, &error)) {
        return fl_console_fail(invocation->console, &error);
    }
    json_auto_t *stored = record_as_json(run, &trial);
    json_auto_t *replayed = record_as_json(run, &again.trial);
    json_auto_t *explanation = again.explanation;
    fl_console_clear(invocation->console);
    if (fl_option_flag(invocation->options, "json")) {
        json_auto_t *all =
            json_pack("{sssssIsbsOsOsO}", "run", run->id, "workload", run->workload, "trial",
                      (json_int_t)trial.fault.trial, "reproduced", again.reproduced, "stored",
                      stored, "replayed", replayed, "explanation", explanation);
        fl_print_json(all);
    } else {
        fl_print_line("Trial %" PRIu64 " of run %s, %s", trial.fault.trial, run->id,
                      run->arguments ? run->arguments[0] : run->workload);
        print_replay(&again, stored, replayed);
    }
    return again.reproduced ? FL_OK : FL_VERDICT_FAILED;
}

const fl_cli_command fl_replay_command = {
    .name = "replay",
    .command = FL_COMMAND_REPLAY,
    .operands = "RESULTS TRIAL",
    .fewest_operands = 2,
    .most_operands = 2,
    .summary = "Run one stored trial again, and explain it",
    .starts_workers = true,
    .run = replay,
};
