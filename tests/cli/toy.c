/* The whole program around toy workloads whose results are known on paper, and which misbehave on
 * request. A fault hits one byte: bits 6 and 7 give an sdc, and protection detects bit 7 alone.
 * So the sdc rate is 1/4 and the coverage 1/2. A run takes 1 ms, and 1.25 ms when protected. */
#include "cli/command.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* A slower build sets this. */
#ifndef TOY_PACE
#define TOY_PACE 1
#endif

static const fl_site sites[] = {{"left", 100, 1, FL_INT8, 0}, {"right", 28, 1, FL_INT8, 0}};
static const fl_column columns[] = {{"square", FL_COLUMN_INTEGER}};
static const fl_case cases[] = {{"toy", 1e6, 1e3, 1e4, 10}};

static const fl_option options[] = {
    {.name = "data",
     .kind = FL_OPTION_PATH,
     .argument = "FILE",
     .commands = FL_WORKLOAD_COMMANDS,
     .help = "An input"},
    {.name = "mischief",
     .kind = FL_OPTION_CHOICE,
     .argument = "none|crash|killed|exit|hang|stall|crash-in-company|twice|skip|fail|drift",
     .fallback = "none",
     .commands = FL_WORKLOAD_COMMANDS,
     .help = "What to do at one trial"},
    {.name = "at",
     .kind = FL_OPTION_COUNT,
     .argument = "TRIAL",
     .fallback = "7",
     .highest = 1e9,
     .commands = FL_COMMAND_INJECT,
     .help = "That trial"},
    {0},
};

static bool is_toy(const char *name) {
    return strcmp(name, "toy") == 0 || strcmp(name, "--") == 0;
}

static bool is_fragile(const char *name) {
    return strcmp(name, "fragile") == 0;
}

static void *open_toy(fl_context *context, fl_error *error) {
    const fl_experiment *experiment = context->experiment;
    const char *path =
        experiment->arguments ? experiment->arguments[0] : fl_option_text(experiment, "data");
    g_autofree char *data = NULL;
    if (path && !g_file_get_contents(path, &data, NULL, NULL)) {
        fl_error_set(error, FL_BAD_INPUT, "cannot read %s", path);
        return NULL;
    }
    if (data) {
        json_object_set_new(context->inputs, "data", json_string(data));
    }
    json_object_set_new(context->facts, "threads",
                        json_integer((json_int_t)fl_option_count(experiment, "jobs")));
    puts("a stray print");
    fflush(stdout);
    return context;
}

static bool does(const fl_context *context, const char *mischief) {
    return fl_option_is(context->experiment, "mischief", mischief);
}

static bool verify(void *toy, bool *passed, G_GNUC_UNUSED fl_error *error) {
    *passed = !does(toy, "fail");
    return true;
}

static bool find_golden(G_GNUC_UNUSED void *toy, fl_golden *golden, G_GNUC_UNUSED fl_error *error) {
    *golden = (fl_golden){sites, G_N_ELEMENTS(sites), columns, G_N_ELEMENTS(columns)};
    return true;
}

static fl_trial judge(const fl_fault *fault, bool protected) {
    fl_trial trial = {.fault = *fault, .before = fault->position};
    trial.after = fl_fault_apply(fault, trial.before);
    trial.cause = fault->bit >= 6 ? FL_CAUSE_WRONG_RESULT : FL_CAUSE_TOLERATED;
    trial.detected = protected && fault->bit == 7;
    trial.protected_cause = trial.detected ? FL_CAUSE_IDENTICAL : trial.cause;
    trial.cells[0].integer = (int64_t)(fault->position * fault->position);
    return trial;
}

/* Returns how many times to report the trial. */
static int misbehave(const fl_context *context, const fl_batch *batch, fl_trial *trial) {
    if (does(context, "crash") || (does(context, "crash-in-company") && batch->count > 1)) {
        signal(SIGSEGV, SIG_DFL); /* past the sanitizer's handler */
        raise(SIGSEGV);
    }
    if (does(context, "killed")) {
        raise(SIGKILL);
    }
    if (does(context, "exit")) {
        _exit(9);
    }
    if (does(context, "stall")) {
        context->say(context, "stalled");
    }
    while (does(context, "hang") || does(context, "stall")) {
        pause();
    }
    trial->cells[0].integer += does(context, "drift") ? getpid() : 0;
    return 1 + does(context, "twice") - does(context, "skip");
}

static bool run_trials(void *toy, const fl_batch *batch, G_GNUC_UNUSED fl_error *error) {
    const fl_context *context = toy;
    const uint64_t at = fl_option_count(context->experiment, "at");
    const bool protected = !fl_option_is(context->experiment, "protect", "none");
    const bool backwards = is_toy(context->experiment->workload);
    for (size_t i = 0; i < batch->count; i++) {
        const fl_fault *fault = &batch->faults[backwards ? batch->count - 1 - i : i];
        fl_trial trial = judge(fault, protected);
        fl_explain(batch, "Bit %d flipped.", fault->bit);
        for (int n = fault->trial == at ? misbehave(context, batch, &trial) : 1; n > 0; n--) {
            batch->emit(batch, &trial);
        }
    }
    return true;
}

static bool list_cases(G_GNUC_UNUSED void *toy, const fl_case **list, size_t *count,
                       G_GNUC_UNUSED fl_error *error) {
    *list = cases;
    *count = G_N_ELEMENTS(cases);
    return true;
}

static bool time_runs(void *toy, G_GNUC_UNUSED size_t index, fl_variant variant, uint64_t runs,
                      double *seconds, fl_error *error) {
    *seconds = TOY_PACE * (double)runs * (variant == FL_PROTECTED ? 1.25e-3 : 1e-3);
    g_usleep((gulong)(*seconds * 1e6));
    return !does(toy, "fail") || fl_fail(error, FL_CANNOT_RUN, "the toy's timer broke");
}

static void close_toy(G_GNUC_UNUSED void *toy) {
}

int main(int argc, char **argv) {
    const fl_workload toy = {
        .family = "toy",
        .examples = (const fl_example[]){{"toy", "Reports its trials backwards"}, {0}},
        .options = options,
        .matches = is_toy,
        .open = open_toy,
        .verify = verify,
        .golden = find_golden,
        .run_trials = run_trials,
        .cases = list_cases,
        .time = time_runs,
        .close = close_toy,
    };
    fl_workload fragile = toy;
    fragile.family = "fragile";
    fragile.examples = (const fl_example[]){{"fragile", "May crash"}, {0}};
    fragile.matches = is_fragile;
    fragile.may_crash = true;
    fragile.cpu_only = true;
    return fl_cli_main(argc, argv, (const fl_workload *[]){&toy, &fragile, NULL});
}
