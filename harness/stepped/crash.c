#include "harness/stepped/crash.h"

#include <glib.h>
#include <setjmp.h>
#include <signal.h>

static const int crashes[] = {SIGSEGV, SIGBUS, SIGILL, SIGTRAP, SIGFPE};

/* A signal handler takes no argument of ours. */
static _Thread_local sigjmp_buf *way_out;

static void leave(int number) {
    if (way_out) {
        siglongjmp(*way_out, 1);
    }
    signal(number, SIG_DFL); /* another thread crashed */
    raise(number);
}

static bool attempt(void (*work)(void *data), void *data) {
    sigjmp_buf here;
    if (sigsetjmp(here, 0)) {
        way_out = NULL;
        return false;
    }
    way_out = &here;
    work(data);
    way_out = NULL;
    return true;
}

bool fl_survive(void (*work)(void *data), void *data) {
    const struct sigaction ours = {.sa_handler = leave, .sa_flags = SA_NODEFER};
    struct sigaction earlier[G_N_ELEMENTS(crashes)];
    for (size_t i = 0; i < G_N_ELEMENTS(crashes); i++) {
        sigaction(crashes[i], &ours, &earlier[i]);
    }
    const bool survived = attempt(work, data);
    for (size_t i = 0; i < G_N_ELEMENTS(crashes); i++) {
        sigaction(crashes[i], &earlier[i], NULL);
    }
    return survived;
}
