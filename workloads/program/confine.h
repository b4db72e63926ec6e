/* What the kernel forbids a program under test. Landlock keeps writes inside one folder, using only
 * the rights of its first version; a seccomp filter refuses what that version lets through. The
 * runtime adds limits of its own (compiler/runtime/limits.c). */
#pragma once

#include "base/error.h"

#include <glib.h>

/* A new descriptor of a ruleset that allows writing only beneath `folder`, an open directory; or
 * -1. */
int fl_confine_rules(int folder, fl_error *error);

/* The filter as new BPF code, or NULL. */
GBytes *fl_confine_filter(fl_error *error);

/* Confines the calling process for good. It only makes system calls. False with errno. */
bool fl_confine_self(int rules, const void *filter, size_t filter_size);
