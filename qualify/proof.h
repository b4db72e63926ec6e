/* The proof of a drill's detector: faults are planted in a result, on the device, and the check
 * that judges real results must name each one's place and bits. */
#pragma once

#include "base/random.h"
#include "qualify/drill.h"

typedef struct {
    uint64_t planted;
    uint64_t caught;
} fl_catches;

typedef struct {
    fl_catches single_bit;
    fl_catches multi_bit;
} fl_proof;

/* `step` is the last that was produced, and was right. Every bit of the result's type is flipped
 * once. It ends early if the drill cannot go on, or with `stray` filled if a check finds something
 * that was not planted. The result is left as it was. */
void fl_prove(fl_drill *drill, uint64_t step, fl_random random, fl_proof *proof,
              fl_findings *stray);
