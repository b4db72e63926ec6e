#include "kernels/arena.h"

struct fl_arena {
    fl_device *device;
    GPtrArray *memory;
    GPtrArray *linears;
};

fl_arena *fl_arena_new(fl_device *device) {
    fl_arena *arena = g_new(fl_arena, 1);
    *arena = (fl_arena){device, g_ptr_array_new(), g_ptr_array_new()};
    return arena;
}

void fl_arena_free(fl_arena *arena) {
    if (!arena) {
        return;
    }
    for (guint i = 0; i < arena->linears->len; i++) {
        arena->device->ops->destroy_linear(arena->device, arena->linears->pdata[i]);
    }
    for (guint i = 0; i < arena->memory->len; i++) {
        arena->device->ops->release(arena->device, arena->memory->pdata[i]);
    }
    g_ptr_array_unref(arena->linears);
    g_ptr_array_unref(arena->memory);
    g_free(arena);
}

void *fl_arena_allocate(fl_arena *arena, size_t bytes) {
    void *memory = arena->device->ops->allocate(arena->device, bytes);
    g_ptr_array_add(arena->memory, memory);
    return memory;
}

void *fl_arena_zeros(fl_arena *arena, size_t bytes) {
    void *memory = fl_arena_allocate(arena, bytes);
    if (memory) {
        g_autofree void *zeros = g_malloc0(bytes);
        arena->device->ops->upload(arena->device, memory, zeros, bytes);
    }
    return memory;
}

void *fl_arena_upload(fl_arena *arena, const void *host, size_t bytes) {
    void *memory = fl_arena_allocate(arena, bytes);
    arena->device->ops->upload(arena->device, memory, host, bytes);
    return memory;
}

fl_linear *fl_arena_linear(fl_arena *arena, const fl_linear_spec *spec) {
    fl_linear *linear = arena->device->ops->create_linear(arena->device, spec);
    g_ptr_array_add(arena->linears, linear);
    return linear;
}
