/* The CYK parser on a grammar of brackets. It must accept just the spans that balance. */
#include "workloads/corpus/support.h"

enum {
    LENGTH = 48
};

enum {
    BALANCED,
    OPEN,
    CLOSE,
    REST,
    SYMBOLS
};

typedef struct {
    int head, left, right;
} rule;

static bool chart[LENGTH][LENGTH + 1][SYMBOLS];

static void fill(const rule *rules, int count) {
    for (int span = 2; span <= LENGTH; span++) {
        for (int start = 0, end = span; end <= LENGTH; start++, end++) {
            for (int middle = start + 1; middle < end; middle++) {
                for (const rule *r = rules; r < rules + count; r++) {
                    if (chart[start][middle][r->left] && chart[middle][end][r->right]) {
                        chart[start][end][r->head] = true;
                    }
                }
            }
        }
    }
}

int main(void) {
    const rule rules[] = {{BALANCED, BALANCED, BALANCED},
                          {BALANCED, OPEN, CLOSE},
                          {BALANCED, OPEN, REST},
                          {REST, BALANCED, CLOSE}};
    bool opens[LENGTH];
    for (int i = 0; i < LENGTH; i++) {
        opens[i] = random_below(2);
        chart[i][i + 1][opens[i] ? OPEN : CLOSE] = true;
    }
    fill(rules, at_run_time(4));
    bool passed = true;
    for (int start = 0; start < LENGTH; start++) {
        for (int end = start + 1, depth = 0, lowest = 0; end <= LENGTH; end++) {
            depth += opens[end - 1] ? 1 : -1;
            lowest = MIN(lowest, depth);
            passed &= chart[start][end][BALANCED] == (depth == 0 && lowest == 0);
        }
    }
    return verdict(passed);
}
