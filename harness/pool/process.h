/* The coordinator's hold on one worker: a fresh copy of this program in a session of its own, so
 * that Ctrl-C reaches the coordinator alone and can never look like a trial's crash. What a worker
 * prints goes to standard error. It dies with the coordinator. */
#pragma once

#include "harness/host.h"
#include "harness/pool/channel.h"
#include "harness/pool/protocol.h"

#include <poll.h>

typedef struct {
    pid_t pid; /* 0 once it has ended */
    fl_channel channel;
    unsigned unanswered;
} fl_process;

bool fl_process_start(fl_process *process, fl_error *error);

/* The same, for a worker of another build. */
bool fl_process_start_program(fl_process *process, const char *program, fl_error *error);

/* Ends the worker and all that it started, and returns its wait status. An idle worker gets time
 * to close its workload. Does nothing to a process that has ended. */
int fl_process_end(fl_process *process);

/* Ends a worker that has hung up, and fails with how it died. */
bool fl_process_lost(fl_process *process, fl_error *error);

/* Send a request. The second takes over the reference to `body`, which may be NULL. */
void fl_process_send(fl_process *process, fl_message_type type, const void *data, size_t size);
void fl_process_send_json(fl_process *process, fl_message_type type, json_t *body);

/* Deals with any reply but a trial: fails on FL_FAILURE, sets `*answer` to a new reference on
 * FL_ANSWER, and passes the rest to `host`, unless that is NULL. */
bool fl_process_receive(fl_process *process, const fl_message *reply, fl_host *host,
                        json_t **answer, fl_error *error);

/* Sends a request as above, and waits for the answer: a new reference. */
json_t *fl_process_ask(fl_process *process, fl_host *host, fl_message_type type, json_t *body,
                       fl_error *error);

/* poll(2), failing if the user asks to stop. `watched` has room for one more than `count`. */
bool fl_await(const fl_host *host, struct pollfd *watched, size_t count, int milliseconds,
              fl_error *error);
