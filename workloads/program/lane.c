#include "workloads/program/lane.h"

#include "workloads/program/explain.h"
#include "workloads/program/inspect.h"

#include <math.h>
#include <signal.h>

enum {
    /* A trial meets its twin after this share of the golden run's instructions. */
    WINDOWS_IN_A_RUN = 128,
    /* Leases left unspent put this share of an unsteady run, at most, out of reach. */
    LEASES_A_THREAD = 1000,
    MOST_ATTEMPTS = 100,
};

/* One trial under way. */
typedef struct {
    fl_lane *lane;
    const fl_population *population;
    fl_trial *trial;
    const fl_code_operand *operand;
    fl_injection injection;
    fl_patience patience;
    fl_debugger debugger;
    bool is_delivered;
    bool has_hung;
    bool has_converged;
    int wait_status;
} attempt;

/* Where the runtime is to find a position. Threads that share out work differently in each run
 * have no lasting positions of their own, so they count together. */
static fl_start aim(const attempt *run, uint64_t position, bool pooled) {
    const fl_population *population = run->population;
    fl_start start = {FL_MODE_TRIAL, .position = position, .limits = run->lane->program->limits};
    start.buffers_stderr = run->lane->program->buffers_stderr;
    if (population->is_scaled) {
        start.position =
            (uint64_t)((unsigned __int128)position * population->total / FL_SCALED_POPULATION);
    }
    if (pooled) {
        start.thread = FL_ANY_THREAD;
        start.lease = 1 + population->total / LEASES_A_THREAD / population->threads->len;
        return start;
    }
    while (start.position >= g_array_index(population->threads, uint64_t, start.thread)) {
        start.position -= g_array_index(population->threads, uint64_t, start.thread++);
    }
    return start;
}

static bool may_fork(const attempt *run) {
    const fl_program *program = run->lane->program;
    return !run->lane->batch->explanation && !fl_option_flag(program->experiment, "naive") &&
           run->population->is_steady && !program->is_threaded && !program->is_wrapped &&
           !program->limits.starts_processes;
}

/* An early stop never changes an outcome, so it is tried only while it pays. */
static uint64_t choose_window(const attempt *run) {
    const fl_lane *lane = run->lane;
    const fl_program *program = lane->program;
    const double left = 1 - (double)run->trial->fault.position / (double)run->population->total;
    const double chance = (lane->early_stops + 2.0) / (lane->meetings + 4.0);
    const double cost = (lane->meeting_seconds + 1e-3) / (lane->meetings + 1.0);
    const uint64_t window = FL_WINDOW_SLACK + 1 + program->instructions / WINDOWS_IN_A_RUN;
    /* A trial that rejoins the golden run must be sure to end inside its budget. */
    const bool is_exact = !program->output_varies &&
                          program->instructions + 2 * window < program->limits.instructions;
    return is_exact && chance * left * program->cpu_seconds > cost ? window : 0;
}

static bool answer_reached(attempt *run, const fl_event *event, fl_error *error) {
    fl_lane *lane = run->lane;
    const fl_program *program = lane->program;
    const fl_experiment *experiment = program->experiment;
    fl_fault *fault = &run->trial->fault;
    run->operand = fl_catalog_operand(&program->catalog, event->reached.operand);
    fl_catalog_describe(&program->catalog, run->operand, event->reached.offset, run->trial->cells);
    if (!run->population->shape) {
        fl_random random =
            fl_random_stream(fl_option_count(experiment, "seed"), "operand bits", fault->trial);
        fl_sampler_draw_bits(fl_catalog_shape(&program->catalog, run->operand)->sampler, &random,
                             fault);
    }
    fault->mask &= UINT64_MAX >> (64 - run->operand->width);

    fl_injection *injection = &run->injection;
    *injection = (fl_injection){fault->mask, event->reached.offset, fault->replaces,
                                .waits_for_debugger = fl_option_flag(experiment, "gdb")};
    /* Otherwise the server takes the fault itself, and the next trial gets a new one. */
    injection->forks = may_fork(run) && event->reached.can_fork &&
                       fl_inspect_can_fork(lane->server.pid, program->sandbox.path, injection);
    if (injection->forks) {
        injection->window = choose_window(run);
        fl_scratch_empty(lane->cell.trial_files);
        if (!fl_scratch_copy(lane->cell.files, lane->cell.trial_files, error)) {
            return false;
        }
    }
    fl_child_order(&lane->server, &(fl_order){.injection = *injection});
    return true;
}

static bool take_delivery(attempt *run, const fl_event *event, fl_error *error) {
    const fl_program *program = run->lane->program;
    run->is_delivered = true;
    run->trial->before = event->delivered.before;
    run->trial->after = event->delivered.after;
    /* Generous: arithmetic on subnormal numbers can be many times slower, and is no hang. */
    const double factor = fl_option_real(program->experiment, "hang-factor");
    run->patience = (fl_patience){event->delivered.pid, 2 + 10 * factor * program->cpu_seconds,
                                  1 + factor * program->wall_seconds};
    if (!run->injection.waits_for_debugger) {
        return true;
    }
    run->patience = (fl_patience){event->delivered.pid, INFINITY, INFINITY};
    return fl_debugger_start(&run->debugger, event, error);
}

static void meet_twin(attempt *run, const fl_event *event) {
    fl_lane *lane = run->lane;
    run->has_converged = fl_inspect_has_converged(event);
    lane->meetings++;
    lane->early_stops += run->has_converged;
    /* Forking the twin and removing it cost about as much again as its own time. */
    lane->meeting_seconds += 2e-6 * (double)event->paused.twin_microseconds;
    fl_child_order(&lane->server, &(fl_order){.has_converged = run->has_converged});
}

static bool take_event(attempt *run, const fl_event *event, fl_error *error) {
    if (event->kind == FL_EVENT_FAILED) {
        return fl_fail(error, FL_CANNOT_RUN, "%.*s", (int)sizeof event->failure, event->failure);
    }
    if (event->kind == FL_EVENT_REACHED && !run->operand) {
        return answer_reached(run, event, error);
    }
    if (event->kind == FL_EVENT_DELIVERED && !run->is_delivered) {
        return take_delivery(run, event, error);
    }
    if (event->kind == FL_EVENT_PAUSED) {
        meet_twin(run, event);
    }
    run->has_hung |= event->kind == FL_EVENT_HANG;
    run->trial->detected |= event->kind == FL_EVENT_ALARM;
    return true;
}

/* Follows the trial until it, or the run that should have reached it, has ended. */
static bool follow(attempt *run, fl_error *error) {
    fl_child *server = &run->lane->server;
    const double timeout = run->lane->program->sandbox.timeout;
    /* A server's own time includes all its forks so far. */
    run->patience = (fl_patience){server->pid, may_fork(run) ? INFINITY : timeout, timeout};
    for (fl_event event;;) {
        const fl_child_news news = fl_child_await(server, &run->patience, &event);
        if (news == FL_CHILD_ENDED) {
            run->wait_status = server->wait_status;
            return !run->injection.forks || fl_fail(error, FL_CANNOT_RUN, "its fork server died");
        }
        if (news == FL_CHILD_OVERDUE) {
            if (!run->is_delivered) {
                return fl_fail(error, FL_CANNOT_RUN, "the program stalled before its fault");
            }
            run->has_hung = true;
            kill(run->injection.forks ? run->patience.pid : -server->pid, SIGKILL);
            run->patience = (fl_patience){server->pid, INFINITY, INFINITY};
        } else if (event.kind == FL_EVENT_ENDED && run->injection.forks) {
            run->wait_status = event.wait_status;
            return true;
        } else if (!take_event(run, &event, error)) {
            return false;
        }
    }
}

static bool try_at(attempt *run, const fl_start *start, fl_error *error) {
    fl_lane *lane = run->lane;
    if (lane->server.pid && lane->server_site == run->trial->fault.site) {
        fl_child_order(&lane->server, &(fl_order){.position = start->position});
    } else {
        fl_child_stop(&lane->server);
        lane->server_site = run->trial->fault.site;
        const fl_launch launch = {lane->program->command, start,
                                  .weights = run->population->weights};
        if (!fl_child_start(&lane->server, &lane->cell, &launch, error)) {
            return false;
        }
    }
    const bool followed = follow(run, error);
    fl_debugger_await(&run->debugger);
    return followed;
}

static bool judge(attempt *run, fl_error *error) {
    const fl_lane *lane = run->lane;
    const int folder = run->injection.forks ? lane->cell.trial_files : lane->cell.files;
    /* A script carries on after its program has died, and what it then leaves is no SDC. */
    const bool has_died = lane->program->is_wrapped && !lane->server.inner_has_exited;
    fl_cause cause = run->has_hung ? FL_CAUSE_HANG : has_died ? FL_CAUSE_CRASH : FL_CAUSE_IDENTICAL;
    if (cause == FL_CAUSE_IDENTICAL && !run->has_converged &&
        !fl_judge_run(&lane->program->judge, &lane->cell, folder, run->wait_status, &cause,
                      error)) {
        return false;
    }
    if (cause != FL_CAUSE_IDENTICAL && !fl_scratch_check_room(folder, error)) {
        return false;
    }
    run->trial->cause = (uint8_t)cause;
    run->trial->protected_cause = (uint8_t)(run->trial->detected ? FL_CAUSE_STOPPED : cause);
    return !lane->batch->explanation ||
           fl_explain_trial(lane->program, lane->batch, run->trial, run->operand, folder,
                            run->wait_status, error);
}

bool fl_lane_run(fl_lane *lane, const fl_fault *fault, fl_trial *trial, fl_error *error) {
    const fl_program *program = lane->program;
    const fl_population *population =
        &g_array_index(program->populations, fl_population, fault->site);
    fl_random redraws = fl_random_stream(fl_option_count(program->experiment, "seed"),
                                         "operand position", fault->trial);
    uint64_t position = fault->position;
    /* A run that varies may end before the position drawn. Drawing again keeps faults uniform over
     * what such runs do execute. */
    for (int i = 0; i < (population->is_scaled ? MOST_ATTEMPTS : 1); i++) {
        *trial = (fl_trial){.fault = *fault};
        attempt run = {.lane = lane, .population = population, .trial = trial};
        const fl_start start = aim(&run, position, !population->is_steady || i > 0);
        if (!try_at(&run, &start, error)) {
            return false;
        }
        if (run.is_delivered) {
            return judge(&run, error);
        }
        position = fl_random_below(&redraws, FL_SCALED_POPULATION);
    }
    return fl_fail(error, FL_CANNOT_RUN,
                   "the program ended before its fault, so its runs are not all alike");
}
