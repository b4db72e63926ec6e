/* Owns a group of a device's allocations and linear layers, and frees them together. A failure
 * to allocate is the device's, and shows at its next `finish`. */
#pragma once

#include "kernels/device.h"

#include <glib.h>

typedef struct fl_arena fl_arena;

/* The device must outlive the arena. */
fl_arena *fl_arena_new(fl_device *device);
void fl_arena_free(fl_arena *arena);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fl_arena, fl_arena_free)

void *fl_arena_allocate(fl_arena *arena, size_t bytes);
void *fl_arena_zeros(fl_arena *arena, size_t bytes);
void *fl_arena_upload(fl_arena *arena, const void *host, size_t bytes);
fl_linear *fl_arena_linear(fl_arena *arena, const fl_linear_spec *spec);

/* `bytes` into device memory, which is NULL if its allocation failed. */
static inline void *fl_offset(const void *memory, size_t bytes) {
    return memory ? (char *)memory + bytes : NULL;
}
