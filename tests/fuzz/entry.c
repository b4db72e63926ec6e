/* What libFuzzer calls. $FUZZ_TARGET names the parser. */
#include "tests/fuzz/targets.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    fuzz_target_named(getenv("FUZZ_TARGET"))->parse(bytes, size);
    return 0;
}
