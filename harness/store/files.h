/* The files beside a results file, and how a file is replaced in one step. */
#pragma once

#include "base/error.h"

#include <glib.h>
#include <sys/types.h>

/* What follows the results file's name, at most. */
enum {
    FL_LONGEST_SUFFIX = 25
};

/* A new path with links followed, even to a file that does not exist yet, so that all names of a
 * results file lead to one lock and a rename does not replace the link. */
char *fl_follow_links(const char *path);

/* The new path RESULTS.HASH.KIND, from the first 16 digits of `hash`. */
char *fl_companion_path(const char *results, const char *hash, const char *kind);

/* The new path of the file that holds a suite's invocation while the suite runs. Finding it with no
 * writer means a kill. */
char *fl_suite_path(const char *results, const char *suite);

/* A new array of the paths of the journals beside `results`, least recently written first. */
GPtrArray *fl_journal_paths(const char *results);

/* The new path of the one temporary file, which only the holder of the lock may use. */
char *fl_temporary_path(const char *results);

/* These return false with errno set. */
bool fl_write_at(int descriptor, const void *bytes, size_t size, off_t offset);
bool fl_copy_file(const char *source, const char *target);

/* Syncs `temporary`, renames it to `path` and syncs their folder. */
bool fl_publish(const char *temporary, const char *path);

/* Writes the whole of a file beside `results`, by way of the temporary file. */
bool fl_write_companion(const char *results, const char *path, const void *bytes, size_t size,
                        fl_error *error);

/* Fails with FL_CANNOT_RUN, for the reason in errno. */
bool fl_cannot_write(const char *path, fl_error *error);
