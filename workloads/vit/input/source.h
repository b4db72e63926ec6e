/* Where a checkpoint's files come from: a folder if there is one of that name, or else the hub. */
#pragma once

#include "harness/workload.h"

typedef struct fl_source fl_source;

fl_source *fl_source_open(const char *name, fl_context *context, fl_error *error);

/* `complete` says that all of a working model was found. Takes NULL. */
void fl_source_close(fl_source *source, bool complete);

/* The local path of a file that must exist, for the caller to free with g_free. */
char *fl_source_require(fl_source *source, const char *file, fl_error *error);

/* The names of the safetensors files, for the caller to free with g_strfreev. */
char **fl_source_weights(fl_source *source, fl_error *error);
