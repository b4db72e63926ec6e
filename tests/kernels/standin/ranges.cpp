/* NVTX: every range must be named, and closed before the last stream is destroyed. */
#include "tests/kernels/standin/standin.h"

#include <nvtx3/nvToolsExt.h>

namespace {
int depth;
}

int nvtxRangePushA(const char *message) {
    if (!message || !*message) {
        standin::violation("an NVTX range has no name");
    }
    return depth++;
}

int nvtxRangePop() {
    if (depth == 0) {
        standin::violation("an NVTX range was closed that was never opened");
    }
    return --depth;
}

void standin::require_closed_ranges() {
    if (depth != 0) {
        violation("an NVTX range was left open");
    }
}
