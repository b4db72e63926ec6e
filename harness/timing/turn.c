#include "harness/timing/turn.h"

#include <math.h>
#include <sys/resource.h>
#include <time.h>

typedef struct {
    double busy;
    long sleeps;
} thread_usage;

static thread_usage read_usage(void) {
    struct timespec busy;
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &busy);
    return (thread_usage){(double)busy.tv_sec + 1e-9 * (double)busy.tv_nsec, usage.ru_nvcsw};
}

json_t *fl_time_turn(const fl_timed_case *timed, const json_t *request, fl_error *error) {
    const uint64_t runs = (uint64_t)json_integer_value(json_object_get(request, "runs"));
    const bool protected = json_is_true(json_object_get(request, "protected"));
    double seconds = 0;
    const thread_usage before = read_usage();
    if (!timed->workload->time(timed->opened, timed->index, protected ? FL_PROTECTED : FL_PLAIN,
                               runs, &seconds, error)) {
        return NULL;
    }
    const thread_usage after = read_usage();
    if (!(seconds > 0) || !isfinite(seconds)) {
        fl_error_set(error, FL_CANNOT_RUN, "the timer gave %g seconds", seconds);
        return NULL;
    }
    return json_pack("{s:f, s:o*}", "seconds", seconds, "busy",
                     after.sleeps == before.sleeps ? json_real(after.busy - before.busy) : NULL);
}
