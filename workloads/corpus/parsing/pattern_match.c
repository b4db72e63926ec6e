/* A backtracking matcher for '.', '*' and '+'. It must sort strings as their making implies. */
#include "workloads/corpus/support.h"

static bool fits(char wanted, char letter) {
    return letter && (wanted == '.' || wanted == letter);
}

static bool match(const char *pattern, const char *text) {
    if (!*pattern) {
        return !*text;
    }
    if (pattern[1] != '*' && pattern[1] != '+') {
        return fits(*pattern, *text) && match(pattern + 1, text + 1);
    }
    int run = 0;
    while (fits(*pattern, text[run])) {
        run++;
    }
    for (; run >= (pattern[1] == '+'); run--) {
        if (match(pattern + 2, text + run)) {
            return true;
        }
    }
    return false;
}

int main(void) {
    bool passed = true;
    for (int i = 0; i < 220; i++) {
        char line[41] = {0};
        random_text(line, 40);
        const int sign = random_below(38);
        const int stop = random_below(38);
        line[sign] = '@';
        line[stop] = ':';
        const bool expected = sign > 0 && stop > sign + 1;
        passed &= match(".+@.+:.* *", line) == expected;
    }
    return verdict(passed);
}
