/* The lock that gives a results file one writer. The kernel drops it when its holder dies. */
#pragma once

#include "base/error.h"

typedef struct fl_lock fl_lock;

/* Does not wait. Fails if another holds it, or if the folder cannot be written. */
fl_lock *fl_lock_take(const char *results, fl_error *error);

/* Removes the lock's file too. */
void fl_lock_release(fl_lock *lock);
