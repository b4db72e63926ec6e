/* A suffix array by prefix doubling. By strcmp, the suffixes must strictly ascend. */
#include "workloads/corpus/support.h"

enum {
    LENGTH = 2000
};

static char text[LENGTH + 1];
static int order[LENGTH], rank[2 * LENGTH], spare[LENGTH];

static void sort_by_rank(int offset) {
    int starts[LENGTH + 2] = {0};
    for (int i = 0; i < LENGTH; i++) {
        starts[rank[i + offset] + 1]++;
    }
    for (int r = 0; r <= LENGTH; r++) {
        starts[r + 1] += starts[r];
    }
    for (int i = 0; i < LENGTH; i++) {
        spare[starts[rank[order[i] + offset]]++] = order[i];
    }
    memcpy(order, spare, sizeof order);
}

int main(void) {
    random_text(text, LENGTH);
    for (int i = 0; i < LENGTH; i++) {
        order[i] = i;
        rank[i] = (uint8_t)text[i];
    }
    for (int span = 1, distinct = 0; span < LENGTH && distinct < LENGTH; span *= 2) {
        sort_by_rank(span);
        sort_by_rank(0);
        distinct = spare[order[0]] = 1;
        for (int i = 1; i < LENGTH; i++) {
            const int here = order[i];
            const int before = order[i - 1];
            distinct += rank[here] != rank[before] || rank[here + span] != rank[before + span];
            spare[here] = distinct;
        }
        memcpy(rank, spare, sizeof spare);
    }
    bool passed = true;
    for (int i = 1; i < LENGTH; i++) {
        passed &= strcmp(text + order[i - 1], text + order[i]) < 0;
    }
    return verdict(passed);
}
