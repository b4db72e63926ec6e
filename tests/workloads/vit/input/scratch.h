/* What the input tests share: a temporary folder as the working directory, and files to put in it.
 * Criterion runs each test in its own process. */
#pragma once

#include "workloads/vit/input/images.h"

#include <criterion/criterion.h>
#include <glib.h>

#define FIXTURES FL_SOURCE_DIR "/tests/fixtures/"

extern fl_context context;
extern fl_error error;

/* A suite's .init and .fini. No setting of the hub survives the first, which turns it offline. */
void enter_scratch(void);
void leave_scratch(void);

/* These create the folders above `path`. A size of -1 means a string. */
void put(const char *path, const void *bytes, gssize size);
void put_copy(const char *path, const char *original);

/* Copies a fixture's model to ./model. */
void put_model(const char *fixture);

/* Merges the JSON object `changes` into a file, at every depth. */
void change_json(const char *path, const char *changes);

GBytes *contents_of(const char *path);

fl_checkpoint *must_open(const char *name);

/* The failure in `error` has this status, and its message holds `words`. */
void expect_error(fl_status status, const char *words);
void expect_refusal(const char *name, fl_status status, const char *words);
