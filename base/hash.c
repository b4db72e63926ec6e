#include "base/hash.h"

#include <glib.h>
#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

void fl_hash_bytes(const void *bytes, size_t size, char hash[FL_HASH_SIZE]) {
    const XXH128_hash_t bits = XXH3_128bits(bytes, size);
    g_snprintf(hash, FL_HASH_SIZE, "%016" PRIx64 "%016" PRIx64, bits.high64, bits.low64);
}

void fl_hash_json(const json_t *value, char hash[FL_HASH_SIZE]) {
    g_autofree char *text = json_dumps(value, JSON_COMPACT | JSON_SORT_KEYS | JSON_ENCODE_ANY);
    fl_hash_bytes(text, strlen(text), hash);
}

json_t *fl_hash_to_json(uint64_t hash) {
    return json_sprintf("%016" PRIx64, hash);
}
