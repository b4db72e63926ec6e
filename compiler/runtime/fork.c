/* The fork server: a fault-free run that stops at each fault, and forks the trial from there. */
#include "compiler/runtime/runtime.h"
#include "compiler/system_calls.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MEETING_AT = 1 << 19
};

static bool has_handler(int number) {
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_DFL &&
           action.sa_handler != SIG_IGN;
}

/* What only the process can see of itself; the harness checks the rest. A fork loses timers and
 * pending signals, and a handler would notice the trials. */
bool fl_can_fork(void) {
    if (fl_state->thread_count > 1 || has_handler(SIGCHLD) || has_handler(SIGCONT)) {
        return false;
    }
    for (__itimer_which_t which = ITIMER_REAL; which <= ITIMER_PROF; which++) {
        struct itimerval timer;
        if (getitimer(which, &timer) != 0 || timerisset(&timer.it_value)) {
            return false;
        }
    }
    uint64_t pending = 0;
    return syscall(SYS_rt_sigpending, &pending, sizeof pending) == 0 && pending == 0;
}

/* Not the C library's fork, which would run the program's handlers and write to its memory. */
static pid_t fork_quietly(void) {
    const pid_t child = (pid_t)syscall(SYS_clone, 0, NULL, NULL, NULL, 0);
    if (child < 0) {
        fl_give_up("cannot fork");
    }
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    }
    return child;
}

static int await(pid_t child, int flags, struct rusage *usage) {
    int status = 0;
    while (syscall(SYS_wait4, child, &status, flags | __WALL, usage) < 0) {
        if (errno != EINTR) {
            fl_give_up("cannot wait for a trial");
        }
    }
    return status;
}

/* A descriptor shares its offset with the server's, and may lead to one of the server's files. */
static void reopen(const fl_reopened *file) {
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file->fd);
    const int flags = fcntl(file->fd, F_GETFL) & ~O_NOFOLLOW;
    const off_t offset = lseek(file->fd, 0, SEEK_CUR);
    const int copy = (int)syscall(SYS_openat, FL_FD_FILES, *file->key ? file->key : path, flags);
    const int closes_on_exec = fcntl(file->fd, F_GETFD) & FD_CLOEXEC ? O_CLOEXEC : 0;
    if (copy < 0 || (offset > 0 && lseek(copy, offset, SEEK_SET) != offset) ||
        dup3(copy, file->fd, closes_on_exec) < 0) {
        fl_give_up("cannot give a trial its own files");
    }
    close(copy);
}

static void become_trial(void) {
    if (dup2(FL_FD_TRIAL_FILES, FL_FD_FILES) < 0) {
        fl_give_up("cannot give a trial its own folder");
    }
    for (uint32_t i = 0; i < fl_state->injection.reopened_count; i++) {
        reopen(&fl_state->injection.reopened[i]);
    }
    if (fl_state->start.is_confined &&
        syscall(FL_SYS_LANDLOCK_RESTRICT_SELF, FL_FD_TRIAL_RULES, 0) != 0) {
        fl_give_up("cannot confine a trial");
    }
}

bool fl_fork_trial(void) {
    if (!fl_state->meeting) {
        fl_state->meeting = fl_runtime_map(MEETING_AT, sizeof(fl_meeting), MAP_SHARED);
    }
    const pid_t trial = fork_quietly();
    if (trial == 0) {
        become_trial();
        return true;
    }
    /* A trial stops itself at the end of its window, if it has one. */
    int status = await(trial, fl_state->injection.window > 0 ? WUNTRACED : 0, NULL);
    if (WIFSTOPPED(status)) {
        const pid_t twin = fork_quietly();
        if (twin == 0) {
            fl_state->is_twin = true;
            return true;
        }
        struct rusage usage;
        const bool has_stopped = WIFSTOPPED(await(twin, WUNTRACED, &usage));
        timeradd(&usage.ru_utime, &usage.ru_stime, &usage.ru_utime);
        fl_send(&(fl_event){
            .kind = FL_EVENT_PAUSED,
            .paused = {trial, has_stopped ? twin : 0,
                       (uint64_t)(usage.ru_utime.tv_sec * 1000000 + usage.ru_utime.tv_usec)},
        });
        if (fl_receive().has_converged) {
            kill(trial, SIGKILL);
        } else {
            kill(trial, SIGCONT);
        }
        if (has_stopped) {
            kill(twin, SIGKILL);
            await(twin, 0, NULL);
        }
        status = await(trial, 0, NULL);
    }
    fl_send(&(fl_event){.kind = FL_EVENT_ENDED, .wait_status = status});
    return false;
}
