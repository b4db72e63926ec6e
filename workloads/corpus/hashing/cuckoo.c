/* A cuckoo hash table under insertion and removal. It must hold the kept keys and no others. */
#include "workloads/corpus/support.h"

enum {
    BITS = 13,
    KEYS = 6000
};

typedef struct {
    uint32_t key;
    uint32_t value;
} slot;

static slot tables[2][1 << BITS];

static slot *nest(int side, uint32_t key) {
    key = (key ^ key >> 15) * (side ? 0x85EBCA6B : 0x9E3779B1);
    return &tables[side][(key ^ key >> 13) * 0xC2B2AE35 >> (32 - BITS)];
}

static bool insert(slot homeless) {
    for (int move = 0; move < 200 && homeless.key; move++) {
        slot *place = nest(move % 2, homeless.key);
        SWAP(slot, *place, homeless);
    }
    return !homeless.key;
}

static slot *find(uint32_t key) {
    for (int side = 0; side < 2; side++) {
        if (nest(side, key)->key == key) {
            return nest(side, key);
        }
    }
    return NULL;
}

int main(void) {
    bool passed = true;
    for (uint32_t i = 1; i <= KEYS; i++) {
        passed &= insert((slot){i * 7919, i});
    }
    for (uint32_t i = 3; i <= KEYS; i += 3) {
        slot *found = find(i * 7919);
        if (found) {
            found->key = 0;
        }
    }
    for (uint32_t i = 1; i <= KEYS; i++) {
        const slot *found = find(i * 7919);
        passed &= i % 3 ? found && found->value == i : !found;
    }
    return verdict(passed);
}
