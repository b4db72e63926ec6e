/* A worker's replies. Any thread may post. Trials may be held back to save system calls, but
 * never for long: a thread of the outbox's own sends them while the workload is busy. */
#pragma once

#include "harness/pool/channel.h"
#include "harness/trial.h"

typedef struct fl_outbox fl_outbox;

/* Borrows the channel, and is its only writer. */
fl_outbox *fl_outbox_new(fl_channel *channel);
void fl_outbox_free(fl_outbox *outbox);

/* Until this is called, each trial is sent at once and there is no thread. */
void fl_outbox_gather_trials(fl_outbox *outbox);

void fl_outbox_post_trial(fl_outbox *outbox, const fl_trial *trial);

/* Sent at once, after any trials that wait. The second takes over the reference to `body`. */
void fl_outbox_post(fl_outbox *outbox, uint32_t type, const void *data, size_t size);
void fl_outbox_post_json(fl_outbox *outbox, uint32_t type, json_t *body);
