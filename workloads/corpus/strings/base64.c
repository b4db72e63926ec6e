/* Base64 there and back, with RFC 4648's own example as the message's start. */
#include "workloads/corpus/support.h"

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

static void encode(const uint8_t *bytes, int count, char *text) {
    for (const uint8_t *end = bytes + count; bytes < end; bytes += 3) {
        const uint32_t group = bytes[0] << 16 | bytes[1] << 8 | bytes[2];
        for (int shift = 18; shift >= 0; shift -= 6) {
            *text++ = alphabet[group >> shift & 63];
        }
    }
}

static int decode(const char *text, uint8_t *bytes) {
    uint8_t values[256] = {0};
    for (int i = 0; i < 64; i++) {
        values[(uint8_t)alphabet[i]] = i;
    }
    int count = 0;
    uint32_t pending = 0;
    for (int bits = 0; *text; text++) {
        pending = pending << 6 | values[(uint8_t)*text];
        bits += 6;
        if (bits >= 8) {
            bits -= 8;
            bytes[count++] = pending >> bits;
        }
    }
    return count;
}

int main(void) {
    const int count = at_run_time(12000);
    char *message = NEW(char, count);
    char *text = NEW(char, count / 3 * 4 + 1);
    uint8_t *back = NEW(uint8_t, count);
    random_text(message + snprintf(message, count, "foobar"), count - 6);
    encode((uint8_t *)message, count, text);
    return verdict(decode(text, back) == count && memcmp(message, back, count) == 0 &&
                   strncmp(text, "Zm9vYmFy", 8) == 0);
}
