#include "harness/stepped/adapter.h"

#include "harness/stepped/trials.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

enum {
    /* The first contents, the run's own, and those of a twin or of checkpoints. */
    COPIES_IN_MEMORY = 3
};

typedef struct {
    fl_context *context;
    fl_problem *problem;
    fl_machine machine;
    fl_buffer_trials *trials;
    double error_ratio; /* of the fault-free run */
    bool finite;        /* likewise */
    fl_case timed;
} stepped;

static bool check_setting(const char *text, fl_error *error) {
    return (text[0] != '=' && strchr(text, '=')) ||
           fl_fail(error, FL_BAD_INPUT, "expected NAME=VALUE");
}

const fl_option fl_stepped_options[] = {
    {.name = "set",
     .kind = FL_OPTION_LIST,
     .argument = "NAME=VALUE",
     .check = check_setting,
     .commands = FL_WORKLOAD_COMMANDS,
     .keyed = true,
     .help = "One of the kernel's sizes or settings; may be repeated"},
    {.name = "dtype",
     .kind = FL_OPTION_CHOICE,
     .argument = "native",
     .fallback = "native",
     .commands = FL_WORKLOAD_COMMANDS,
     .help = "A kernel's source fixes its data types"},
    {.name = "fault-in",
     .kind = FL_OPTION_CHOICE,
     .argument = "buffer|instruction",
     .fallback = "buffer",
     .commands = FL_COMMAND_INJECT,
     .keyed = true,
     .help = "What a fault hits: a live buffer, or an operand of a step's instruction on the CPU"},
    {.name = "unconfined",
     .kind = FL_OPTION_FLAG,
     .commands = FL_COMMAND_INJECT,
     .keyed = true,
     .help = "Run instruction faults without Landlock and seccomp: a corrupted trial may then "
             "damage your files"},
    {.name = "protect", /* in the order of fl_guard */
     .kind = FL_OPTION_CHOICE,
     .argument = "none|invariant|duplicate",
     .fallback = "none",
     .commands = FL_WORKLOAD_COMMANDS,
     .keyed = true,
     .help = "The protected variant, which rolls back after an alarm"},
    {0},
};

char *fl_without_preset(const char *name) {
    const bool has_preset = g_str_has_suffix(name, ":small") || g_str_has_suffix(name, ":large");
    return has_preset ? g_strndup(name, (size_t)(strrchr(name, ':') - name)) : g_strdup(name);
}

bool fl_stepped_on_gpu(const fl_context *context) {
    return strcmp(context->device->id, "cpu") != 0;
}

static void describe(fl_context *context, const fl_problem *problem) {
    json_object_update(context->inputs, problem->files);
    json_object_set(context->facts, "parameters", problem->parameters);
    json_object_set_new(context->facts, "criterion", json_string(problem->kernel->criterion));
    for (size_t i = 0; i < json_array_size(problem->remarks); i++) {
        fl_note(context, "%s", json_string_value(json_array_get(problem->remarks, i)));
    }
}

void *fl_stepped_open(fl_context *context, const fl_kernel *kernel, fl_error *error) {
    const fl_experiment *experiment = context->experiment;
    if (fl_option_is(experiment, "protect", "invariant") && !kernel->check) {
        fl_error_set(error, FL_BAD_INPUT, "%s has no invariant: use --protect duplicate",
                     experiment->workload);
        return NULL;
    }
    const size_t memory = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    const fl_problem_request request = {.kernel = kernel,
                                        .large = g_str_has_suffix(experiment->workload, ":large"),
                                        .seed = fl_option_count(experiment, "seed"),
                                        .settings = fl_option_list(experiment, "set"),
                                        .memory_bytes = memory / COPIES_IN_MEMORY};
    fl_problem *problem = fl_problem_new(&request, error);
    if (!problem) {
        fl_error_set(error, error->status, "%s: %s", experiment->workload, error->message);
        return NULL;
    }
    describe(context, problem);
    stepped *work = g_new(stepped, 1);
    *work = (stepped){.context = context, .problem = problem};
    return work;
}

void fl_stepped_close(void *workload) {
    stepped *work = workload;
    fl_buffer_trials_free(work->trials);
    fl_machine_close(&work->machine);
    fl_problem_free(work->problem);
    g_free(work);
}

static bool check_ending(stepped *work, fl_ending ending, fl_error *error) {
    fl_instance *primary = work->machine.primary;
    const char *name = work->context->experiment->workload;
    const bool crashed = fl_instance_went_wild(primary) || ending == FL_CRASHED;
    if (!primary->device->ops->finish(primary->device, error)) {
        return false;
    }
    if (primary->run.launch_failure) {
        return fl_fail(error, FL_CANNOT_RUN, "%s cannot run on %s: %s", name, primary->device->id,
                       primary->run.launch_failure);
    }
    if (crashed) {
        return fl_fail(error, FL_CANNOT_RUN, "%s crashes with no fault", name);
    }
    return ending != FL_GAVE_UP ||
           fl_fail(error, FL_BAD_INPUT, "%s: %s", name, primary->run.stopped);
}

/* One run from the start with no fault. Loading the first contents is not timed. */
static bool run_fault_free(stepped *work, bool protected, double *seconds, fl_error *error) {
    fl_machine *machine = &work->machine;
    fl_device *device = work->context->device;
    fl_instance_load(machine->primary, &work->problem->start, FL_CARRIED);
    if (protected && machine->twin) {
        fl_instance_load(machine->twin, &work->problem->start, FL_CARRIED);
    }
    device->ops->push_range(device, protected ? "protected" : "fault-free");
    device->ops->start_timer(device);
    const fl_ending ending = fl_machine_finish(machine, protected);
    *seconds = device->ops->stop_timer(device);
    device->ops->pop_range(device);
    if (!check_ending(work, ending, error)) {
        return false;
    }
    return (ending != FL_ALARMED && machine->alarms == 0) ||
           fl_fail(error, FL_VERDICT_FAILED, "--protect %s raises the alarm with no fault, on %s",
                   fl_option_text(work->context->experiment, "protect"), device->name);
}

static bool judge_fault_free(stepped *work, fl_error *error) {
    fl_image result = {0};
    const bool saved = fl_instance_save(work->machine.primary, &result, FL_RESULTS);
    work->error_ratio = saved ? fl_problem_verify(work->problem, result.state) : NAN;
    work->finite = saved && !fl_problem_has_non_finite(work->problem, result.state);
    fl_image_clear(&result);
    return saved || fl_fail(error, FL_CANNOT_RUN, "there is no memory for the kernel's result");
}

bool fl_stepped_verify(void *workload, bool *passed, fl_error *error) {
    stepped *work = workload;
    fl_context *context = work->context;
    const fl_guard guard = fl_option_choice(context->experiment, "protect");
    const bool for_trials = context->experiment->command == FL_COMMAND_INJECT;
    double seconds = 0;
    if (!fl_machine_open(&work->machine, work->problem, context->device, guard, for_trials,
                         error) ||
        !run_fault_free(work, false, &seconds, error) || !judge_fault_free(work, error)) {
        return false;
    }
    *passed = work->error_ratio <= 1;
    const json_int_t steps = (json_int_t)work->machine.primary->run.step;
    json_object_set_new(context->facts, "steps", json_integer(steps));
    fl_add_table(context, "verification", "The fault-free run",
                 json_pack("[s s s]", "steps", "error / tolerance", "passed"),
                 json_pack("[[I o? b]]", steps, json_real(work->error_ratio), *passed),
                 context->experiment->command == FL_COMMAND_VERIFY);
    return !*passed || guard == FL_UNGUARDED || run_fault_free(work, true, &seconds, error);
}

bool fl_stepped_result_is_finite(const void *workload) {
    return ((const stepped *)workload)->finite;
}

static bool require_verification(stepped *work, fl_error *error) {
    bool passed = false;
    return fl_stepped_verify(work, &passed, error) &&
           (passed || fl_fail(error, FL_VERDICT_FAILED,
                              "with no fault, %s fails its verification on %s: the error is %.3g "
                              "times the tolerance",
                              work->context->experiment->workload, work->context->device->name,
                              work->error_ratio));
}

bool fl_stepped_golden(void *workload, fl_golden *golden, fl_error *error) {
    stepped *work = workload;
    if (!require_verification(work, error)) {
        return false;
    }
    work->trials = fl_buffer_trials_new(&work->machine, work->context->experiment, golden, error);
    return work->trials != NULL;
}

bool fl_stepped_run_trials(void *workload, const fl_batch *batch, fl_error *error) {
    stepped *work = workload;
    fl_device *device = work->context->device;
    device->ops->push_range(device, "trials");
    const bool done = fl_buffer_trials_run(work->trials, batch, error);
    device->ops->pop_range(device);
    return done;
}

bool fl_stepped_cases(void *workload, const fl_case **cases, size_t *count, fl_error *error) {
    stepped *work = workload;
    if (!require_verification(work, error)) {
        return false;
    }
    const fl_problem *problem = work->problem;
    const fl_setup *costs = &problem->declared;
    const double steps = (double)work->machine.primary->run.step;
    const double checks = 1 + ceil(steps / (double)costs->check_every);
    const bool takes_snapshots = work->machine.primary->run.step > costs->check_every;
    const double snapshot = takes_snapshots ? (double)fl_problem_bytes(problem, FL_CARRIED) : 0;
    fl_case *timed = &work->timed;
    *timed = (fl_case){.name = work->context->experiment->workload,
                       .operations = steps * costs->step_operations,
                       .bytes = (double)fl_problem_bytes(problem, FL_LIVE | FL_SCRATCHES)};
    if (work->machine.guard == FL_BY_INVARIANT) {
        timed->protection_operations = checks * costs->check_operations;
        timed->protection_bytes = snapshot + (double)fl_problem_bytes(problem, FL_INVARIANT_DATA);
    } else if (work->machine.guard == FL_BY_TWIN) {
        timed->protection_operations = timed->operations;
        timed->protection_bytes = snapshot + timed->bytes;
    }
    json_object_update_new(work->context->facts,
                           json_pack("{s:f, s:f}", "operations", timed->operations, "bytes_moved",
                                     steps * costs->step_bytes));
    *cases = timed;
    *count = 1;
    return true;
}

bool fl_stepped_time(void *workload, G_GNUC_UNUSED size_t index, fl_variant variant, uint64_t runs,
                     double *seconds, fl_error *error) {
    *seconds = 0;
    for (uint64_t i = 0; i < runs; i++) {
        double once = 0;
        if (!run_fault_free(workload, variant == FL_PROTECTED, &once, error)) {
            return false;
        }
        *seconds += once;
    }
    return true;
}
