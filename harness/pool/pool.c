#include "harness/pool/pool.h"

#include "base/clock.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

enum {
    /* A workload may reorder a window, and pay for each window once for each of its inputs. */
    LARGEST_WINDOW = 1 << 18,
    TICK_MILLISECONDS = 100,

    /* A worker hangs if it is silent for a second, plus this many of its golden runs. */
    GOLDEN_RUNS_TO_A_HANG = 20,
};

/* A window of the work, and the succession of workers that run it. */
typedef struct {
    fl_process worker;
    enum {
        OPENING,
        PREPARING,
        IDLE,
        RUNNING
    } state;
    uint64_t next;    /* all of the window's places below this one are done */
    uint64_t end;     /* of the window */
    uint64_t sent_to; /* the end of the places that the worker was asked for */
    bool suspect;     /* the trial at `next` has cost one worker, and now runs alone */
    double patience;  /* seconds */
    double last_heard;
} slot;

typedef struct {
    fl_session *session;
    fl_work *work;
    slot *slots;
    size_t slot_count;
    uint64_t unassigned; /* the first place in no window yet */
} trial_pool;

fl_work fl_work_new(uint64_t first, uint64_t stride, uint64_t count) {
    return (fl_work){first, stride, count, g_malloc0(count / 8 + 1), .explanation = json_array()};
}

void fl_work_clear(fl_work *work) {
    g_free(work->done);
    json_decref(work->explanation);
}

void fl_work_grow(fl_work *work, uint64_t count) {
    const size_t bytes = work->count / 8 + 1;
    work->done = g_realloc(work->done, count / 8 + 1);
    memset(work->done + bytes, 0, count / 8 + 1 - bytes);
    work->count = count;
}

static bool is_done(const fl_work *work, uint64_t place) {
    return work->done[place / 8] >> place % 8 & 1;
}

static uint64_t trial_at(const fl_work *work, uint64_t place) {
    return work->first + place * work->stride;
}

bool fl_work_mark(fl_work *work, uint64_t trial) {
    const uint64_t place = (trial - work->first) / work->stride;
    if (place >= work->count || trial_at(work, place) != trial || is_done(work, place)) {
        return false;
    }
    work->done[place / 8] |= (uint8_t)(1 << place % 8);
    work->done_count++;
    return true;
}

static void skip_done(const fl_work *work, slot *lane) {
    while (lane->next < lane->end && is_done(work, lane->next)) {
        lane->next++;
        lane->suspect = false;
    }
}

/* Windows shrink towards the end, so that several workers finish together. */
static bool find_work(trial_pool *pool, slot *lane) {
    skip_done(pool->work, lane);
    while (lane->next == lane->end && pool->unassigned < pool->work->count) {
        const uint64_t left = pool->work->count - pool->unassigned;
        const uint64_t share = pool->slot_count == 1 ? left : left / (4 * pool->slot_count) + 1;
        lane->next = pool->unassigned;
        lane->end = lane->next + MIN(share, LARGEST_WINDOW);
        pool->unassigned = lane->end;
        skip_done(pool->work, lane);
    }
    return lane->next < lane->end;
}

static void send_trials(const fl_work *work, slot *lane) {
    lane->sent_to = lane->suspect ? lane->next + 1 : lane->end;
    g_autofree uint64_t *trials = g_new(uint64_t, lane->sent_to - lane->next);
    size_t count = 0;
    for (uint64_t place = lane->next; place < lane->sent_to; place++) {
        if (!is_done(work, place)) {
            trials[count++] = trial_at(work, place);
        }
    }
    fl_process_send(&lane->worker, FL_ASK_TRIALS, trials, count * sizeof *trials);
    lane->state = RUNNING;
    lane->last_heard = fl_seconds();
}

static bool keep_busy(trial_pool *pool, slot *lane, fl_error *error) {
    if ((lane->worker.pid && lane->state != IDLE) || !find_work(pool, lane)) {
        return true;
    }
    if (lane->worker.pid) {
        send_trials(pool->work, lane);
        return true;
    }
    if (!fl_process_start(&lane->worker, error)) {
        return false;
    }
    fl_process_send_json(&lane->worker, FL_ASK_OPEN, json_incref(pool->session->request));
    fl_process_send_json(&lane->worker, FL_ASK_GOLDEN, NULL);
    lane->state = OPENING;
    return true;
}

static void become_ready(slot *lane, const json_t *prepared) {
    const double golden_seconds = json_number_value(json_object_get(prepared, "seconds"));
    lane->patience = 1 + GOLDEN_RUNS_TO_A_HANG * golden_seconds;
    lane->state = IDLE;
}

static bool take_answer(trial_pool *pool, slot *lane, json_t *answer, fl_error *error) {
    const fl_session *session = pool->session;
    if (lane->state == OPENING) {
        lane->state = PREPARING;
        return json_equal(answer, session->opened) ||
               fl_fail(error, FL_CANNOT_RUN, "the inputs changed while the campaign was running");
    }
    if (lane->state == PREPARING) {
        become_ready(lane, answer);
        return json_equal(json_object_get(answer, "golden"),
                          json_object_get(session->prepared, "golden")) ||
               fl_fail(error, FL_CANNOT_RUN, "two fault-free runs found different sites");
    }
    lane->state = IDLE;
    json_array_extend(pool->work->explanation, json_object_get(answer, "explanation"));
    skip_done(pool->work, lane);
    return lane->next >= lane->sent_to ||
           fl_fail(error, FL_CANNOT_RUN, "the workload never reported trial %" PRIu64,
                   trial_at(pool->work, lane->next));
}

static bool take_trial(trial_pool *pool, const slot *lane, const fl_trial *trial, fl_error *error) {
    fl_work *work = pool->work;
    const uint64_t number = trial->fault.trial;
    if (trial->fault.site >= pool->session->golden.site_count || trial->cause >= FL_CAUSE_COUNT ||
        trial->protected_cause >= FL_CAUSE_COUNT) {
        return fl_fail(error, FL_CANNOT_RUN, "the record of trial %" PRIu64 " is damaged", number);
    }
    if (number < trial_at(work, lane->next) || number >= trial_at(work, lane->sent_to) ||
        !fl_work_mark(work, number)) {
        return fl_fail(error, FL_CANNOT_RUN,
                       "the workload reported trial %" PRIu64 " twice, or without being asked",
                       number);
    }
    return work->keep(work, trial, error);
}

static bool take_reply(trial_pool *pool, slot *lane, const fl_message *reply, fl_error *error) {
    if (reply->type == FL_TRIAL && reply->size == sizeof(fl_trial)) {
        fl_trial trial;
        memcpy(&trial, reply->data, sizeof trial);
        return take_trial(pool, lane, &trial, error);
    }
    /* The first worker has already said all that the others say while they set up. */
    fl_host *host = lane->state == RUNNING ? pool->session->host : NULL;
    json_auto_t *answer = NULL;
    return fl_process_receive(&lane->worker, reply, host, &answer, error) &&
           (!answer || take_answer(pool, lane, answer, error));
}

static bool lose_worker(trial_pool *pool, slot *lane, bool hung, fl_error *error) {
    if (!pool->session->workload->may_crash || lane->state != RUNNING) {
        return fl_process_lost(&lane->worker, error);
    }
    const int status = fl_process_end(&lane->worker);
    if (!hung && WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL) {
        return fl_fail(error, FL_CANNOT_RUN,
                       "a worker died of SIGKILL, which is no outcome of a trial and may mean that "
                       "memory ran out: run the command again to resume, perhaps with a lower -j");
    }
    skip_done(pool->work, lane);
    if (!lane->suspect) {
        lane->suspect = lane->next < lane->sent_to;
        return true;
    }
    const fl_cause death = WIFSIGNALED(status) ? FL_CAUSE_CRASH : FL_CAUSE_EXIT_STATUS;
    fl_trial trial = {0};
    trial.fault = fl_sampler_draw(pool->session->sampler, trial_at(pool->work, lane->next));
    trial.cause = trial.protected_cause = (uint8_t)(hung ? FL_CAUSE_HANG : death);
    return take_trial(pool, lane, &trial, error);
}

static bool listen_to(trial_pool *pool, slot *lane, bool readable, double polled, fl_error *error) {
    if (!readable) {
        const bool hung = lane->worker.pid && lane->state == RUNNING &&
                          pool->session->workload->may_crash &&
                          polled - lane->last_heard > lane->patience;
        return !hung || lose_worker(pool, lane, true, error);
    }
    if (!fl_channel_fill(&lane->worker.channel)) {
        return lose_worker(pool, lane, false, error);
    }
    for (fl_message reply; fl_channel_take(&lane->worker.channel, &reply);) {
        if (!take_reply(pool, lane, &reply, error)) {
            return false;
        }
    }
    lane->last_heard = fl_seconds();
    return true;
}

/* Until every request has its answer: a workload may still fail after its last record. */
static bool drive(trial_pool *pool, fl_error *error) {
    g_autofree struct pollfd *watched = g_new(struct pollfd, pool->slot_count + 1);
    for (;;) {
        bool busy = false;
        for (size_t i = 0; i < pool->slot_count; i++) {
            slot *lane = &pool->slots[i];
            if (!keep_busy(pool, lane, error)) {
                return false;
            }
            const bool waiting = lane->worker.unanswered > 0;
            watched[i] = (struct pollfd){waiting ? lane->worker.channel.descriptor : -1, POLLIN, 0};
            busy |= waiting;
        }
        if (!busy) {
            return true;
        }
        const double polled = fl_seconds();
        if (!fl_await(pool->session->host, watched, pool->slot_count, TICK_MILLISECONDS, error)) {
            return false;
        }
        for (size_t i = 0; i < pool->slot_count; i++) {
            if (!listen_to(pool, &pool->slots[i], watched[i].revents != 0, polled, error)) {
                return false;
            }
        }
        if (pool->work->tick && !pool->work->tick(pool->work, error)) {
            return false;
        }
    }
}

static bool drive_and_review(trial_pool *pool, fl_error *error) {
    fl_work *work = pool->work;
    do {
        if (!drive(pool, error) || (work->review && !work->review(work, error))) {
            return false;
        }
    } while (pool->unassigned < work->count);
    return true;
}

bool fl_pool_run(fl_session *session, fl_work *work, fl_error *error) {
    const bool many =
        session->workload->may_crash && strcmp(fl_session_device(session, "id"), "cpu") == 0;
    const size_t slot_count = many ? session->jobs : 1;
    g_autofree slot *slots = g_new0(slot, slot_count);
    slots[0].worker = session->worker;
    session->worker = (fl_process){0};
    become_ready(&slots[0], session->prepared);
    const bool finished =
        drive_and_review(&(trial_pool){session, work, slots, slot_count, 0}, error);
    for (size_t i = 0; i < slot_count; i++) {
        fl_process_end(&slots[i].worker);
    }
    return finished;
}
