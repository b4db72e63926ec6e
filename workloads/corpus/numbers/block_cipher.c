/* A Feistel cipher with keyed tables, in chaining mode. Decryption must undo encryption. */
#include "workloads/corpus/support.h"

enum {
    BLOCKS = 700,
    ROUNDS = 16
};

typedef struct {
    uint32_t boxes[4][256];
    uint32_t keys[ROUNDS];
} cipher;

static uint64_t transform(const cipher *c, uint64_t block, bool backwards) {
    uint32_t left = block >> 32;
    uint32_t right = block;
    for (int round = 0; round < ROUNDS; round++) {
        const uint32_t keyed = right ^ c->keys[backwards ? ROUNDS - 1 - round : round];
        left ^= (c->boxes[0][keyed >> 24] ^ c->boxes[1][keyed >> 16 & 255]) +
                (c->boxes[2][keyed >> 8 & 255] ^ c->boxes[3][keyed & 255]);
        SWAP(uint32_t, left, right);
    }
    return (uint64_t)right << 32 | left;
}

int main(void) {
    static cipher c;
    for (int i = 0; i < 4 * 256; i++) {
        c.boxes[i / 256][i % 256] = random_bits();
    }
    for (int round = 0; round < ROUNDS; round++) {
        c.keys[round] = random_bits();
    }
    uint64_t *plain = NEW(uint64_t, BLOCKS);
    uint64_t *sealed = NEW(uint64_t, BLOCKS + 1);
    random_text((char *)plain, BLOCKS * sizeof *plain);
    for (int i = 0; i < BLOCKS; i++) {
        sealed[i + 1] = transform(&c, plain[i] ^ sealed[i], false);
    }
    bool passed = true;
    for (int i = 0; i < BLOCKS; i++) {
        passed &= (transform(&c, sealed[i + 1], true) ^ sealed[i]) == plain[i];
    }
    return verdict(passed && sealed[1] != plain[0]);
}
