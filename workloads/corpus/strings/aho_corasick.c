/* Counts many words in one pass of an automaton. The counts must agree with strstr's. */
#include "workloads/corpus/support.h"

enum {
    LENGTH = 24000,
    WORDS = 8,
    STATES = 64,
    LETTERS = 32
};

static const char *const words[WORDS] = {"river", "the",  "stone",   "bridge",
                                         "their", "tide", "evening", "ridge"};
static int next[STATES][LETTERS], fallback[STATES], ends[STATES];

static void build(void) {
    for (int w = 0, states = 1; w < WORDS; w++) {
        int state = 0;
        for (const char *letter = words[w]; *letter; letter++) {
            int *edge = &next[state][*letter % LETTERS];
            state = *edge = *edge ? *edge : states++;
        }
        ends[state] = w + 1;
    }
    int queue[STATES] = {0};
    for (int head = 0, tail = 1; head < tail; head++) {
        const int state = queue[head];
        for (int letter = 0; letter < LETTERS; letter++) {
            const int shorter = state ? next[fallback[state]][letter] : 0;
            if (next[state][letter]) {
                fallback[next[state][letter]] = shorter;
                queue[tail++] = next[state][letter];
            } else {
                next[state][letter] = shorter;
            }
        }
    }
}

int main(void) {
    char *text = NEW(char, LENGTH + 1);
    random_text(text, LENGTH);
    build();
    int counts[WORDS + 1] = {0};
    for (int i = 0, state = 0; i < LENGTH; i++) {
        state = next[state][text[i] % LETTERS];
        for (int suffix = state; suffix; suffix = fallback[suffix]) {
            counts[ends[suffix]]++;
        }
    }
    bool passed = true;
    for (int w = 0; w < WORDS; w++) {
        for (const char *at = text; (at = strstr(at, words[w])); at++) {
            counts[w + 1]--;
        }
        passed &= counts[w + 1] == 0;
    }
    return verdict(passed);
}
