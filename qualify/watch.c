#include "qualify/watch.h"

#include "base/clock.h"
#include "qualify/events.h"
#include "qualify/record.h"

#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum {
    MOST_ERRORS = 200,
    OPENING_PATIENCE = 5, /* times the usual: the libraries may come from a slow file server */
    CLOSING_SECONDS = 15
};

static void add_slice(json_t *record, json_t *slice) {
    json_t *test = fl_record_test(record, fl_text_in(slice, "name"));
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(slice, name, value) {
        const double sum = fl_number_in(test, name) + json_number_value(value);
        json_object_set_new(test, name,
                            json_is_integer(value) ? json_integer((json_int_t)sum)
                            : json_is_real(value)  ? json_real(sum)
                                                   : json_incref(value));
    }
}

static void add_errors(fl_watch *watch, const json_t *errors, bool revised) {
    json_t *all = json_object_get(watch->record, "errors");
    while (revised && json_array_size(all) > watch->latest_error) {
        json_array_remove(all, json_array_size(all) - 1);
    }
    watch->latest_error = json_array_size(all);
    if (watch->latest_error == 0 && !revised) {
        g_autofree char *line = g_strdup_printf("%s: a wrong result in %s",
                                                fl_text_in(watch->record, "id"), watch->test);
        watch->user->say(watch->user, line);
    }
    for (size_t i = 0; i < json_array_size(errors) && json_array_size(all) < MOST_ERRORS; i++) {
        json_array_append(all, json_array_get(errors, i));
    }
}

static void hear_event(fl_host *listener, const char *line) {
    fl_watch *watch = (fl_watch *)listener;
    json_auto_t *message = json_loads(line, 0, NULL);
    const char *event = json_object_iter_key(json_object_iter(message)) ?: "";
    json_t *body = json_object_get(message, event);
    if (strcmp(event, "device") == 0 || strcmp(event, "survey") == 0) {
        json_object_update(watch->record, body);
    } else if (strcmp(event, "slice") == 0) {
        add_slice(watch->record, body);
    } else if (strcmp(event, "errors") == 0 || strcmp(event, "revision") == 0) {
        add_errors(watch, body, strcmp(event, "revision") == 0);
    } else if (strcmp(event, "sample") == 0) {
        json_array_append(json_object_get(watch->record, "telemetry"), body);
    } else if (strcmp(event, "crashed") == 0) {
        watch->crashed = true;
    } else {
        fl_add_reason(watch->record, FL_INCONCLUSIVE, "error", "Its worker's report was garbled.");
    }
}

static void hear_beat(fl_host *listener, const char *test, G_GNUC_UNUSED uint64_t done,
                      G_GNUC_UNUSED uint64_t total) {
    fl_watch *watch = (fl_watch *)listener;
    g_strlcpy(watch->test, test, sizeof watch->test);
    watch->silence = 0;
}

/* Before its first test, nothing can be held against a device. */
static void blame(fl_watch *watch, fl_verdict verdict, const char *kind, const char *what) {
    if (!*watch->test) {
        fl_add_reason(watch->record, FL_INCONCLUSIVE, "error", "It could not start: %s.", what);
        return;
    }
    json_object_set_new(fl_record_test(watch->record, watch->test), "result",
                        json_string(fl_verdict_name(verdict)));
    fl_add_reason(watch->record, verdict, kind, "It stopped in %s: %s.", watch->test, what);
    g_autofree char *line =
        g_strdup_printf("%s stopped in %s: %s", fl_text_in(watch->record, "id"), watch->test, what);
    if (strcmp(kind, "interrupted") != 0) {
        watch->user->say(watch->user, line);
    }
}

void fl_watch_start(fl_watch *watch, fl_host *user, json_t *record, const char *device,
                    json_t *order) {
    *watch = (fl_watch){
        .listener = {.say = hear_event, .progress = hear_beat}, .user = user, .record = record};
    g_autoptr(fl_experiment) experiment =
        fl_experiment_new(FL_COMMAND_QUALIFY, FL_QUALIFY_WORKLOAD, NULL, NULL);
    json_object_update_new(experiment->given,
                           json_pack("{ss si so}", "device", device, "jobs", 1, "order", order));
    fl_error error;
    if (!fl_process_start(&watch->process, &error)) {
        blame(watch, FL_INCONCLUSIVE, "error", error.message);
        watch->state = FL_WATCH_ENDED;
        return;
    }
    fl_process_send_json(&watch->process, FL_ASK_OPEN,
                         json_pack("{so}", "experiment", fl_experiment_to_json(experiment)));
    fl_process_send_json(&watch->process, FL_ASK_VERIFY, NULL);
}

static void close_worker(fl_watch *watch, bool by_force) {
    if (by_force) {
        kill(-watch->process.pid, SIGKILL);
    }
    shutdown(watch->process.channel.descriptor, SHUT_WR);
    watch->state = FL_WATCH_CLOSING;
    watch->silence = 0;
}

static void read_replies(fl_watch *watch) {
    fl_process *process = &watch->process;
    if (!fl_channel_fill(&process->channel)) {
        watch->state = FL_WATCH_LOST;
        watch->silence = 0;
    }
    fl_message reply;
    while (watch->state == FL_WATCH_WORKING && fl_channel_take(&process->channel, &reply)) {
        json_auto_t *answer = NULL;
        fl_error error;
        if (!fl_process_receive(process, &reply, &watch->listener, &answer, &error)) {
            blame(watch, watch->crashed ? FL_FAIL : FL_INCONCLUSIVE,
                  watch->crashed ? "crash" : "error", error.message);
            close_worker(watch, false);
        } else if (process->unanswered == 0) {
            close_worker(watch, false);
        }
    }
}

/* The time that the worker has been ready to run and has had no core. */
static double seconds_queued(pid_t pid) {
    g_autofree char *path = g_strdup_printf("/proc/%d/schedstat", pid);
    g_autofree char *text = NULL;
    const char *second = g_file_get_contents(path, &text, NULL, NULL) ? strchr(text, ' ') : NULL;
    return second ? 1e-9 * g_ascii_strtod(second, NULL) : 0;
}

/* A signal that a process brings on itself is a crash. Any other came from outside. */
static void reap(fl_watch *watch, const siginfo_t *ending) {
    const int cause = ending->si_code == CLD_EXITED ? 0 : ending->si_status;
    const bool crashed = cause == SIGSEGV || cause == SIGBUS || cause == SIGILL ||
                         cause == SIGFPE || cause == SIGABRT;
    fl_error error;
    watch->process.unanswered = 1; /* so that nothing waits for it to close */
    fl_process_lost(&watch->process, &error);
    if (watch->state == FL_WATCH_LOST) {
        blame(watch, crashed ? FL_FAIL : FL_INCONCLUSIVE, crashed ? "crash" : "error",
              error.message);
    }
    watch->state = FL_WATCH_ENDED;
}

static void tick(fl_watch *watch, double seconds, double patience) {
    const double queued = seconds_queued(watch->process.pid);
    watch->silence += seconds - fmax(0, queued - watch->queued);
    watch->queued = queued;
    siginfo_t ending = {0};
    if (watch->state == FL_WATCH_WORKING) {
        const double limit = *watch->test ? patience : OPENING_PATIENCE * patience;
        if (watch->silence > limit) {
            g_autofree char *what = g_strdup_printf("it hung, with no answer for %g s", limit);
            blame(watch, FL_FAIL, "hang", what);
            close_worker(watch, true);
        }
    } else if (waitid(P_PID, (id_t)watch->process.pid, &ending, WEXITED | WNOHANG | WNOWAIT) == 0 &&
               ending.si_pid != 0) {
        reap(watch, &ending);
    } else if (watch->silence > CLOSING_SECONDS) {
        if (watch->state == FL_WATCH_LOST) {
            blame(watch, FL_FAIL, "hang", "its worker hung while it was dying");
        }
        kill(-watch->process.pid, SIGKILL);
        fl_channel_close(&watch->process.channel);
        watch->state = FL_WATCH_ENDED;
    }
}

/* False if the user wants to stop. */
static bool read_all(const fl_host *user, fl_watch *watches, size_t count) {
    g_autofree struct pollfd *watched = g_new(struct pollfd, count + 1);
    int milliseconds = 200;
    for (size_t i = 0; i < count; i++) {
        const bool working = watches[i].state == FL_WATCH_WORKING;
        watched[i] =
            (struct pollfd){working ? watches[i].process.channel.descriptor : -1, POLLIN, 0};
        milliseconds = working || watches[i].state == FL_WATCH_ENDED ? milliseconds : 10;
    }
    fl_error error;
    const bool going_on = fl_await(user, watched, count, milliseconds, &error);
    for (size_t i = 0; i < count; i++) {
        if (watched[i].revents) {
            read_replies(&watches[i]);
        }
    }
    return going_on;
}

static void interrupt(fl_watch *watches, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (watches[i].state == FL_WATCH_WORKING) {
            blame(&watches[i], FL_INCONCLUSIVE, "interrupted", "it was interrupted");
            close_worker(&watches[i], true);
        }
    }
}

static bool all_ended(const fl_watch *watches, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (watches[i].state != FL_WATCH_ENDED) {
            return false;
        }
    }
    return true;
}

void fl_watch_all(fl_host *user, fl_watch *watches, size_t count, double patience, double seconds) {
    const double start = fl_seconds();
    const uint64_t total = (uint64_t)seconds;
    fl_host waiting = *user;
    for (double ticked = start; !all_ended(watches, count);) {
        if (!read_all(&waiting, watches, count)) {
            interrupt(watches, count);
            waiting.stop_descriptor = -1;
        }
        const double now = fl_seconds();
        const bool due = now - ticked >= 0.19;
        for (size_t i = 0; i < count; i++) {
            /* A long gap means that the whole job was suspended, which is no device's silence. */
            if (watches[i].state != FL_WATCH_ENDED &&
                (due || watches[i].state != FL_WATCH_WORKING)) {
                tick(&watches[i], due ? fmin(now - ticked, 1) : 0, patience);
            }
        }
        ticked = due ? now : ticked;
        if (total > 0) {
            user->progress(user, "Seconds of testing", MIN((uint64_t)(now - start), total - 1),
                           total);
        }
    }
    user->progress(user, "Seconds of testing", total, total);
}
