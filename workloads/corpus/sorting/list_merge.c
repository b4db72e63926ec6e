/* Merge sort of a linked list. It must be ordered, stable and complete. */
#include "workloads/corpus/support.h"

typedef struct node {
    int key;
    int arrival;
    struct node *next;
} node;

static node *merge(node *left, node *right) {
    node *head = NULL;
    node **tail = &head;
    while (left && right) {
        if (left->key <= right->key) {
            *tail = left;
            left = left->next;
        } else {
            *tail = right;
            right = right->next;
        }
        tail = &(*tail)->next;
    }
    *tail = left ? left : right;
    return head;
}

static node *sort(node *list) {
    if (!list || !list->next) {
        return list;
    }
    node *middle = list;
    for (node *ahead = list->next; ahead && ahead->next; ahead = ahead->next->next) {
        middle = middle->next;
    }
    node *second = middle->next;
    middle->next = NULL;
    return merge(sort(list), sort(second));
}

int main(void) {
    const int count = 2000;
    node *list = NULL;
    for (int i = count; i > 0; i--) {
        node *added = NEW(node, 1);
        *added = (node){random_below(500), i, list};
        list = added;
    }
    list = sort(list);
    bool passed = true;
    int seen = 1;
    for (const node *at = list; at->next; at = at->next, seen++) {
        passed &= at->key < at->next->key ||
                  (at->key == at->next->key && at->arrival < at->next->arrival);
    }
    return verdict(passed && seen == count);
}
