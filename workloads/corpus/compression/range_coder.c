/* An adaptive binary arithmetic coder, there and back. */
#include "workloads/corpus/support.h"

enum {
    LENGTH = 1200,
    ONE = 1 << 12
};

typedef struct {
    uint32_t low, high, window;
    uint8_t *stream;
    uint16_t odds[256];
} coder;

/* Codes `bit`, or decodes one if it is negative. */
static int code_bit(coder *c, uint16_t *odds, int bit) {
    const bool decodes = bit < 0;
    const uint32_t middle = c->low + (uint32_t)((uint64_t)(c->high - c->low) * *odds / ONE);
    bit = decodes ? c->window <= middle : bit;
    if (bit) {
        c->high = middle;
        *odds += (ONE - *odds) >> 4;
    } else {
        c->low = middle + 1;
        *odds -= *odds >> 4;
    }
    while ((c->low ^ c->high) >> 24 == 0) {
        if (decodes) {
            c->window = c->window << 8 | *c->stream++;
        } else {
            *c->stream++ = c->low >> 24;
        }
        c->low <<= 8;
        c->high = c->high << 8 | 255;
    }
    return bit;
}

static coder begin(uint8_t *stream) {
    coder c = {.high = UINT32_MAX, .stream = stream};
    for (int i = 0; i < 256; i++) {
        c.odds[i] = ONE / 2;
    }
    return c;
}

int main(void) {
    static uint8_t text[LENGTH], packed[2 * LENGTH];
    random_text((char *)text, LENGTH);
    coder c = begin(packed);
    for (int i = 0; i < LENGTH; i++) {
        for (int shift = 7, context = 1; shift >= 0; shift--) {
            context = 2 * context + code_bit(&c, &c.odds[context], text[i] >> shift & 1);
        }
    }
    *c.stream = (c.low >> 24) + 1;
    c = begin(packed);
    for (int i = 0; i < 4; i++) {
        c.window = c.window << 8 | *c.stream++;
    }
    bool passed = true;
    for (int i = 0; i < LENGTH; i++) {
        int context = 1;
        while (context < 256) {
            context = 2 * context + code_bit(&c, &c.odds[context], -1);
        }
        passed &= context - 256 == text[i];
    }
    return verdict(passed);
}
