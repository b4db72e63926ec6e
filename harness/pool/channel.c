#include "harness/pool/channel.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    READ_BYTES = 1 << 18
};

typedef struct {
    uint32_t type;
    uint32_t size;
} message_header;

fl_channel fl_channel_open(int descriptor) {
    return (fl_channel){descriptor, g_byte_array_new(), 0, g_byte_array_new()};
}

void fl_channel_close(fl_channel *channel) {
    close(channel->descriptor);
    g_byte_array_unref(channel->received);
    g_byte_array_unref(channel->unsent);
}

void fl_channel_put(fl_channel *channel, uint32_t type, const void *data, size_t size) {
    g_assert(size <= INT32_MAX);
    const message_header header = {type, (uint32_t)size};
    g_byte_array_append(channel->unsent, (const uint8_t *)&header, sizeof header);
    g_byte_array_append(channel->unsent, data, header.size);
}

void fl_channel_put_json(fl_channel *channel, uint32_t type, json_t *body) {
    char *text = json_dumps(body, JSON_COMPACT | JSON_ENCODE_ANY);
    fl_channel_put(channel, type, text, text ? strlen(text) : 0);
    free(text);
    json_decref(body);
}

void fl_channel_flush(fl_channel *channel) {
    GByteArray *unsent = channel->unsent;
    for (size_t sent = 0; sent < unsent->len;) {
        const ssize_t count =
            send(channel->descriptor, unsent->data + sent, unsent->len - sent, MSG_NOSIGNAL);
        if (count < 0 && errno != EINTR) {
            break;
        }
        sent += (size_t)MAX(count, 0);
    }
    g_byte_array_set_size(unsent, 0);
}

bool fl_channel_fill(fl_channel *channel) {
    GByteArray *received = channel->received;
    g_byte_array_remove_range(received, 0, (guint)channel->taken);
    channel->taken = 0;
    const guint kept = received->len;
    g_byte_array_set_size(received, kept + READ_BYTES);
    const ssize_t count =
        TEMP_FAILURE_RETRY(read(channel->descriptor, received->data + kept, READ_BYTES));
    g_byte_array_set_size(received, kept + (guint)MAX(count, 0));
    return count > 0;
}

bool fl_channel_take(fl_channel *channel, fl_message *message) {
    const size_t left = channel->received->len - channel->taken;
    message_header header;
    if (left < sizeof header) {
        return false;
    }
    const uint8_t *start = channel->received->data + channel->taken;
    memcpy(&header, start, sizeof header);
    if (left - sizeof header < header.size) {
        return false;
    }
    *message = (fl_message){header.type, header.size, start + sizeof header};
    channel->taken += sizeof header + header.size;
    return true;
}

json_t *fl_message_json(const fl_message *message) {
    return json_loadb((const char *)message->data, message->size, JSON_DECODE_ANY | JSON_ALLOW_NUL,
                      NULL);
}
