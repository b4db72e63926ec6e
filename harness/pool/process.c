#include "harness/pool/process.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    CLOSING_MILLISECONDS = 30000
};

/* By default an OpenMP thread spins for milliseconds before it sleeps, which on a busy machine
 * starves the thread that it waits for. Some tens of microseconds bridge the gaps between passes.
 */
static char **worker_environment(void) {
    char **environment = g_get_environ();
    return g_environ_getenv(environment, "OMP_WAIT_POLICY")
               ? environment
               : g_environ_setenv(environment, "GOMP_SPINCOUNT", "3000", false);
}

/* Runs between fork and exec. */
static void detach(void *unused G_GNUC_UNUSED) {
    setsid();
    /* Ignoring a signal discards one that came, for the coordinator, before the new session. */
    for (int number = 1; number < NSIG; number++) {
        signal(number, SIG_IGN);
        signal(number, SIG_DFL);
    }
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

/* It inherits only `descriptor` and standard error, which is its standard output too. */
static bool spawn_worker(pid_t *pid, const char *program, int descriptor, GError **failure) {
    g_autofree char *coordinator = g_strdup_printf("%d", getpid());
    const char *const arguments[] = {program, program_invocation_name, FL_WORKER_ARGUMENT,
                                     coordinator, NULL};
    g_auto(GStrv) environment = worker_environment();
    const int sources[] = {descriptor, STDERR_FILENO};
    const int targets[] = {FL_WORKER_DESCRIPTOR, STDOUT_FILENO};
    return g_spawn_async_with_pipes_and_fds(NULL, arguments, (const char *const *)environment,
                                            G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_FILE_AND_ARGV_ZERO,
                                            detach, NULL, -1, -1, -1, sources, targets,
                                            G_N_ELEMENTS(sources), pid, NULL, NULL, NULL, failure);
}

bool fl_process_start(fl_process *process, fl_error *error) {
    /* This path is the running program even after a rebuild has replaced its file. */
    return fl_process_start_program(process, "/proc/self/exe", error);
}

bool fl_process_start_program(fl_process *process, const char *program, fl_error *error) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        return fl_fail(error, FL_CANNOT_RUN, "cannot connect to a worker: %s", strerror(errno));
    }
    pid_t pid = 0;
    g_autoptr(GError) failure = NULL;
    const bool started = spawn_worker(&pid, program, ends[1], &failure);
    close(ends[1]);
    if (!started) {
        close(ends[0]);
        return fl_fail(error, FL_CANNOT_RUN, "cannot start a worker: %s", failure->message);
    }
    *process = (fl_process){.pid = pid, .channel = fl_channel_open(ends[0])};
    return true;
}

int fl_process_end(fl_process *process) {
    int status = 0;
    if (process->pid == 0) {
        return status;
    }
    if (process->unanswered == 0) {
        shutdown(process->channel.descriptor, SHUT_WR);
        poll(&(struct pollfd){process->channel.descriptor, POLLRDHUP, 0}, 1, CLOSING_MILLISECONDS);
    }
    kill(-process->pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(process->pid, &status, 0));
    fl_channel_close(&process->channel);
    *process = (fl_process){0};
    return status;
}

bool fl_process_lost(fl_process *process, fl_error *error) {
    const int status = fl_process_end(process);
    if (!WIFSIGNALED(status)) {
        return fl_fail(error, FL_CANNOT_RUN, "the worker exited with status %d",
                       WEXITSTATUS(status));
    }
    return fl_fail(error, FL_CANNOT_RUN, "the worker died of signal %d (%s)%s", WTERMSIG(status),
                   strsignal(WTERMSIG(status)),
                   WTERMSIG(status) == SIGKILL ? ", which may mean that memory ran out" : "");
}

void fl_process_send(fl_process *process, fl_message_type type, const void *data, size_t size) {
    fl_channel_put(&process->channel, type, data, size);
    fl_channel_flush(&process->channel);
    process->unanswered++;
}

void fl_process_send_json(fl_process *process, fl_message_type type, json_t *body) {
    fl_channel_put_json(&process->channel, type, body);
    fl_channel_flush(&process->channel);
    process->unanswered++;
}

static void pass_on(const fl_message *reply, fl_host *host) {
    if (reply->type == FL_SAY) {
        g_autofree char *line = g_strndup((const char *)reply->data, reply->size);
        host->say(host, line);
        return;
    }
    json_auto_t *body = fl_message_json(reply);
    const char *step = NULL;
    json_int_t done = 0;
    json_int_t total = 0;
    if (json_unpack(body, "{sssIsI}", "step", &step, "done", &done, "total", &total) == 0) {
        host->progress(host, step, (uint64_t)done, (uint64_t)total);
    }
}

bool fl_process_receive(fl_process *process, const fl_message *reply, fl_host *host,
                        json_t **answer, fl_error *error) {
    if (reply->type == FL_SAY || reply->type == FL_PROGRESS) {
        if (host) {
            pass_on(reply, host);
        }
        return true;
    }
    if (reply->type == FL_FAILURE && reply->size == sizeof *error) {
        memcpy(error, reply->data, sizeof *error);
        error->message[sizeof error->message - 1] = '\0';
        process->unanswered = 0; /* it reads no more requests */
        return false;
    }
    *answer = reply->type == FL_ANSWER && process->unanswered ? fl_message_json(reply) : NULL;
    if (!*answer) {
        return fl_fail(error, FL_CANNOT_RUN, "the worker sent a message that makes no sense");
    }
    process->unanswered--;
    return true;
}

json_t *fl_process_ask(fl_process *process, fl_host *host, fl_message_type type, json_t *body,
                       fl_error *error) {
    fl_process_send_json(process, type, body);
    json_t *answer = NULL;
    for (bool well = true; well && !answer;) {
        fl_message reply;
        struct pollfd watched[2] = {{process->channel.descriptor, POLLIN, 0}};
        if (fl_channel_take(&process->channel, &reply)) {
            well = fl_process_receive(process, &reply, host, &answer, error);
        } else {
            well = fl_await(host, watched, 1, -1, error) &&
                   (fl_channel_fill(&process->channel) || fl_process_lost(process, error));
        }
    }
    return answer;
}

bool fl_await(const fl_host *host, struct pollfd *watched, size_t count, int milliseconds,
              fl_error *error) {
    watched[count] = (struct pollfd){host->stop_descriptor, POLLIN, 0};
    if (TEMP_FAILURE_RETRY(poll(watched, count + 1, milliseconds)) < 0) {
        return fl_fail(error, FL_CANNOT_RUN, "cannot wait for workers: %s", strerror(errno));
    }
    return !watched[count].revents || fl_fail(error, FL_CANNOT_RUN, "interrupted");
}
