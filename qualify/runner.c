#include "qualify/runner.h"

#include "base/clock.h"
#include "qualify/diagnosis.h"
#include "qualify/stopwatch.h"

/* The host waits once in a batch, which idles a GPU for some tens of microseconds. */
static const double batch_seconds = 0.2;

static bool judge(fl_drill *drill, const fl_findings *found, bool verified,
                  fl_drill_outcome *outcome) {
    outcome->wrong_words += found->wrong_words;
    if (found->wrong_words > 0) {
        fl_diagnose(drill, found, verified);
    }
    return found->wrong_words == 0;
}

static bool take_reference(fl_drill *drill, fl_drill_outcome *outcome) {
    const uint64_t step = outcome->steps;
    drill->produce(drill, step);
    drill->verify(drill, step);
    fl_findings found;
    if (!fl_drill_collect(drill, &found)) {
        return false;
    }
    outcome->steps++;
    drill->adopt(drill, step);
    return judge(drill, &found, true, outcome);
}

static bool run_batch(fl_drill *drill, uint64_t count, bool warm, fl_drill_outcome *outcome) {
    fl_device *device = drill->rig->device;
    const double start = fl_stopwatch_start(device);
    fl_drill_queue(drill, outcome->steps, count);
    const double seconds = fl_stopwatch_stop(device, start);
    fl_findings found;
    if (!fl_drill_collect(drill, &found)) {
        return false;
    }
    outcome->steps += count;
    outcome->seconds += seconds;
    outcome->timed_steps += warm ? count : 0;
    outcome->timed_seconds += warm ? seconds : 0;
    return judge(drill, &found, false, outcome);
}

static bool start(fl_drill *drill, fl_random random, fl_drill_outcome *outcome) {
    while (outcome->steps < MAX(2, 2 * (uint64_t)drill->references)) {
        if (outcome->steps < drill->references ? !take_reference(drill, outcome)
                                               : !run_batch(drill, 1, false, outcome)) {
            return false;
        }
    }
    fl_findings stray = {0};
    fl_prove(drill, outcome->steps - 1, random, &outcome->proof, &stray);
    return judge(drill, &stray, false, outcome);
}

fl_drill_outcome fl_drill_run(fl_drill *drill, fl_random random, double deadline,
                              double warm_seconds) {
    fl_drill_outcome outcome = {0};
    bool well = start(drill, random, &outcome);
    uint64_t count = 1;
    double now = fl_seconds();
    deadline = fmax(deadline, now + warm_seconds);
    while (well && now < deadline) {
        const double before = now;
        well = run_batch(drill, count, true, &outcome);
        now = fl_seconds();
        const double fitting = fmin(batch_seconds, deadline - now) / (now - before) * (double)count;
        count = drill->waits ? 1 : (uint64_t)fmax(1, fmin(fitting, 4 * (double)count));
    }
    if (well && drill->conclude) {
        drill->conclude(drill);
    }
    return outcome;
}
