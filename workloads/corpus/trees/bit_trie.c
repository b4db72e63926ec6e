/* Longest-prefix routing in a binary trie. An address must match its route or a longer one.
 */
#include "workloads/corpus/support.h"

enum {
    ROUTES = 800
};

typedef struct {
    uint32_t network;
    int length;
} route;

typedef struct node {
    struct node *child[2];
    const route *target;
} node;

static void add(node *at, const route *added) {
    for (int depth = 0; depth < added->length; depth++) {
        node **link = &at->child[added->network >> (31 - depth) & 1];
        at = *link = *link ? *link : NEW(node, 1);
    }
    at->target = added;
}

static const route *look_up(const node *at, uint32_t address) {
    const route *best = NULL;
    for (; at; address <<= 1) {
        best = at->target ? at->target : best;
        at = at->child[address >> 31];
    }
    return best;
}

int main(void) {
    static route routes[ROUTES];
    node root = {0};
    for (int i = 0; i < ROUTES; i++) {
        routes[i].network = random_bits();
        routes[i].length = 8 + random_below(14);
        add(&root, &routes[i]);
    }
    bool passed = true;
    for (int packet = 0; packet < 3 * ROUTES; packet++) {
        const route *source = &routes[packet % ROUTES];
        const uint32_t address = source->network ^ random_bits() >> source->length;
        const route *found = look_up(&root, address);
        passed &= found && found->length >= source->length &&
                  (found->network ^ address) >> (32 - found->length) == 0;
    }
    return verdict(passed);
}
