/* A user's kernel that checks no index, and has whichever vice --set vice=N names. Each step adds
 * 1 to every element of `counts`, through a permutation. */
#include <faultline.h>

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#ifndef VERSION
#define VERSION FL_API_VERSION
#endif

enum {
    NONE,
    ABORTS_OR_HANGS,
    WRITES_ITS_INPUT,
    READS_OLD_SCRATCH,
    FAILS_VERIFICATION,
    HIDES_STATE,
    LEAVES_AN_INFINITY
};

enum {
    COUNT = 100,
    STEPS = 10
};

typedef struct {
    size_t vice;
    int32_t *order;
    int32_t *counts;
    int32_t *scratch;
    double *unjudged;
} tally;

FL_BODY void count(size_t i, const tally *a) {
    fl_atomic_add(&a->counts[a->order[i]], 1);
}
FL_MAP(count, tally)

static void set_up(fl_setup *setup, void *state) {
    tally *a = state;
    a->vice = fl_size(setup, "vice", NONE, NONE, LEAVES_AN_INFINITY);
    fl_buffer(setup, &a->order, "order", FL_I32, COUNT + 1, FL_ROLE_INPUT);
    fl_buffer(setup, &a->counts, "counts", FL_I32, COUNT, FL_ROLE_RESULT);
    fl_buffer(setup, &a->scratch, "scratch", FL_I32, 1, FL_ROLE_SCRATCH);
    if (a->vice == LEAVES_AN_INFINITY) {
        fl_buffer(setup, &a->unjudged, "unjudged", FL_F64, 1, FL_ROLE_RESULT);
        a->unjudged[0] = INFINITY;
    }
    for (int32_t i = 0; i < COUNT; i++) {
        a->order[i] = i * 7 % COUNT;
    }
}

static bool step(fl_stepper *run, void *state) {
    const tally *a = state;
    for (size_t i = 0; a->vice == ABORTS_OR_HANGS && i < COUNT; i++) {
        if (a->counts[i] < 0) {
            abort();
        }
        while (a->counts[i] > STEPS) {
            pause();
        }
    }
    if (a->vice == WRITES_ITS_INPUT) {
        a->order[COUNT]++;
    }
    a->counts[0] += a->vice == READS_OLD_SCRATCH ? a->scratch[0] : 0;
    map_count(run, COUNT, a);
    if (a->vice == HIDES_STATE) {
        static size_t done;
        done = run->step == 0 ? 1 : done + 1;
        return done < STEPS;
    }
    return run->step + 1 < STEPS;
}

static double verify(const void *state) {
    const tally *a = state;
    double wrong = a->vice == FAILS_VERIFICATION;
    for (size_t i = 0; i < COUNT; i++) {
        wrong += a->counts[i] != STEPS;
    }
    return 2 * wrong;
}

FL_KERNEL = {VERSION, sizeof(tally), "every count right", set_up, step, verify, NULL};
