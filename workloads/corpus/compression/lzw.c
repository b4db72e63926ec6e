/* LZW with a trie of sibling lists, there and back. */
#include "workloads/corpus/support.h"

enum {
    LENGTH = 9000,
    CODES = 4096
};

static int compress(const uint8_t *text, uint16_t *codes) {
    static struct {
        uint16_t child, sibling;
        uint8_t letter;
    } trie[CODES];

    int count = 0;
    int phrase = text[0];
    for (int i = 1, known = 256; i < LENGTH; i++) {
        int longer = trie[phrase].child;
        while (longer && trie[longer].letter != text[i]) {
            longer = trie[longer].sibling;
        }
        if (!longer) {
            codes[count++] = phrase;
            if (known < CODES) {
                trie[known].letter = text[i];
                trie[known].sibling = trie[phrase].child;
                trie[phrase].child = known++;
            }
        }
        phrase = longer ? longer : text[i];
    }
    codes[count++] = phrase;
    return count;
}

/* Each new phrase is a stretch of the output: the last one, and the letter after it. */
static int expand(const uint16_t *codes, int count, uint8_t *text) {
    static int starts[LENGTH + 1];
    int filled = 0;
    for (int i = 0; i < count; i++) {
        starts[i] = filled;
        if (codes[i] < 256) {
            text[filled++] = codes[i];
            continue;
        }
        for (int from = starts[codes[i] - 256]; from <= starts[codes[i] - 255]; from++) {
            text[filled++] = text[from];
        }
    }
    return filled;
}

int main(void) {
    uint8_t *text = NEW(uint8_t, LENGTH);
    uint8_t *back = NEW(uint8_t, LENGTH);
    uint16_t *codes = NEW(uint16_t, LENGTH);
    random_text((char *)text, LENGTH);
    const int count = compress(text, codes);
    return verdict(count < LENGTH / 2 && expand(codes, count, back) == LENGTH &&
                   memcmp(text, back, LENGTH) == 0);
}
