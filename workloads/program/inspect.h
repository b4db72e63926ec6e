/* Looks into stopped processes, through /proc. */
#pragma once

#include "compiler/protocol.h"

#include <sys/types.h>

/* Whether a fork of the process can be given files of its own, and shares nothing else with it. If
 * so, fills the injection's descriptors. `scratch` is the path under which scratch folders lie. */
bool fl_inspect_can_fork(pid_t pid, const char *scratch, fl_injection *injection);

/* Whether the trial and the twin of an FL_EVENT_PAUSED have the same memory. False if
 * that cannot be told. */
bool fl_inspect_has_converged(const fl_event *event);
