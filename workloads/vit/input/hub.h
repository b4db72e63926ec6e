/* A repository on the Hugging Face hub, through the cache that huggingface_hub keeps. All files
 * come from one commit: the newest, or the cached one when the hub cannot be asked. */
#pragma once

#include "harness/workload.h"

typedef struct fl_hub fl_hub;

/* Whether `name` has the form OWNER/NAME. */
bool fl_hub_is_name(const char *name);

fl_hub *fl_hub_open(const char *name, fl_context *context, fl_error *error);

/* Only a `complete` commit becomes the cache's current one, so a failed update costs no model. */
void fl_hub_close(fl_hub *hub, bool complete);

/* The index of the first of `files` that the repository has, or of the NULL that ends them. */
bool fl_hub_find_first(fl_hub *hub, const char *const *files, size_t *index, fl_error *error);

/* Downloads the file unless it is cached. The caller frees its path with g_free. */
char *fl_hub_fetch(fl_hub *hub, const char *file, fl_error *error);
