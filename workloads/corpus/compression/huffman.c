/* Huffman coding of text, there and back. */
#include "workloads/corpus/support.h"

enum {
    LENGTH = 4000,
    SYMBOLS = 128
};

typedef struct tree {
    struct tree *child[2];
    int weight;
    int symbol;
} tree;

static struct {
    uint32_t bits;
    int length;
} codes[SYMBOLS];

static tree *take_lightest(tree **forest, int *count) {
    int lightest = 0;
    for (int i = 1; i < *count; i++) {
        lightest = forest[i]->weight < forest[lightest]->weight ? i : lightest;
    }
    tree *taken = forest[lightest];
    forest[lightest] = forest[--*count];
    return taken;
}

static tree *build(const uint8_t *text) {
    static tree nodes[2 * SYMBOLS];
    tree *forest[SYMBOLS];
    int count = 0;
    for (int i = 0; i < LENGTH; i++) {
        if (nodes[text[i]].weight++ == 0) {
            nodes[text[i]].symbol = text[i];
            forest[count++] = &nodes[text[i]];
        }
    }
    for (tree *joined = nodes + SYMBOLS; count > 1; joined++) {
        for (int side = 0; side < 2; side++) {
            joined->child[side] = take_lightest(forest, &count);
            joined->weight += joined->child[side]->weight;
        }
        forest[count++] = joined;
    }
    return forest[0];
}

static void assign(const tree *node, uint32_t bits, int length) {
    if (node->child[0]) {
        assign(node->child[0], bits, length + 1);
        assign(node->child[1], bits | 1U << length, length + 1);
    } else {
        codes[node->symbol].bits = bits;
        codes[node->symbol].length = length;
    }
}

int main(void) {
    static uint8_t text[LENGTH], packed[LENGTH];
    random_text((char *)text, LENGTH);
    const tree *root = build(text);
    assign(root, 0, 0);
    for (int i = 0, at = 0; i < LENGTH; i++) {
        for (int bit = 0; bit < codes[text[i]].length; bit++, at++) {
            packed[at / 8] |= (codes[text[i]].bits >> bit & 1) << at % 8;
        }
    }
    bool passed = true;
    for (int i = 0, at = 0; i < LENGTH; i++) {
        const tree *node = root;
        for (; node->child[0]; at++) {
            node = node->child[packed[at / 8] >> at % 8 & 1];
        }
        passed &= node->symbol == text[i];
    }
    return verdict(passed);
}
