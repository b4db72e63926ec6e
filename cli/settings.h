/* Options as the user wrote them, before it is known which workload will read them. The command
 * line is one layer of settings; a suite's defaults and each of its entries are others. */
#pragma once

#include "harness/options.h"

typedef struct {
    char *name;
    char *text; /* NULL for a flag with no value */
    int line;   /* in a suite, from 1; 0 on the command line */
    bool used;  /* some experiment has taken it */
} fl_setting;

typedef struct {
    GArray *settings; /* of fl_setting */
    char *file;       /* for messages; NULL for the command line */
    char *directory;  /* absolute; what paths are relative to */
} fl_layer;

/* All strings are copied. */
fl_layer *fl_layer_new(const char *file, const char *directory);
void fl_layer_free(fl_layer *layer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fl_layer, fl_layer_free)
void fl_layer_add(fl_layer *layer, const char *name, const char *text, int line);

/* The last setting of this name, now marked as used; or NULL. */
const fl_setting *fl_layer_take(fl_layer *layer, const char *name);

/* Sets each of the layer's options that the experiment takes, and marks it as used. Paths become
 * absolute. An option displaces those of its group that earlier layers set. */
bool fl_layer_apply(fl_layer *layer, fl_experiment *experiment, fl_error *error);

/* The same for a suite's defaults. One that `entry` or `command_line` replaces is used without
 * being parsed: it may be meant for the other entries' workloads. */
bool fl_layer_apply_defaults(fl_layer *defaults, const fl_layer *entry,
                             const fl_layer *command_line, fl_experiment *experiment,
                             fl_error *error);

/* The first setting that nothing has used, or NULL. */
const fl_setting *fl_layer_unused(const fl_layer *layer);

/* Fails, saying that the experiment has no such option, if a setting is unused. */
bool fl_layer_check_used(const fl_layer *layer, const fl_experiment *experiment, fl_error *error);

/* Puts the file and line, if there is a file, before the error's message. Returns false. */
bool fl_layer_locate(const fl_layer *layer, int line, fl_error *error);

/* Fails with FL_BAD_INPUT and a new message, located likewise. */
bool fl_layer_refuse(const fl_layer *layer, fl_error *error, int line, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
