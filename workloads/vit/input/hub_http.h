/* Requests to the hub. The token goes only to the endpoint's own scheme, host and port, wherever
 * redirects lead. Failures are FL_CANNOT_RUN. */
#pragma once

#include "base/error.h"
#include "workloads/vit/input/hub_settings.h"

#include <stddef.h>

enum {
    FL_HUB_ID_SIZE = 128
};

/* Members that the hub did not send are empty or 0. */
typedef struct {
    long status;
    char commit[FL_HUB_ID_SIZE];
    char etag[FL_HUB_ID_SIZE]; /* without quotes */
    size_t size;
    unsigned wait_seconds; /* with status 429, until the limit on requests is lifted */
} fl_hub_reply;

/* Any status is a success. It may be a redirect, for a file that is stored elsewhere. */
bool fl_hub_head(const fl_hub_settings *settings, const char *url, fl_hub_reply *reply,
                 fl_error *error);

/* Asks for the file from byte `start` on, and hands its pieces to `receive`, which can stop the
 * transfer by failing. `place` is a piece's in the file: a server may ignore `start`. */
typedef bool fl_hub_receive(void *receiver, size_t place, const char *bytes, size_t count,
                            fl_error *error);
bool fl_hub_get(const fl_hub_settings *settings, const char *url, size_t start,
                fl_hub_receive *receive, void *receiver, fl_error *error);
