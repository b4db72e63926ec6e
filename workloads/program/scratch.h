/* Scratch folders, which take all that a run writes (see compiler/protocol.h), and the outputs that
 * are read from them. Folders are named by open descriptors. Their contents are not trusted. */
#pragma once

#include "base/error.h"
#include "compiler/protocol.h"

#include <glib.h>

typedef struct {
    char *name; /* FL_STDOUT, FL_STDERR or an absolute path */
    GBytes *contents;
} fl_output;

/* What a run left behind. */
typedef struct {
    GArray *files; /* of fl_output: stdout, stderr, then the others by name */
    size_t paths;  /* that it wrote or removed, for a while or for good */
    size_t largest;
    int wait_status;
} fl_outputs;

/* The outputs stay valid when the folder is emptied. */
bool fl_outputs_read(fl_outputs *outputs, int folder, int wait_status, fl_error *error);

/* Copies the contents, which until then are mapped from their files and change with them. */
void fl_outputs_detach(fl_outputs *outputs);

void fl_outputs_clear(fl_outputs *outputs);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fl_outputs, fl_outputs_clear)

const fl_output *fl_outputs_at(const fl_outputs *outputs, size_t index);

/* NULL if the run left no such file. */
GBytes *fl_outputs_find(const fl_outputs *outputs, const char *name);

/* Whether both have the same files, byte for byte. */
bool fl_outputs_equal(const fl_outputs *left, const fl_outputs *right);

/* The end of what the program said, as a new clause for a message; or "". */
char *fl_outputs_last_words(const fl_outputs *outputs);

/* Makes a folder in `parent`, and returns a new descriptor or -1. */
int fl_scratch_make(int parent, const char *name, fl_error *error);
void fl_scratch_empty(int folder);
bool fl_scratch_copy(int from, int to, fl_error *error);

/* Fails if the disk is full, which a run's outputs would show as a corruption. */
bool fl_scratch_check_room(int folder, fl_error *error);
