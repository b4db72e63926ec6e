#include "harness/timing/side_by_side.h"

#include "harness/store/run.h"
#include "harness/timing/rounds.h"

#include <math.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

enum {
    FEWEST_ROUNDS = 12,
    USUAL_ROUNDS = 48,
    MOST_ROUNDS = 144,
    MOST_QUARTETS = 200 /* of one case in one round */
};

static const double slice_seconds = 5e-4;

/* A case gets more rounds until its 99% intervals are no wider than this on either side. Past the
 * usual rounds it goes on only if more of them can help. */
static const double wanted_half_width = 0.02;
static const double hopeless_half_width = 0.07;

typedef struct {
    fl_session *session;
    const fl_run *run;
    const char *programs[FL_BUILD_COUNT];
    fl_process workers[FL_BUILD_COUNT];
    json_t *cases[FL_BUILD_COUNT]; /* as each build lists them */
    json_t *fact;
    bool single;         /* each build is one thread on the CPU */
    bool other_to_blame; /* for the last failure */
} contest;

static json_t *ask(contest *both, fl_build build, fl_message_type type, json_t *body,
                   fl_error *error) {
    fl_host *host = both->session->host;
    json_t *answer = fl_process_ask(&both->workers[build], host, type, body, error);
    both->other_to_blame = !answer && build == FL_OTHER_BUILD &&
                           poll(&(struct pollfd){host->stop_descriptor, POLLIN, 0}, 1, 0) == 0;
    return answer;
}

/* What `compare` needs to tell whether the other build, as it ran here, was its baseline. */
static void describe_other(contest *both, const json_t *opened) {
    const json_t *device = json_object_get(opened, "device");
    json_object_set(both->fact, "libraries", json_object_get(device, "libraries"));
    json_object_set(both->fact, "device_name", json_object_get(device, "name"));
    json_object_set(both->fact, "inputs", json_object_get(opened, "inputs"));
}

static bool start_worker(contest *both, fl_build build, fl_error *error) {
    both->other_to_blame = build == FL_OTHER_BUILD;
    if (!fl_process_start_program(&both->workers[build], both->programs[build], error)) {
        return false;
    }
    json_auto_t *opened = ask(both, build, FL_ASK_OPEN, json_incref(both->session->request), error);
    json_auto_t *listed = opened ? ask(both, build, FL_ASK_CASES, NULL, error) : NULL;
    if (listed && build == FL_OTHER_BUILD) {
        describe_other(both, opened);
    }
    both->cases[build] = json_incref(json_object_get(listed, "cases"));
    return listed != NULL;
}

/* Cores differ in speed, by design or by what shares them, so two single threads get the same one.
 * If the system refuses, the rounds only scatter more. */
static void share_a_core(const contest *both) {
    const int core = sched_getcpu();
    cpu_set_t cores;
    CPU_ZERO(&cores);
    CPU_SET((size_t)MAX(core, 0), &cores);
    for (fl_build build = 0; core >= 0 && build < FL_BUILD_COUNT; build++) {
        sched_setaffinity(both->workers[build].pid, sizeof cores, &cores);
    }
}

/* One case in one round. */
typedef struct {
    size_t indices[FL_BUILD_COUNT];
    uint64_t runs; /* in a slice */
    size_t quartets;
} schedule;

typedef struct {
    double seconds;
    double busy; /* NaN if it is not known */
} slice;

static bool take_turn(contest *both, const schedule *plan, fl_build build, fl_variant variant,
                      slice *timed, fl_error *error) {
    json_t *request =
        json_pack("{s:I, s:b, s:I}", "index", (json_int_t)plan->indices[build], "protected",
                  variant == FL_PROTECTED, "runs", (json_int_t)plan->runs);
    json_auto_t *answer = ask(both, build, FL_ASK_TIME, request, error);
    if (!answer) {
        return false;
    }
    *timed = (slice){0, NAN};
    json_unpack(answer, "{s:F, s?F}", "seconds", &timed->seconds, "busy", &timed->busy);
    both->other_to_blame = build == FL_OTHER_BUILD;
    return timed->seconds > 0 || fl_fail(error, FL_CANNOT_RUN, "it does not take turns");
}

/* Four slices, ABBA; gives the logarithm of each build's seconds for one run. A single thread that
 * never slept lost the rest of its time to other programs, and that part is not counted. */
static bool time_quartet(contest *both, const schedule *plan, fl_build leader, fl_variant variant,
                         double logarithms[FL_BUILD_COUNT], fl_error *error) {
    const fl_build order[] = {leader, !leader, !leader, leader};
    slice slices[4];
    bool on_core = both->single;
    for (size_t i = 0; i < 4; i++) {
        if (!take_turn(both, plan, order[i], variant, &slices[i], error)) {
            return false;
        }
        on_core = on_core && slices[i].busy > 0;
    }
    logarithms[FL_OTHER_BUILD] = logarithms[FL_THIS_BUILD] = -log((double)plan->runs);
    for (size_t i = 0; i < 4; i++) {
        logarithms[order[i]] +=
            log(on_core ? fmin(slices[i].seconds, slices[i].busy) : slices[i].seconds) / 2;
    }
    return true;
}

static bool warm_up(contest *both, const schedule *plan, fl_variant variant, fl_error *error) {
    slice unused;
    return take_turn(both, plan, FL_OTHER_BUILD, variant, &unused, error) &&
           take_turn(both, plan, FL_THIS_BUILD, variant, &unused, error);
}

/* Adds one round to a case's record. The variants alternate, so that overheads are paired too. */
static bool time_case(contest *both, const schedule *plan, size_t round, json_t *record,
                      fl_error *error) {
    const bool protected = fl_run_is_protected(both->run);
    g_autofree fl_quartet *quartets = g_new0(fl_quartet, plan->quartets);
    bool timed = warm_up(both, plan, FL_PLAIN, error) &&
                 (!protected || warm_up(both, plan, FL_PROTECTED, error));
    for (size_t i = 0; timed && i < plan->quartets; i++) {
        const fl_build leader = (round + i) % 2;
        timed =
            time_quartet(both, plan, leader, FL_PLAIN, quartets[i].logarithms[FL_PLAIN], error) &&
            (!protected || time_quartet(both, plan, leader, FL_PROTECTED,
                                        quartets[i].logarithms[FL_PROTECTED], error));
    }
    if (timed) {
        fl_add_round(record, quartets, plan->quartets, protected);
    }
    return timed;
}

/* False if either build lacks the case. --seconds is each build's time over the fewest rounds.
 * Later rounds are twice as long: they are needed where slices scatter, and a start is dear. */
static bool plan_case(const contest *both, const fl_run_case *timed, size_t round, schedule *plan) {
    double quickest = INFINITY;
    for (size_t i = 0; i < timed->pair_count; i++) {
        quickest = fmin(quickest, timed->pairs[i].plain);
    }
    const double runs = ceil(slice_seconds / quickest);
    const double slices = fl_run_is_protected(both->run) ? 4 : 2;
    const double quartets = fl_option_real(both->session->experiment, "seconds") *
                            (round < FEWEST_ROUNDS ? 1 : 2) / FEWEST_ROUNDS /
                            (slices * runs * quickest);
    *plan = (schedule){
        {SIZE_MAX, SIZE_MAX}, (uint64_t)runs, (size_t)CLAMP(ceil(quartets), 1, MOST_QUARTETS)};
    for (fl_build build = 0; build < FL_BUILD_COUNT; build++) {
        for (size_t i = 0; i < json_array_size(both->cases[build]); i++) {
            const json_t *name = json_array_get(json_array_get(both->cases[build], i), 0);
            if (g_strcmp0(json_string_value(name), timed->costs.name) == 0) {
                plan->indices[build] = i;
            }
        }
    }
    return plan->indices[FL_OTHER_BUILD] != SIZE_MAX && plan->indices[FL_THIS_BUILD] != SIZE_MAX;
}

static double half_width(const json_t *record, const char *name) {
    const fl_estimate ratio = fl_rounds_typical(record, name, 0.99);
    return log(ratio.high / ratio.value);
}

static bool needs_round(const json_t *record, size_t round) {
    const double widest = fmax(half_width(record, "time"), half_width(record, "overhead"));
    return round < FEWEST_ROUNDS ||
           (widest > wanted_half_width && (round < USUAL_ROUNDS || widest < hopeless_half_width));
}

/* Sets `*more` if some case needs another round. */
static bool run_round(contest *both, size_t round, bool *more, fl_error *error) {
    bool well = start_worker(both, round % 2, error) && start_worker(both, (round + 1) % 2, error);
    if (well && both->single) {
        share_a_core(both);
    }
    *more = false;
    for (size_t i = 0; well && i < both->run->case_count; i++) {
        json_t *record = json_array_get(json_object_get(both->fact, "cases"), i);
        schedule plan;
        if (needs_round(record, round) && plan_case(both, &both->run->cases[i], round, &plan)) {
            well = time_case(both, &plan, round, record, error);
            *more = *more || needs_round(record, round + 1);
        }
    }
    for (fl_build build = 0; build < FL_BUILD_COUNT; build++) {
        fl_process_end(&both->workers[build]);
        g_clear_pointer(&both->cases[build], json_decref);
    }
    return well;
}

static bool run_rounds(contest *both, fl_error *error) {
    fl_host *host = both->session->host;
    bool more = true;
    for (size_t round = 0; more && round < MOST_ROUNDS; round++) {
        host->progress(host, "rounds", round, round < USUAL_ROUNDS ? USUAL_ROUNDS : MOST_ROUNDS);
        if (!run_round(both, round, &more, error)) {
            return false;
        }
    }
    host->progress(host, "rounds", MOST_ROUNDS, MOST_ROUNDS);
    return true;
}

bool fl_time_side_by_side(fl_session *session, fl_run *run, fl_error *error) {
    const char *other = fl_option_text(session->experiment, "against");
    if (!g_file_test(other, G_FILE_TEST_IS_REGULAR) || access(other, X_OK) != 0) {
        return fl_fail(error, FL_BAD_INPUT, "--against: %s is not a program", other);
    }
    json_t *records = json_array();
    for (size_t i = 0; i < run->case_count; i++) {
        json_array_append_new(records, json_pack("{s:s}", "name", run->cases[i].costs.name));
    }
    json_auto_t *fact = json_pack("{s:o, s:o}", "binary", fl_hash_program(other), "cases", records);
    contest both = {
        .session = session,
        .run = run,
        .programs = {[FL_OTHER_BUILD] = other, [FL_THIS_BUILD] = "/proc/self/exe"},
        .fact = fact,
        .single = session->jobs == 1 && strcmp(fl_session_device(session, "id"), "cpu") == 0,
    };
    fl_process_end(&session->worker); /* its memory may be needed */
    if (run_rounds(&both, error)) {
        json_object_set(run->facts, FL_SIDE_BY_SIDE, fact);
        return true;
    }
    if (both.other_to_blame) {
        fl_note(&(fl_context){.facts = run->facts}, "%s could not be timed beside this build: %s.",
                other, error->message);
    }
    return both.other_to_blame;
}
