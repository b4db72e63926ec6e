/* Vision transformers: real checkpoints on the user's images, and seeded ones at true shapes. */
#pragma once

#include "harness/workload.h"

extern const fl_workload fl_vit_workload;
