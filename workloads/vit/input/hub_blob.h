/* Brings one file's contents into the hub cache: whole and verified, or not at all. */
#pragma once

#include "harness/workload.h"
#include "workloads/vit/input/hub_http.h"

typedef struct {
    const char *file; /* for messages */
    const char *url;
    const char *etag; /* the SHA-256 of the contents, or their name in Git */
    size_t size;      /* 0 if unknown */
    const char *path;
    const char *lock; /* the file that huggingface_hub locks for this blob */
} fl_hub_blob;

/* Waits for any other process that is fetching the same blob, and resumes a download that broke
 * off. Failures are FL_CANNOT_RUN. */
bool fl_hub_blob_fetch(const fl_hub_settings *settings, const fl_hub_blob *blob,
                       fl_context *context, fl_error *error);
