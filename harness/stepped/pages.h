/* Host memory in mappings of its own, placed so that a wild index cannot reach from one array to
 * another. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
    FL_ROW_BYTES = 4096 /* arrays are padded with zeros to whole rows of this size */
};

typedef struct {
    char *data; /* NULL if there is no mapping */
    size_t bytes;
    char *usable; /* whole pages around the data */
    size_t usable_bytes;
    char *mapping;
    size_t mapping_bytes;
} fl_pages;

size_t fl_rows_for(size_t bytes);

/* Zeroed memory. With `guarded`, no 32-bit index into it can reach any other mapping. Arrays with
 * different `place`s start in different sets of the cache. False if memory or addresses ran out. */
bool fl_pages_map(fl_pages *pages, size_t bytes, size_t place, bool guarded);
void fl_pages_unmap(fl_pages *pages);

/* Makes the memory read-only. */
void fl_pages_seal(const fl_pages *pages);

/* Zeroes what lies around the data, which a stray write reaches without crashing. */
void fl_pages_clear_margins(const fl_pages *pages);
