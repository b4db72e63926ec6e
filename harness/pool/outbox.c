#include "harness/pool/outbox.h"

#include "harness/pool/protocol.h"

enum {
    GATHERED_BYTES = 1 << 16,
    LONGEST_WAIT_MICROSECONDS = 100000
};

struct fl_outbox {
    fl_channel *channel;
    GMutex lock;
    GCond closed;
    bool closing;
    GThread *sender;
};

fl_outbox *fl_outbox_new(fl_channel *channel) {
    fl_outbox *outbox = g_new0(fl_outbox, 1);
    outbox->channel = channel;
    g_mutex_init(&outbox->lock);
    g_cond_init(&outbox->closed);
    return outbox;
}

void fl_outbox_free(fl_outbox *outbox) {
    if (outbox->sender) {
        g_mutex_lock(&outbox->lock);
        outbox->closing = true;
        g_cond_signal(&outbox->closed);
        g_mutex_unlock(&outbox->lock);
        g_thread_join(outbox->sender);
    }
    g_mutex_clear(&outbox->lock);
    g_cond_clear(&outbox->closed);
    g_free(outbox);
}

static void *send_regularly(void *data) {
    fl_outbox *outbox = data;
    g_mutex_lock(&outbox->lock);
    while (!outbox->closing) {
        g_cond_wait_until(&outbox->closed, &outbox->lock,
                          g_get_monotonic_time() + LONGEST_WAIT_MICROSECONDS);
        fl_channel_flush(outbox->channel);
    }
    g_mutex_unlock(&outbox->lock);
    return NULL;
}

void fl_outbox_gather_trials(fl_outbox *outbox) {
    if (!outbox->sender) {
        outbox->sender = g_thread_new("outbox", send_regularly, outbox);
    }
}

void fl_outbox_post_trial(fl_outbox *outbox, const fl_trial *trial) {
    g_mutex_lock(&outbox->lock);
    fl_channel_put(outbox->channel, FL_TRIAL, trial, sizeof *trial);
    if (!outbox->sender || outbox->channel->unsent->len >= GATHERED_BYTES) {
        fl_channel_flush(outbox->channel);
    }
    g_mutex_unlock(&outbox->lock);
}

void fl_outbox_post(fl_outbox *outbox, uint32_t type, const void *data, size_t size) {
    g_mutex_lock(&outbox->lock);
    fl_channel_put(outbox->channel, type, data, size);
    fl_channel_flush(outbox->channel);
    g_mutex_unlock(&outbox->lock);
}

void fl_outbox_post_json(fl_outbox *outbox, uint32_t type, json_t *body) {
    g_mutex_lock(&outbox->lock);
    fl_channel_put_json(outbox->channel, type, body);
    fl_channel_flush(outbox->channel);
    g_mutex_unlock(&outbox->lock);
}
