/* Reads the records that the runtime writes to FL_FD_SURVEY. */
#pragma once

#include "compiler/protocol.h"

#include <string.h>

/* It borrows the bytes. Start it with `rest` and `left` alone. */
typedef struct {
    const char *rest;
    size_t left; /* not 0 at the end, if the last record is cut short */
    fl_survey_entry entry;
    const char *contents; /* of `entry`; not aligned */
} fl_survey_reader;

/* Moves to the next whole record; false if there is none. */
static inline bool fl_survey_next(fl_survey_reader *reader) {
    if (reader->left < sizeof reader->entry) {
        return false;
    }
    memcpy(&reader->entry, reader->rest, sizeof reader->entry);
    const size_t size = sizeof reader->entry + reader->entry.size;
    if (size > reader->left) {
        return false;
    }
    reader->contents = reader->rest + sizeof reader->entry;
    reader->rest += size;
    reader->left -= size;
    return true;
}
