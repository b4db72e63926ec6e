#include "kernels/known_answer.h"

static uint64_t shared_memory_answer(uint64_t question, unsigned lane) {
    uint64_t state = 0;
    for (unsigned row = 0; row < FL_SHARED_ROWS; row++) {
        state = fl_fold(state, fl_scramble(question, fl_shared_place(row, lane)));
    }
    return state;
}

/* By PTX's fragments for mma.m16n8k16. Lane 4 * row + member holds k = 2 * member + {0, 1, 8, 9}
 * of A's rows `row` and `row + 8`, and of B's column `row`. Sums stay below 2^22. */
static float tensor_sum(uint64_t question, unsigned warp, unsigned row, unsigned column) {
    int sum = 0;
    for (unsigned step = 0; step < FL_TENSOR_STEPS; step++) {
        for (unsigned i = 0; i < 16; i++) {
            const unsigned first = 32 * warp + i / 4;
            const unsigned part = i % 4;
            const unsigned of_a = part / 2 * 4 + row / 8 * 2 + part % 2;
            sum += fl_tensor_operand(question, step, first + row % 8 * 4, of_a) *
                   fl_tensor_operand(question, step, first + column * 4, 8 + part);
        }
    }
    return (float)sum;
}

static uint64_t tensor_answer(uint64_t question, unsigned lane) {
    uint64_t state = 0;
    for (unsigned i = 0; i < 4; i++) {
        state = fl_fold_sum(state, tensor_sum(question, lane / 32, lane % 32 / 4 + i / 2 * 8,
                                              lane % 4 * 2 + i % 2));
    }
    return state;
}

static uint64_t answer_of(fl_unit unit, uint64_t question, unsigned lane) {
    const uint64_t start = fl_scramble(question, lane);
    switch (unit) {
    case FL_UNIT_INTEGER:
        return fl_integer_chain(start);
    case FL_UNIT_FP32:
        return fl_fp32_chain(start);
    case FL_UNIT_FP64:
        return fl_fp64_chain(start);
    case FL_UNIT_SHARED_MEMORY:
        return shared_memory_answer(question, lane);
    default:
        return tensor_answer(question, lane);
    }
}

void fl_known_answers(uint64_t *answers, size_t units, uint64_t question) {
    for (unsigned i = 0; i < units * FL_ANSWER_LANES; i++) {
        answers[i] = answer_of((fl_unit)(i / FL_ANSWER_LANES), question, i % FL_ANSWER_LANES);
    }
}
