/* LZ77 with a plain search of its window, there and back. Any valid match will do. */
#include "workloads/corpus/support.h"

enum {
    LENGTH = 1600,
    WINDOW = 255,
    LONGEST = 15
};

typedef struct {
    uint8_t back, length;
    char letter;
} token;

static token longest_match(const char *text, int at) {
    token best = {0};
    for (int back = 1; back <= MIN(at, WINDOW); back++) {
        int length = 0;
        while (length < LONGEST && at + length + 1 < LENGTH &&
               text[at - back + length] == text[at + length]) {
            length++;
        }
        if (length > best.length) {
            best.back = back;
            best.length = length;
        }
    }
    best.letter = text[at + best.length];
    return best;
}

int main(void) {
    char text[LENGTH];
    char copy[LENGTH];
    token tokens[LENGTH];
    random_text(text, LENGTH);
    int count = 0;
    for (int at = 0; at < LENGTH; at += tokens[count++].length + 1) {
        tokens[count] = longest_match(text, at);
    }
    char *out = copy;
    for (int t = 0; t < count; t++) {
        for (int i = 0; i < tokens[t].length; i++, out++) {
            *out = out[-tokens[t].back];
        }
        *out++ = tokens[t].letter;
    }
    return verdict(count * sizeof(token) < LENGTH && out == copy + LENGTH &&
                   memcmp(text, copy, LENGTH) == 0);
}
