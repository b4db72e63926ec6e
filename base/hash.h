/* Hashes as hexadecimal text, for keys and provenance. */
#pragma once

#include <jansson.h>
#include <stddef.h>
#include <stdint.h>

#define FL_HASH_SIZE 33 /* 128 bits, and the terminator */

/* XXH3's 128 bits. The order of an object's members has no effect. */
void fl_hash_bytes(const void *bytes, size_t size, char hash[FL_HASH_SIZE]);
void fl_hash_json(const json_t *value, char hash[FL_HASH_SIZE]);

/* A 64-bit hash as a new string. */
json_t *fl_hash_to_json(uint64_t hash);
