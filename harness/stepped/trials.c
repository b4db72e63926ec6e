#include "harness/stepped/trials.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_CHECKPOINTS = 64,
    GOLDEN_RUNS_TO_A_HANG = 4,
    MEMORY_SHARE = 8 /* the checkpoints of a worker on every core take this part of memory */
};

enum {
    STEP,
    ELEMENT,
    STEPS_RUN,
    ERROR_RATIO,
    ALARM_STEP,
    COLUMN_COUNT
};

static const fl_column columns[COLUMN_COUNT] = {
    {"step", FL_COLUMN_INTEGER},       {"element", FL_COLUMN_INTEGER},
    {"steps_run", FL_COLUMN_INTEGER},  {"error_over_tolerance", FL_COLUMN_REAL},
    {"alarm_step", FL_COLUMN_INTEGER},
};

struct fl_buffer_trials {
    fl_machine *machine;
    const fl_problem *problem;
    bool naive;
    fl_image golden;
    double golden_ratio;
    bool golden_is_finite;
    size_t spacing; /* steps between checkpoints */
    fl_image checkpoints[MOST_CHECKPOINTS];
    fl_image result; /* of a trial on a GPU */
    size_t site_count;
    fl_site sites[FL_MAX_BUFFERS];
    size_t buffer_of_site[FL_MAX_BUFFERS];
};

void fl_buffer_trials_free(fl_buffer_trials *trials) {
    if (trials) {
        for (size_t i = 0; i < MOST_CHECKPOINTS; i++) {
            fl_image_clear(&trials->checkpoints[i]);
        }
        fl_image_clear(&trials->golden);
        fl_image_clear(&trials->result);
        g_free(trials);
    }
}

static bool keep(const fl_instance *instance, fl_image *image, unsigned roles, fl_error *error) {
    if (!fl_instance_save(instance, image, roles)) {
        return fl_fail(error, FL_CANNOT_RUN, "there is no memory for the kernel's checkpoints");
    }
    for (size_t i = 0; i < FL_MAX_BUFFERS; i++) {
        fl_pages_seal(&image->arrays[i]);
    }
    return true;
}

/* The first buffer of these roles that differs between two states on the host, or NULL. */
static const char *first_difference(const fl_problem *problem, const void *left, const void *right,
                                    unsigned roles) {
    for (size_t i = 0; i < problem->buffer_count; i++) {
        const fl_buffer_spec *buffer = &problem->buffers[i];
        if (fl_buffer_is(buffer, roles) &&
            memcmp(fl_buffer_in(buffer, left), fl_buffer_in(buffer, right), buffer->bytes) != 0) {
            return buffer->name;
        }
    }
    return NULL;
}

/* A checkpoint costs each worker a copy into fresh memory, and saves each trial a few steps, so
 * the best number grows with the root of the trials. */
static size_t worthwhile_checkpoints(const fl_experiment *experiment) {
    const bool open_ended = fl_option_given(experiment, "half-width") ||
                            fl_option_given(experiment, "relative-half-width") ||
                            fl_option_flag(experiment, "exhaustive");
    const double count = 2 * sqrt((double)fl_option_count(experiment, "trials"));
    return open_ended ? MOST_CHECKPOINTS : (size_t)CLAMP(count, 2, MOST_CHECKPOINTS);
}

static size_t choose_spacing(const fl_problem *problem, size_t steps, size_t most) {
    const size_t memory = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    const size_t budget = memory / MEMORY_SHARE / g_get_num_processors();
    const size_t count = MIN(budget / fl_problem_bytes(problem, FL_CARRIED) + 1, most);
    return (steps + count - 1) / count;
}

/* Fails unless the fault-free run that has just ended repeated the golden one. */
static bool check_rerun(const fl_buffer_trials *trials, fl_ending ending, const char *complaint,
                        fl_error *error) {
    const fl_problem *problem = trials->problem;
    fl_image last = {0};
    const bool kept = keep(trials->machine->primary, &last, FL_RESULTS | FL_INPUTS, error);
    const char *input =
        kept ? first_difference(problem, last.state, problem->start.state, FL_INPUTS) : NULL;
    const bool repeated = kept && ending == FL_FINISHED && last.step == trials->golden.step &&
                          !first_difference(problem, last.state, trials->golden.state, FL_RESULTS);
    fl_image_clear(&last);
    if (input) {
        return fl_fail(error, FL_BAD_INPUT, "the kernel writes its input '%s': use FL_ROLE_STATE",
                       input);
    }
    return kept && (repeated || fl_fail(error, FL_BAD_INPUT, "%s", complaint));
}

/* --naive keeps this one alone: its rollbacks resume too, so it needs the same self-check. */
static size_t middle_checkpoint(const fl_buffer_trials *trials) {
    return (trials->golden.step + trials->spacing - 1) / trials->spacing / 2;
}

static bool take_checkpoints(fl_buffer_trials *trials, fl_error *error) {
    fl_machine *machine = trials->machine;
    fl_instance *primary = machine->primary;
    fl_instance_load(primary, &trials->problem->start, FL_CARRIED);
    fl_machine_arm(machine);
    fl_ending ending = FL_RUNNING;
    for (size_t i = 0; ending == FL_RUNNING && primary->run.step < trials->golden.step; i++) {
        const bool needed = !trials->naive || i == middle_checkpoint(trials);
        if (needed && !keep(primary, &trials->checkpoints[i], FL_CARRIED, error)) {
            return false;
        }
        fl_instance_poison_scratch(primary);
        ending = fl_machine_advance(machine, primary->run.step + trials->spacing);
    }
    return check_rerun(trials, ending,
                       "two fault-free runs differ: the kernel keeps something outside its state, "
                       "reads scratch that the step has not written, or has a race; or the device "
                       "is faulty",
                       error);
}

/* Hidden state that step 0 resets survives a rerun from the start, but not one from the middle. */
static bool check_resuming(fl_buffer_trials *trials, fl_error *error) {
    fl_machine *machine = trials->machine;
    fl_instance_load(machine->primary, &trials->checkpoints[middle_checkpoint(trials)], FL_CARRIED);
    return check_rerun(trials, fl_machine_advance(machine, trials->golden.step),
                       "a fault-free run that resumes from a checkpoint differs from a whole one: "
                       "the kernel keeps something outside its state, such as a static variable",
                       error);
}

static void list_sites(fl_buffer_trials *trials) {
    for (size_t i = 0; i < trials->problem->buffer_count; i++) {
        const fl_buffer_spec *buffer = &trials->problem->buffers[i];
        if (fl_buffer_is(buffer, FL_LIVE)) {
            trials->buffer_of_site[trials->site_count] = i;
            trials->sites[trials->site_count++] =
                (fl_site){.name = buffer->name,
                          .population = buffer->count * trials->golden.step,
                          .weight = (double)buffer->bytes,
                          .dtype = buffer->dtype};
        }
    }
}

fl_buffer_trials *fl_buffer_trials_new(fl_machine *machine, const fl_experiment *experiment,
                                       fl_golden *golden, fl_error *error) {
    const fl_problem *problem = machine->primary->problem;
    const size_t steps = machine->primary->run.step;
    fl_buffer_trials *trials = g_new0(fl_buffer_trials, 1);
    trials->machine = machine;
    trials->problem = problem;
    trials->naive = fl_option_flag(experiment, "naive");
    trials->spacing = choose_spacing(problem, steps, worthwhile_checkpoints(experiment));
    machine->step_limit = GOLDEN_RUNS_TO_A_HANG * steps;
    if (!keep(machine->primary, &trials->golden, FL_RESULTS, error) ||
        !take_checkpoints(trials, error) || !check_resuming(trials, error)) {
        fl_buffer_trials_free(trials);
        return NULL;
    }
    trials->golden_ratio = fl_problem_verify(problem, trials->golden.state);
    trials->golden_is_finite = !fl_problem_has_non_finite(problem, trials->golden.state);
    list_sites(trials);
    *golden = (fl_golden){trials->sites, trials->site_count, columns, COLUMN_COUNT};
    return trials;
}

/* Brings the machine, with no fault, to a step from which the variant can run on. */
static void rewind_machine(fl_buffer_trials *trials, size_t fault_step, bool protected) {
    fl_machine *machine = trials->machine;
    const size_t interval = protected ? trials->problem->declared.check_every : 1;
    const size_t step = trials->naive ? 0 : fault_step / interval * interval;
    /* A GPU has no guards between buffers, so an earlier trial may have written to any of them. */
    if (trials->naive || !machine->primary->on_cpu) {
        fl_instance_load(machine->primary, &trials->problem->start, ~0U);
        if (protected && machine->twin) {
            fl_instance_reload(machine->twin, ~0U);
        }
        if (protected && step > 0) {
            fl_machine_arm(machine);
        }
    }
    if (!trials->naive) {
        fl_instance_load(machine->primary, &trials->checkpoints[step / trials->spacing],
                         FL_CARRIED);
        fl_machine_advance(machine, step);
    }
    if (protected && machine->twin) {
        fl_instance_copy(machine->twin, machine->primary);
    }
}

static bool judge_result(fl_buffer_trials *trials, fl_cause *cause, double *ratio,
                         fl_error *error) {
    const fl_instance *primary = trials->machine->primary;
    if (!primary->on_cpu && !fl_instance_save(primary, &trials->result, FL_RESULTS)) {
        return fl_fail(error, FL_CANNOT_RUN, "there is no memory for a trial's result");
    }
    const void *result = primary->on_cpu ? primary->state : trials->result.state;
    if (!first_difference(trials->problem, result, trials->golden.state, FL_RESULTS)) {
        *cause = FL_CAUSE_IDENTICAL;
        *ratio = trials->golden_ratio;
    } else if (trials->golden_is_finite && fl_problem_has_non_finite(trials->problem, result)) {
        *cause = FL_CAUSE_NOT_FINITE;
    } else {
        *ratio = fl_problem_verify(trials->problem, result);
        *cause = *ratio <= 1 ? FL_CAUSE_TOLERATED : FL_CAUSE_WRONG_RESULT;
    }
    return true;
}

static bool run_variant(fl_buffer_trials *trials, fl_upset *upset, bool protected, uint8_t *outcome,
                        double *ratio, fl_error *error) {
    static const fl_cause causes[] = {[FL_GAVE_UP] = FL_CAUSE_EXIT_STATUS,
                                      [FL_CRASHED] = FL_CAUSE_CRASH,
                                      [FL_HUNG] = FL_CAUSE_HANG,
                                      [FL_ALARMED] = FL_CAUSE_STOPPED};
    fl_machine *machine = trials->machine;
    fl_instance *primary = machine->primary;
    rewind_machine(trials, upset->step, protected);
    upset->delivered = false;
    machine->upset = upset;
    const fl_ending ending = fl_machine_finish(machine, protected);
    machine->upset = NULL;
    fl_cause cause = causes[ending];
    *ratio = NAN;
    if (ending == FL_FINISHED && !judge_result(trials, &cause, ratio, error)) {
        return false;
    }
    if (!primary->device->ops->finish(primary->device, error) || primary->run.launch_failure) {
        abort();
    }
    if (!upset->delivered) {
        return fl_fail(error, FL_CANNOT_RUN, "the run ended before the fault of trial %" PRIu64,
                       upset->fault->trial);
    }
    if (fl_buffer_is(&trials->problem->buffers[upset->buffer], FL_INPUTS)) {
        fl_instance_write(primary, upset->buffer, upset->element, upset->before);
    }
    *outcome = (uint8_t)cause;
    return true;
}

static void explain(const fl_buffer_trials *trials, const fl_batch *batch, const fl_trial *trial) {
    const fl_cell *cells = trial->cells;
    fl_explain(batch, "The fault hit %s[%" PRId64 "] after %" PRId64 " of %zu steps.",
               trials->sites[trial->fault.site].name, cells[ELEMENT].integer, cells[STEP].integer,
               trials->golden.step);
    if (!isnan(cells[ERROR_RATIO].real)) {
        fl_explain(batch, "The error is %.3g times the tolerance; with no fault it is %.3g.",
                   cells[ERROR_RATIO].real, trials->golden_ratio);
    }
    if (trial->detected) {
        fl_explain(batch, "The check after step %" PRId64 " raised the alarm.",
                   cells[ALARM_STEP].integer);
    }
}

static bool run_trial(fl_buffer_trials *trials, fl_trial *trial, fl_error *error) {
    const fl_machine *machine = trials->machine;
    const size_t buffer = trials->buffer_of_site[trial->fault.site];
    const size_t count = trials->problem->buffers[buffer].count;
    fl_upset upset = {.fault = &trial->fault,
                      .buffer = buffer,
                      .element = trial->fault.position % count,
                      .step = trial->fault.position / count};
    if (!run_variant(trials, &upset, false, &trial->cause, &trial->cells[ERROR_RATIO].real,
                     error)) {
        return false;
    }
    trial->before = upset.before;
    trial->after = fl_fault_apply(&trial->fault, upset.before);
    trial->protected_cause = trial->cause;
    trial->cells[STEP].integer = (int64_t)upset.step;
    trial->cells[ELEMENT].integer = (int64_t)upset.element;
    trial->cells[STEPS_RUN].integer = (int64_t)machine->primary->run.step;
    double unused = 0;
    if (machine->guard != FL_UNGUARDED &&
        !run_variant(trials, &upset, true, &trial->protected_cause, &unused, error)) {
        return false;
    }
    trial->detected = machine->alarms > 0;
    trial->cells[ALARM_STEP].integer = trial->detected ? (int64_t)machine->first_alarm_step : -1;
    return true;
}

bool fl_buffer_trials_run(fl_buffer_trials *trials, const fl_batch *batch, fl_error *error) {
    for (size_t i = 0; i < batch->count; i++) {
        fl_trial trial = {.fault = batch->faults[i]};
        if (!run_trial(trials, &trial, error)) {
            return false;
        }
        explain(trials, batch, &trial);
        batch->emit(batch, &trial);
    }
    return true;
}
