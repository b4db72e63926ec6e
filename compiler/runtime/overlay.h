/* The program's view of the file system: what it writes goes to its scratch folder, and hides the
 * user's file of that name. This makes programs work; it is Landlock that protects the files. */
#pragma once

#include <limits.h>
#include <stdbool.h>

typedef struct {
    char text[PATH_MAX];
} fl_path;

/* The path to use in place of `path`, which is relative to `folder` as in openat, for something
 * that would open it with `flags`. The result is `path` or lies in `room`. NULL, with errno, if the
 * operation must fail. */
const char *fl_overlay_path(int folder, const char *path, int flags, fl_path *room);

/* As unlinkat. */
int fl_overlay_remove(int folder, const char *path, int flags);

/* Writes the working directory by the name that the program gave it. */
bool fl_overlay_working_folder(fl_path *name);
