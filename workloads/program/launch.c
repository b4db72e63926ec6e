#include "workloads/program/launch.h"

#include "compiler/system_calls.h"
#include "workloads/program/confine.h"
#include "workloads/program/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    GLANCE_MILLISECONDS = 50,
    STACK_SIZE = 1 << 16,
};

/* Shared with the new process until it executes the program, so that side only makes system calls.
 */
typedef struct {
    const fl_run_cell *cell;
    const fl_launch *launch;
    int control;
    pid_t parent;
    char lifeline[32];
    const void *filter;
    size_t filter_size;
    const char *failed_step;
    int cause;
} preparation;

static bool open_standard(int target, int folder, const char *path, int flags) {
    const int file = openat(folder, path, flags | O_CLOEXEC, 0600);
    return file >= 0 && dup2(file, target) == target;
}

static bool open_streams(const preparation *plan) {
    const int inspected = plan->launch->inspected;
    const int files = plan->cell->files;
    if (inspected) {
        return open_standard(STDIN_FILENO, inspected, FL_STDOUT, O_RDONLY) &&
               open_standard(STDOUT_FILENO, AT_FDCWD, "/dev/null", O_WRONLY) &&
               open_standard(STDERR_FILENO, AT_FDCWD, "/dev/null", O_WRONLY);
    }
    return open_standard(STDIN_FILENO, AT_FDCWD, plan->cell->sandbox->input, O_RDONLY) &&
           open_standard(STDOUT_FILENO, files, FL_STDOUT, O_WRONLY | O_CREAT | O_APPEND) &&
           open_standard(STDERR_FILENO, files, FL_STDERR, O_WRONLY | O_CREAT | O_APPEND);
}

/* When the pipe's writer goes, the kernel signals the whole group, however deep it has grown. */
static int tie_lifeline(const preparation *plan) {
    const int line = open(plan->lifeline, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    return line >= 0 && fcntl(line, F_SETOWN, -getpid()) == 0 &&
                   fcntl(line, F_SETSIG, SIGKILL) == 0 &&
                   fcntl(line, F_SETFL, O_ASYNC | O_NONBLOCK) == 0
               ? line
               : -1;
}

/* Only the protocol's descriptors survive exec. Each is first moved out of the others' way. */
static bool place_descriptors(const preparation *plan, int lifeline, int *rules) {
    const fl_launch *launch = plan->launch;
    int wanted[FL_FD_END - FL_FD_CONTROL] = {
        plan->control,
        launch->weights,
        launch->survey,
        launch->inspected ? launch->inspected : plan->cell->files,
        plan->cell->trial_files,
        plan->cell->trial_rules,
        lifeline,
    };
    *rules = plan->cell->rules < 0 ? -1 : fcntl(plan->cell->rules, F_DUPFD_CLOEXEC, FL_FD_END);
    for (size_t i = 0; i < G_N_ELEMENTS(wanted); i++) {
        wanted[i] = wanted[i] > 0 ? fcntl(wanted[i], F_DUPFD_CLOEXEC, FL_FD_END) : 0;
    }
    /* Another thread may have a file open that was not marked so. */
    syscall(FL_SYS_CLOSE_RANGE, STDERR_FILENO + 1, ~0U, FL_CLOSE_RANGE_CLOEXEC);
    for (int i = 0; i < (int)G_N_ELEMENTS(wanted); i++) {
        if (wanted[i] != 0 && dup2(wanted[i], FL_FD_CONTROL + i) < 0) {
            return false;
        }
    }
    return true;
}

static void lower_limit(__rlimit_resource_t resource, rlim_t most) {
    struct rlimit limit;
    if (getrlimit(resource, &limit) == 0) {
        most = MIN(most, limit.rlim_max);
        setrlimit(resource, &(struct rlimit){most, most});
    }
}

static const char *become_program(preparation *plan) {
    int rules = -1;
    if (setpgid(0, 0) != 0 || prctl(PR_SET_PDEATHSIG, SIGKILL) != 0) {
        return "give it a process group";
    }
    const int lifeline = open_streams(plan) ? tie_lifeline(plan) : -1;
    if (lifeline < 0 || !place_descriptors(plan, lifeline, &rules)) {
        return "open its files";
    }
    lower_limit(RLIMIT_CORE, 1); /* 1, unlike 0, also stops dumps to a pipe */
    lower_limit(RLIMIT_FSIZE, FL_LARGEST_OUTPUT);
    prctl(PR_SET_PTRACER, plan->parent); /* for the debugger; it fails where Yama is absent */
    if (plan->filter && !fl_confine_self(rules, plan->filter, plan->filter_size)) {
        return "confine it; where nothing of value can be written, pass --unconfined";
    }
    execve(plan->launch->arguments[0], plan->launch->arguments, plan->cell->sandbox->environment);
    return "run it";
}

static int in_new_process(void *argument) {
    preparation *plan = argument;
    const char *step = become_program(plan);
    plan->cause = errno;
    plan->failed_step = step;
    return EXIT_FAILURE;
}

bool fl_child_start(fl_child *child, const fl_run_cell *cell, const fl_launch *launch,
                    fl_error *error) {
    *child = (fl_child){0};
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
        return fl_fail(error, FL_CANNOT_RUN, "cannot make a socket: %s", g_strerror(errno));
    }
    const fl_sandbox *sandbox = cell->sandbox;
    if (launch->start) {
        fl_order order = {.start = *launch->start};
        order.start.is_confined = sandbox->filter != NULL;
        order.start.harness = getpid();
        fl_child_order(&(fl_child){.control = ends[0]}, &order);
    }
    if (!launch->inspected) {
        fl_scratch_empty(cell->files);
    }
    preparation plan = {cell, launch, ends[1], getpid(), .failed_step = NULL};
    g_snprintf(plan.lifeline, sizeof plan.lifeline, "/proc/self/fd/%d", sandbox->lifeline[0]);
    plan.filter = sandbox->filter ? g_bytes_get_data(sandbox->filter, &plan.filter_size) : NULL;
    g_autofree char *stack = g_malloc(STACK_SIZE);
    /* Sharing memory spares a copy of this process's page tables for every run. */
    const pid_t pid =
        clone(in_new_process, stack + STACK_SIZE, CLONE_VM | CLONE_VFORK | SIGCHLD, &plan);
    const int cause = pid < 0 ? errno : plan.cause;
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return fl_fail(error, FL_CANNOT_RUN, "cannot start a process: %s", g_strerror(cause));
    }
    *child = (fl_child){
        .pid = pid, .handle = (int)syscall(FL_SYS_PIDFD_OPEN, pid, 0), .control = ends[0]};
    if (plan.failed_step) {
        fl_child_stop(child);
        return fl_fail(error, FL_CANNOT_RUN, "%s: %s; could not %s", launch->arguments[0],
                       g_strerror(cause), plan.failed_step);
    }
    return true;
}

void fl_child_stop(fl_child *child) {
    if (child->pid == 0) {
        return;
    }
    struct rusage usage = {0};
    kill(-child->pid, SIGKILL);
    TEMP_FAILURE_RETRY(wait4(child->pid, &child->wait_status, 0, &usage));
    child->cpu_seconds = (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                         1e-6 * (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
    close(child->handle);
    close(child->control);
    child->pid = 0;
}

void fl_child_order(const fl_child *child, const fl_order *order) {
    /* If the process has gone, the next wait says so. */
    TEMP_FAILURE_RETRY(send(child->control, order, sizeof *order, MSG_NOSIGNAL));
}

static bool can_run(pid_t pid) {
    g_autofree char *folder = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) threads = g_dir_open(folder, 0, NULL);
    for (const char *thread = NULL; threads && (thread = g_dir_read_name(threads));) {
        g_autofree char *path = g_build_filename(folder, thread, "stat", NULL);
        g_autofree char *status = NULL;
        const char *end =
            g_file_get_contents(path, &status, NULL, NULL) ? strrchr(status, ')') : NULL;
        if (end && (end[2] == 'R' || end[2] == 'D')) {
            return true;
        }
    }
    return false;
}

static bool is_overdue(fl_patience *patience) {
    clockid_t clock = 0;
    struct timespec used = {0};
    if (clock_getcpuclockid(patience->pid, &clock) == 0) {
        clock_gettime(clock, &used);
    }
    patience->blocked_seconds -= can_run(patience->pid) ? 0 : GLANCE_MILLISECONDS / 1e3;
    return patience->blocked_seconds < 0 ||
           (double)used.tv_sec + 1e-9 * (double)used.tv_nsec > patience->cpu_seconds;
}

static bool has_ended(const fl_child *child) {
    siginfo_t details = {0};
    return waitid(P_PID, (id_t)child->pid, &details, WEXITED | WNOHANG | WNOWAIT) != 0 ||
           details.si_pid != 0;
}

static bool take_event(fl_child *child, fl_event *event) {
    ssize_t size = 0;
    /* A message of another size is a corrupted program's write to the wrong descriptor. */
    do {
        size = recv(child->control, event, sizeof *event, MSG_DONTWAIT | MSG_TRUNC);
    } while (size > 0 ? size != sizeof *event : size < 0 && errno == ECONNRESET);
    if (size > 0 && event->kind == FL_EVENT_EXITING) {
        child->inner_has_exited = true;
        child->inner_status = event->wait_status;
    }
    return size > 0;
}

fl_child_news fl_child_await(fl_child *child, fl_patience *patience, fl_event *event) {
    for (;;) {
        struct pollfd watched[] = {{child->has_hung_up ? -1 : child->control, POLLIN, 0},
                                   {child->handle, POLLIN, 0}};
        /* Before Linux 5.3 there is no handle, and an end is seen at the next glance. */
        const int ready = poll(watched, 2, GLANCE_MILLISECONDS);
        const bool ended = (watched[1].revents || child->handle < 0) && has_ended(child);
        if (take_event(child, event)) {
            return FL_CHILD_SPOKE;
        }
        child->has_hung_up |= (watched[0].revents & POLLHUP) != 0;
        if (ended) {
            fl_child_stop(child);
            if (child->inner_status != 0 && WIFEXITED(child->wait_status)) {
                child->wait_status = child->inner_status;
            }
            return FL_CHILD_ENDED;
        }
        if (ready == 0 && is_overdue(patience)) {
            return FL_CHILD_OVERDUE;
        }
    }
}

bool fl_child_run(fl_child *child, const fl_run_cell *cell, const fl_launch *launch,
                  fl_error *error) {
    if (!fl_child_start(child, cell, launch, error)) {
        return false;
    }
    const double timeout = cell->sandbox->timeout;
    fl_patience patience = {child->pid, timeout, timeout};
    fl_event unused;
    fl_child_news news = FL_CHILD_SPOKE;
    while (news == FL_CHILD_SPOKE) {
        news = fl_child_await(child, &patience, &unused);
    }
    fl_child_stop(child);
    return news == FL_CHILD_ENDED ||
           fl_fail(error, FL_BAD_INPUT,
                   "%s did not end in %g s; if it needs longer, raise --timeout",
                   launch->inspected ? "the check command" : launch->arguments[0], timeout);
}

char *fl_describe_end(int wait_status) {
    if (WIFSIGNALED(wait_status)) {
        return g_strdup_printf("dies of signal %d (%s)", WTERMSIG(wait_status),
                               g_strsignal(WTERMSIG(wait_status)));
    }
    return g_strdup_printf("exits with status %d", WEXITSTATUS(wait_status));
}
