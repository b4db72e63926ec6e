/* An event simulation on a skew heap. Time may not run backwards, and no event may be lost. */
#include "workloads/corpus/support.h"

typedef struct event {
    double time;
    struct event *left, *right;
    int fired;
} event;

static event *meld(event *a, event *b) {
    event *root = NULL;
    event **link = &root;
    while (a && b) {
        if (b->time < a->time) {
            SWAP(event *, a, b);
        }
        event *rest = a->right;
        *link = a;
        a->right = a->left;
        link = &a->left;
        a = rest;
    }
    *link = a ? a : b;
    return root;
}

int main(void) {
    enum {
        SOURCES = 200,
        FIRINGS = 20
    };

    event *events = NEW(event, SOURCES);
    event *queue = NULL;
    for (int i = 0; i < SOURCES; i++) {
        events[i].time = random_unit();
        queue = meld(queue, &events[i]);
    }
    bool passed = true;
    int handled = 0;
    for (double now = 0; queue; handled++) {
        event *due = queue;
        queue = meld(due->left, due->right);
        passed &= due->time >= now;
        now = due->time;
        if (++due->fired < FIRINGS) {
            *due = (event){.time = now - log(random_unit()), .fired = due->fired};
            queue = meld(queue, due);
        }
    }
    free(events);
    return verdict(passed && handled == SOURCES * FIRINGS);
}
