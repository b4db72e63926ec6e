/* Insertion into an AVL tree. It must be ordered and balanced, and hold every key. */
#include "workloads/corpus/support.h"

typedef struct node {
    struct node *child[2];
    int key;
    int height;
} node;

static int height(const node *tree) {
    return tree ? tree->height : 0;
}

static node *measure(node *tree) {
    tree->height = 1 + MAX(height(tree->child[0]), height(tree->child[1]));
    return tree;
}

static node *lift(node *tree, int side) {
    node *lifted = tree->child[side];
    tree->child[side] = lifted->child[!side];
    lifted->child[!side] = measure(tree);
    return measure(lifted);
}

static node *insert(node *tree, int key) {
    if (!tree) {
        tree = NEW(node, 1);
        tree->key = key;
        return measure(tree);
    }
    const int side = key > tree->key;
    node *grown = tree->child[side] = insert(tree->child[side], key);
    if (height(grown) - height(tree->child[!side]) < 2) {
        return measure(tree);
    }
    if (height(grown->child[!side]) > height(grown->child[side])) {
        tree->child[side] = lift(grown, !side);
    }
    return lift(tree, side);
}

/* The true height, if the keys count up from `*next` and every node is balanced; or else -2. */
static int inspect(const node *tree, int *next) {
    if (!tree) {
        return 0;
    }
    const int left = inspect(tree->child[0], next);
    const bool in_order = tree->key == (*next)++;
    const int right = inspect(tree->child[1], next);
    return in_order && MIN(left, right) >= 0 && abs(left - right) < 2 ? 1 + MAX(left, right) : -2;
}

int main(void) {
    const int prime = 1499;
    node *root = NULL;
    for (int i = 0; i < prime; i++) {
        root = insert(root, i * i % prime * i % prime); /* cubing permutes them */
    }
    int next = 0;
    return verdict(inspect(root, &next) > 0 && next == prime);
}
