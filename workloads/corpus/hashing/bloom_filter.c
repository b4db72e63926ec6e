/* A Bloom filter. It may miss no member, and must admit strangers at about the theory's rate. */
#include "workloads/corpus/support.h"

enum {
    BITS = 1 << 14,
    MEMBERS = 2000,
    STRANGERS = 6000,
    PROBES = 4
};

static uint64_t scramble(uint64_t key) {
    key = (key ^ key >> 30) * 0xBF58476D1CE4E5B9U;
    key = (key ^ key >> 27) * 0x94D049BB133111EBU;
    return key ^ key >> 31;
}

static bool contains(const uint8_t *filter, uint64_t key) {
    uint64_t hash = scramble(key);
    for (int probe = 0; probe < PROBES; probe++, hash /= BITS) {
        if (!(filter[hash % BITS / 8] >> hash % 8 & 1)) {
            return false;
        }
    }
    return true;
}

int main(void) {
    uint8_t *filter = NEW(uint8_t, BITS / 8);
    for (int key = 1; key <= MEMBERS; key++) {
        uint64_t hash = scramble(key);
        for (int probe = 0; probe < PROBES; probe++, hash /= BITS) {
            filter[hash % BITS / 8] |= 1 << hash % 8;
        }
    }
    int admitted[2] = {0};
    for (int key = 1; key <= MEMBERS + STRANGERS; key++) {
        admitted[key > MEMBERS] += contains(filter, key);
    }
    const double expected = STRANGERS * pow(1 - exp(-1.0 * PROBES * MEMBERS / BITS), PROBES);
    free(filter);
    return verdict(admitted[0] == MEMBERS && near(admitted[1], expected, 4 * sqrt(expected)));
}
