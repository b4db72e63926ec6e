/* Gives each of the program's threads a number, in order of creation, and a runtime stack. */
#include "compiler/runtime/gate.h"
#include "compiler/runtime/runtime.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <threads.h>

enum {
    STACKS_AT = 1 << 30,
    STACK_SIZE = 1 << 16,
    THREAD_SIZE = 128, /* keeps the stack aligned for XSAVE */
};
_Static_assert(sizeof(fl_thread) <= THREAD_SIZE, "a thread fits above its stack");

static void *control_word(size_t offset) {
    return (char *)__builtin_thread_pointer() + offset;
}

/* NULL past FL_MAX_THREADS, or when the memory limit is reached. */
static fl_thread *add_thread(void) {
    const uint64_t number = fl_state->thread_count++;
    uint8_t *stack = number < FL_MAX_THREADS ? fl_runtime_map(STACKS_AT + 2 * number * STACK_SIZE,
                                                              STACK_SIZE, MAP_PRIVATE)
                                             : NULL;
    if (!stack) {
        return NULL;
    }
    fl_state->threads[number] = (fl_thread *)(stack + STACK_SIZE - THREAD_SIZE);
    return fl_state->threads[number];
}

static void adopt(fl_thread *thread) {
    thread->countdown = control_word(FL_COUNTDOWN_OFFSET);
    *thread->countdown = 0;
    *(fl_thread **)control_word(FL_THREAD_OFFSET) = thread;
}

void fl_adopt_main_thread(void) {
    fl_thread *thread = add_thread();
    if (!thread) {
        fl_give_up("cannot map the runtime's stack");
    }
    adopt(thread);
}

uint64_t fl_thread_count_so_far(const fl_thread *thread) {
    const int64_t *countdown = thread->countdown;
    return thread->granted - (uint64_t)(countdown ? *countdown : 0);
}

/* The thread's destructors are still to run, uncounted. */
static void retire(void *argument) {
    fl_thread *thread = argument;
    thread->granted = fl_thread_count_so_far(thread);
    thread->countdown = NULL;
    *(uintptr_t *)control_word(FL_THREAD_OFFSET) = FL_THREAD_BUSY;
}

static void *run_thread(void *argument) {
    fl_thread *thread = argument;
    void *result = NULL;
    fl_clock_set(thread->start_time);
    adopt(thread);
    pthread_cleanup_push(retire, thread);
    result = thread->routine(thread->argument);
    pthread_cleanup_pop(true);
    return result;
}

static int create_thread(pthread_t *handle, const pthread_attr_t *attributes,
                         void *(*routine)(void *), void *argument) {
    static void *cache;
    __typeof__(&create_thread) create = fl_hidden_function(&cache, "pthread_create");
    fl_runtime_prepare();
    fl_thread *thread = fl_state->phase == FL_PHASE_PASSIVE ? NULL : add_thread();
    if (!thread) {
        return create(handle, attributes, routine, argument);
    }
    thread->routine = routine;
    thread->argument = argument;
    thread->start_time = fl_clock_peek();
    return create(handle, attributes, run_thread, thread);
}
FL_REPLACES(pthread_create, create_thread);

/* glibc's C11 threads are pthreads whose result is an int, in the same register. */
static int create_c11_thread(thrd_t *handle, void *(*routine)(void *), void *argument) {
    const int failure = create_thread(handle, NULL, routine, argument);
    return failure == 0 ? thrd_success : failure == ENOMEM ? thrd_nomem : thrd_error;
}
FL_REPLACES(thrd_create, create_c11_thread);
