/* Viterbi decoding of a convolutional code. Despite channel errors, the message must return. */
#include "workloads/corpus/support.h"

enum {
    LENGTH = 600,
    MEMORY = 5,
    STATES = 1 << MEMORY
};

static uint8_t message[LENGTH], received[LENGTH], came_from[LENGTH][STATES];

static int symbol(int history) {
    return __builtin_parity(history & 053) << 1 | __builtin_parity(history & 075);
}

int main(void) {
    for (int t = 0, history = 0; t < LENGTH; t++) {
        message[t] = t < LENGTH - MEMORY ? random_below(2) : 0;
        history = (history << 1 | message[t]) % (2 * STATES);
        received[t] = symbol(history) ^ (t % 9 == 4);
    }
    int errors[STATES];
    for (int state = 0; state < STATES; state++) {
        errors[state] = state ? 1000 : 0;
    }
    for (int t = 0; t < LENGTH; t++) {
        int next[STATES];
        for (int state = 0; state < STATES; state++) {
            const int low = errors[state / 2] + __builtin_popcount(symbol(state) ^ received[t]);
            const int high = errors[(state + STATES) / 2] +
                             __builtin_popcount(symbol(state + STATES) ^ received[t]);
            next[state] = MIN(low, high);
            came_from[t][state] = (low <= high ? state : state + STATES) / 2;
        }
        memcpy(errors, next, sizeof errors);
    }
    bool passed = true;
    for (int t = LENGTH - 1, state = 0; t >= 0; state = came_from[t--][state]) {
        passed &= (state & 1) == message[t];
    }
    return verdict(passed);
}
