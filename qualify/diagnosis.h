/* Turns what a check found into errors for people, and replays the step to see whether they come
 * back. docs/qualify.md lists an error's members. */
#pragma once

#include "qualify/drill.h"

/* Reports to the rig. `verified` says that the host's verification found them. */
void fl_diagnose(fl_drill *drill, const fl_findings *found, bool verified);
