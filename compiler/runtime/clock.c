/* Made-up clocks, which move only when they are read and when the program sleeps. So timing lines
 * and seeds taken from the time are the same in every run. Each thread has its own. */
#include "compiler/runtime/runtime.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/times.h>
#include <time.h>
#include <unistd.h>

#define SECOND INT64_C(1000000000)
#define EPOCH (1700000000 * SECOND)

/* The first readings are far enough apart that a duration in milliseconds is not 0; later ones are
 * close, so that a program that watches the clock does not run out of time. 1/64 s is exact both in
 * microseconds and in binary, so the starting time does not round a duration. */
#define LONG_STEP (SECOND / 64)
#define SHORT_STEP 1000
#define LONG_STEPS 32

typedef struct {
    int64_t elapsed;
    uint64_t readings;
} made_up_clock;

/* time() has its own, so that its first answer is the same at any pace. */
static _Thread_local made_up_clock fine;
static _Thread_local made_up_clock coarse;

static int64_t shown_by(const made_up_clock *clock) {
    const int64_t shift = 1000003 * SECOND + (clock == &fine ? 3 * LONG_STEP : 0);
    return clock->elapsed + (fl_state->start.clock == FL_CLOCK_LATER ? shift : 0);
}

static int64_t read_clock(made_up_clock *clock) {
    fl_runtime_prepare();
    fl_state->read_a_clock = true;
    const int64_t now = shown_by(clock);
    const int64_t step = clock->readings++ < LONG_STEPS ? LONG_STEP : SHORT_STEP;
    clock->elapsed += step + (fl_state->start.clock == FL_CLOCK_FASTER ? 3911 * LONG_STEP : 0);
    return now;
}

int64_t fl_clock_peek(void) {
    return fine.elapsed;
}

void fl_clock_set(int64_t time) {
    fine.elapsed = time;
    coarse.elapsed = time;
}

static int64_t origin_of(clockid_t id) {
    if (id == CLOCK_REALTIME || id == CLOCK_REALTIME_COARSE || id == CLOCK_TAI) {
        return EPOCH;
    }
    return id == CLOCK_PROCESS_CPUTIME_ID || id == CLOCK_THREAD_CPUTIME_ID ? SECOND : 1000 * SECOND;
}

static struct timespec as_timespec(int64_t time) {
    return (struct timespec){time / SECOND, time % SECOND};
}

static struct timeval as_timeval(int64_t time) {
    return (struct timeval){time / SECOND, time % SECOND / 1000};
}

static int get_time(clockid_t id, struct timespec *now) {
    *now = as_timespec(origin_of(id) + read_clock(&fine));
    return 0;
}
FL_REPLACES(clock_gettime, get_time);

static int get_c11_time(struct timespec *now, int base) {
    get_time(CLOCK_REALTIME, now);
    return base;
}
FL_REPLACES(timespec_get, get_c11_time);

static int get_time_of_day(struct timeval *now, struct timezone *zone) {
    if (now) {
        *now = as_timeval(EPOCH + read_clock(&fine));
    }
    if (zone) {
        *zone = (struct timezone){0};
    }
    return 0;
}
FL_REPLACES(gettimeofday, get_time_of_day);

static time_t get_seconds(time_t *also) {
    const time_t now = (EPOCH + read_clock(&coarse)) / SECOND;
    if (also) {
        *also = now;
    }
    return now;
}
FL_REPLACES(time, get_seconds);

static clock_t get_processor_time(void) {
    return (SECOND + read_clock(&fine)) / (SECOND / CLOCKS_PER_SEC);
}
FL_REPLACES(clock, get_processor_time);

static clock_t get_times(struct tms *used) {
    const clock_t ticks = (SECOND + read_clock(&fine)) / (SECOND / sysconf(_SC_CLK_TCK));
    if (used) {
        *used = (struct tms){.tms_utime = ticks};
    }
    return ticks;
}
FL_REPLACES(times, get_times);

static int get_usage(int who, struct rusage *used) {
    (void)who;
    *used = (struct rusage){.ru_utime = as_timeval(SECOND + read_clock(&fine))};
    return 0;
}
FL_REPLACES(getrusage, get_usage);

static void pass_time(int64_t duration) {
    fine.elapsed += duration;
    coarse.elapsed += duration;
}

/* From the made-up present to `deadline`: at least 0, and at most a year. */
static int64_t time_until(clockid_t id, const struct timespec *deadline) {
    fl_runtime_prepare();
    const struct timespec now = as_timespec(origin_of(id) + shown_by(&fine));
    if (deadline->tv_sec < now.tv_sec) {
        return 0;
    }
    const int64_t year = INT64_C(365) * 24 * 3600;
    const int64_t seconds = deadline->tv_sec - now.tv_sec;
    const int64_t left =
        (seconds < year ? seconds : year) * SECOND + deadline->tv_nsec - now.tv_nsec;
    return left > 0 ? left : 0;
}

static int sleep_on(clockid_t id, int flags, const struct timespec *time, struct timespec *left) {
    static void *cache;
    __typeof__(&sleep_on) hidden = fl_hidden_function(&cache, "clock_nanosleep");
    const struct timespec duration =
        flags & TIMER_ABSTIME ? as_timespec(time_until(id, time)) : *time;
    const int failure = hidden(id, 0, &duration, left);
    if (failure == 0) {
        pass_time(duration.tv_sec * SECOND + duration.tv_nsec);
    }
    return failure;
}
FL_REPLACES(clock_nanosleep, sleep_on);

static int sleep_for(const struct timespec *duration, struct timespec *left) {
    const int failure = sleep_on(CLOCK_MONOTONIC, 0, duration, left);
    errno = failure ? failure : errno;
    return failure ? -1 : 0;
}
FL_REPLACES(nanosleep, sleep_for);

static int sleep_microseconds(useconds_t count) {
    const struct timespec duration = as_timespec((int64_t)count * 1000);
    return sleep_for(&duration, NULL);
}
FL_REPLACES(usleep, sleep_microseconds);

static unsigned sleep_seconds(unsigned count) {
    struct timespec left = {count, 0};
    return sleep_for(&left, &left) == 0 ? 0 : (unsigned)left.tv_sec;
}
FL_REPLACES(sleep, sleep_seconds);

/* The kernel's clock is real, so a deadline is moved to it, keeping the time that is left. */
static struct timespec real_deadline(clockid_t id, int64_t left) {
    struct timespec now;
    syscall(SYS_clock_gettime, id, &now);
    return as_timespec(now.tv_sec * SECOND + now.tv_nsec + left);
}

static int wait_on_condition(pthread_cond_t *condition, pthread_mutex_t *mutex, clockid_t id,
                             const struct timespec *deadline) {
    static void *cache;
    __typeof__(&wait_on_condition) hidden = fl_hidden_function(&cache, "pthread_cond_clockwait");
    const int64_t left = time_until(id, deadline);
    const struct timespec real = real_deadline(id, left);
    const int failure = hidden(condition, mutex, id, &real);
    pass_time(failure == ETIMEDOUT ? left : 0);
    return failure;
}
FL_REPLACES(pthread_cond_clockwait, wait_on_condition);

/* A condition does not tell its clock, but the two clocks are decades apart. Unversioned, the name
 * may find the condition variables of glibc 2.2. The functions with a clock came only in 2.30. */
static int wait_on_own_clock(pthread_cond_t *condition, pthread_mutex_t *mutex,
                             const struct timespec *deadline) {
    static __typeof__(&wait_on_own_clock) hidden;
    if (!hidden) {
        hidden = dlvsym(RTLD_NEXT, "pthread_cond_timedwait", "GLIBC_2.3.2");
    }
    const clockid_t id = deadline->tv_sec > EPOCH / SECOND / 2 ? CLOCK_REALTIME : CLOCK_MONOTONIC;
    const int64_t left = time_until(id, deadline);
    const struct timespec real = real_deadline(id, left);
    const int failure = hidden(condition, mutex, &real);
    pass_time(failure == ETIMEDOUT ? left : 0);
    return failure;
}
FL_REPLACES(pthread_cond_timedwait, wait_on_own_clock);

static int lock_by(pthread_mutex_t *mutex, clockid_t id, const struct timespec *deadline) {
    static void *cache;
    __typeof__(&lock_by) hidden = fl_hidden_function(&cache, "pthread_mutex_clocklock");
    const struct timespec real = real_deadline(id, time_until(id, deadline));
    return hidden(mutex, id, &real);
}
FL_REPLACES(pthread_mutex_clocklock, lock_by);

static int lock_by_real_time(pthread_mutex_t *mutex, const struct timespec *deadline) {
    static void *cache;
    __typeof__(&lock_by_real_time) hidden = fl_hidden_function(&cache, "pthread_mutex_timedlock");
    const struct timespec real =
        real_deadline(CLOCK_REALTIME, time_until(CLOCK_REALTIME, deadline));
    return hidden(mutex, &real);
}
FL_REPLACES(pthread_mutex_timedlock, lock_by_real_time);

static int wait_on_semaphore(sem_t *semaphore, const struct timespec *deadline) {
    static void *cache;
    __typeof__(&wait_on_semaphore) hidden = fl_hidden_function(&cache, "sem_timedwait");
    const struct timespec real =
        real_deadline(CLOCK_REALTIME, time_until(CLOCK_REALTIME, deadline));
    return hidden(semaphore, &real);
}
FL_REPLACES(sem_timedwait, wait_on_semaphore);
