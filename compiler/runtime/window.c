/* Early stop. A trial runs a short window past its fault and stops. A fault-free twin looks
 * for the same place and registers at about the same distance, since a fault may have cost a
 * detour. If their memory is equal too, the rest of the trial is the golden run, provided that
 * neither has told the kernel anything. Syscall user dispatch (Linux 5.11) shows that. */
#include "compiler/runtime/runtime.h"
#include "compiler/system_calls.h"

#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

enum {
    SIGNAL_STACK_AT = 1 << 29,
    SIGNAL_STACK_SIZE = 1 << 16,
    SYSCALL_LENGTH = 2,
};

static void close_window(void) {
    fl_state->window_is_open = false;
    prctl(FL_PR_SET_SYSCALL_USER_DISPATCH, FL_DISPATCH_OFF, 0, 0, 0);
    signal(SIGSYS, SIG_DFL);
}

static void leave_if_twin(void) {
    if (fl_state->is_twin) {
        syscall(SYS_exit_group, 0);
    }
}

/* Gives up on the window, and lets the program make its system call after all. */
static void on_syscall(int number, siginfo_t *details, void *context) {
    (void)number;
    fl_state->syscall_switch = FL_DISPATCH_ALLOW;
    leave_if_twin();
    close_window();
    ucontext_t *interrupted = context;
    interrupted->uc_mcontext.gregs[REG_RIP] -= SYSCALL_LENGTH;
    interrupted->uc_mcontext.gregs[REG_RAX] = details->si_syscall;
    interrupted->uc_stack = (stack_t){.ss_flags = SS_DISABLE};
}

static bool program_leaves_sigsys_alone(void) {
    struct sigaction action;
    sigset_t blocked;
    stack_t stack;
    return sigaction(SIGSYS, NULL, &action) == 0 && action.sa_handler == SIG_DFL &&
           sigprocmask(SIG_BLOCK, NULL, &blocked) == 0 && !sigismember(&blocked, SIGSYS) &&
           sigaltstack(NULL, &stack) == 0 && stack.ss_flags == SS_DISABLE;
}

uint64_t fl_open_window(void) {
    const stack_t stack = {.ss_sp = fl_runtime_map(SIGNAL_STACK_AT, SIGNAL_STACK_SIZE, MAP_PRIVATE),
                           .ss_size = SIGNAL_STACK_SIZE};
    const struct sigaction action = {.sa_sigaction = on_syscall,
                                     .sa_flags = SA_SIGINFO | SA_ONSTACK};
    if (!stack.ss_sp || !fl_state->meeting || !program_leaves_sigsys_alone() ||
        prctl(FL_PR_SET_SYSCALL_USER_DISPATCH, FL_DISPATCH_ON, 0, 0, &fl_state->syscall_switch)) {
        leave_if_twin();
        return 0;
    }
    sigaltstack(&stack, NULL);
    sigaction(SIGSYS, &action, NULL);
    fl_state->window_is_open = true;
    return fl_state->injection.window - (fl_state->is_twin ? FL_WINDOW_SLACK : 0);
}

static void stop(void) {
    close_window();
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    /* Both are dead here: the last operand of the slow copy, and the countdown, which gate.c has.
     */
    memset(fl_state->module->value, 0, fl_state->module->header.value_size);
    *fl_state->threads[0]->countdown = 0;
    kill(getpid(), SIGSTOP);
}

int64_t fl_pass_window_gate(const fl_registers *registers, const fl_module *module,
                            uint32_t segment, int64_t countdown) {
    fl_meeting *meeting = fl_state->meeting;
    if (!fl_state->is_twin) {
        *meeting = (fl_meeting){module, segment, *registers};
        stop();
        return countdown;
    }
    int64_t *weight = &meeting->module->weights[meeting->segment];
    /* The general registers first, which nearly always differ. */
    if (registers->way_back == meeting->registers.way_back &&
        memcmp(registers->general, meeting->registers.general, sizeof registers->general) == 0 &&
        memcmp(registers, &meeting->registers, sizeof *registers) == 0) {
        stop();
    }
    if (!fl_state->twin_is_searching) {
        fl_state->twin_is_searching = true;
        countdown += (int64_t)2 * FL_WINDOW_SLACK;
    }
    if (countdown < 0) {
        leave_if_twin();
    }
    *weight = INT64_MAX / 2; /* so that this segment comes through the gate each time */
    return countdown;
}
