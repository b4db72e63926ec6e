/* Knuth, Morris and Pratt's search. Each match must be real, and include the pattern's source. */
#include "workloads/corpus/support.h"

enum {
    LENGTH = 5000,
    PATTERN = 12
};

static int search(const char *text, const char *pattern, int *matches) {
    int border[PATTERN] = {0};
    for (int i = 1, matched = 0; i < PATTERN; i++) {
        while (matched > 0 && pattern[i] != pattern[matched]) {
            matched = border[matched - 1];
        }
        matched += pattern[i] == pattern[matched];
        border[i] = matched;
    }
    int count = 0;
    for (int i = 0, matched = 0; text[i]; i++) {
        while (matched > 0 && text[i] != pattern[matched]) {
            matched = border[matched - 1];
        }
        matched += text[i] == pattern[matched];
        if (matched == PATTERN) {
            matches[count++] = i + 1 - PATTERN;
            matched = border[matched - 1];
        }
    }
    return count;
}

int main(void) {
    static char text[LENGTH + 1];
    static int matches[LENGTH];
    random_text(text, LENGTH);
    bool passed = true;
    for (int query = 0; query < 8; query++) {
        const int source = random_below(LENGTH - PATTERN);
        const int count = search(text, text + source, matches);
        bool has_source = false;
        for (int k = 0; k < count; k++) {
            passed &= memcmp(text + matches[k], text + source, PATTERN) == 0;
            has_source |= matches[k] == source;
        }
        passed &= has_source;
    }
    return verdict(passed);
}
