/* SHA-1 of RFC 3174's fourth test, ten blocks of digits, against the published digest. */
#include "workloads/corpus/support.h"

static uint32_t rotate(uint32_t word, int by) {
    return word << by | word >> (32 - by);
}

static uint32_t mix(int round, const uint32_t *v) {
    if (round < 20) {
        return ((v[1] & v[2]) | (~v[1] & v[3])) + 0x5A827999;
    }
    if (round >= 40 && round < 60) {
        return ((v[1] & v[2]) | (v[1] & v[3]) | (v[2] & v[3])) + 0x8F1BBCDC;
    }
    return (v[1] ^ v[2] ^ v[3]) + (round < 40 ? 0x6ED9EBA1 : 0xCA62C1D6);
}

static void absorb(uint32_t *state, const uint8_t *block) {
    uint32_t schedule[80] = {0};
    for (int i = 0; i < 64; i++) {
        schedule[i / 4] = schedule[i / 4] << 8 | block[i];
    }
    for (int i = 16; i < 80; i++) {
        schedule[i] =
            rotate(schedule[i - 3] ^ schedule[i - 8] ^ schedule[i - 14] ^ schedule[i - 16], 1);
    }
    uint32_t v[5];
    memcpy(v, state, sizeof v);
    for (int round = 0; round < 80; round++) {
        const uint32_t fresh = rotate(v[0], 5) + mix(round, v) + v[4] + schedule[round];
        v[4] = v[3];
        v[3] = v[2];
        v[2] = rotate(v[1], 30);
        v[1] = v[0];
        v[0] = fresh;
    }
    for (int i = 0; i < 5; i++) {
        state[i] += v[i];
    }
}

int main(void) {
    const uint32_t published[] = {0xDEA356A2, 0xCDDD90C7, 0xA7ECEDC5, 0xEBB56393, 0x4F460452};
    uint8_t padded[11 * 64] = {[640] = 0x80, [702] = 640 * 8 >> 8};
    for (int i = 0; i < 640; i++) {
        padded[i] = '0' + i % 8;
    }
    bool passed = true;
    for (int repeat = 0; repeat < at_run_time(12); repeat++) {
        uint32_t state[] = {0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476, 0xC3D2E1F0};
        for (int block = 0; block < 11; block++) {
            absorb(state, padded + 64 * block);
        }
        passed &= memcmp(state, published, sizeof state) == 0;
    }
    return verdict(passed);
}
