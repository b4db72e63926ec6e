/* PageRank in floats, until it settles. The ranks must sum to one; the highest is printed. */
#include "workloads/corpus/support.h"

int main(void) {
    const int pages = at_run_time(500);
    int *starts = NEW(int, pages + 1);
    int *links = NEW(int, 8 * pages);
    float *rank = NEW(float, pages);
    float *next = NEW(float, pages);
    for (int page = 0; page < pages; page++) {
        starts[page + 1] = starts[page] + 1 + random_below(8);
        for (int k = starts[page]; k < starts[page + 1]; k++) {
            links[k] = random_below(pages);
        }
        rank[page] = 1.0F / pages;
    }
    float change = 1;
    for (int round = 0; round < 100 && change > 1e-6F; round++) {
        for (int page = 0; page < pages; page++) {
            next[page] = 0.15F / pages;
        }
        for (int page = 0; page < pages; page++) {
            const float share = 0.85F * rank[page] / (starts[page + 1] - starts[page]);
            for (int k = starts[page]; k < starts[page + 1]; k++) {
                next[links[k]] += share;
            }
        }
        change = 0;
        for (int page = 0; page < pages; page++) {
            change += fabsf(next[page] - rank[page]);
        }
        SWAP(float *, rank, next);
    }
    double sum = 0;
    int best = 0;
    for (int page = 0; page < pages; page++) {
        sum += rank[page];
        best = rank[page] > rank[best] ? page : best;
    }
    printf("page %d has %.2e\n", best, rank[best]);
    return verdict(near(sum, 1, 1e-4));
}
