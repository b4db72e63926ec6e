/* Buffered messages between the coordinator and one worker, over a socket pair of their own. Both
 * ends are the same binary, so plain data crosses as it is. protocol.h says what is sent. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int descriptor;
    GByteArray *received;
    size_t taken; /* the bytes of `received` that have been handed out */
    GByteArray *unsent;
} fl_channel;

typedef struct {
    uint32_t type;
    uint32_t size;
    const uint8_t *data; /* not aligned; lives until the next fl_channel_fill */
} fl_message;

/* The channel owns the descriptor. */
fl_channel fl_channel_open(int descriptor);
void fl_channel_close(fl_channel *channel);

/* Queue a message. The second takes over the reference to `body`, which may be NULL. */
void fl_channel_put(fl_channel *channel, uint32_t type, const void *data, size_t size);
void fl_channel_put_json(fl_channel *channel, uint32_t type, json_t *body);

/* Sends the queue, or drops it if the other end has gone: fl_channel_fill reports that. */
void fl_channel_flush(fl_channel *channel);

/* Waits for more bytes. False once the other end has gone and all that it sent has been read. */
bool fl_channel_fill(fl_channel *channel);

/* The next message, if the whole of it has arrived. */
bool fl_channel_take(fl_channel *channel, fl_message *message);

/* A new reference, or NULL if the message holds no JSON. */
json_t *fl_message_json(const fl_message *message);
