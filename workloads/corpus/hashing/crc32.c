/* Bitwise CRC-32. A message followed by its own CRC leaves the published residue. */
#include "workloads/corpus/support.h"

static uint32_t crc32(const uint8_t *bytes, int count) {
    uint32_t crc = UINT32_MAX;
    for (int i = 0; i < count; i++) {
        crc ^= bytes[i];
        for (int bit = 0; bit < 8; bit++) {
            crc = crc & 1 ? (crc >> 1) ^ 0xEDB88320 : crc >> 1;
        }
    }
    return ~crc;
}

int main(void) {
    enum {
        LENGTH = 5000
    };

    static uint8_t frame[LENGTH + 4];
    random_text((char *)frame, LENGTH);
    const uint32_t sent = crc32(frame, LENGTH);
    for (int i = 0; i < 4; i++) {
        frame[LENGTH + i] = sent >> 8 * i;
    }
    return verdict(crc32(frame, LENGTH + 4) == 0x2144DF1C &&
                   crc32((const uint8_t *)"123456789", at_run_time(9)) == 0xCBF43926);
}
