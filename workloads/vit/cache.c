#include "workloads/vit/cache.h"

/* On a CPU a few images already fill a batch of trials, and more would buy nothing. */
enum {
    CPU_BUDGET_BYTES = 384 << 20,
    GPU_BUDGET_SHARE = 4
};

typedef struct {
    fl_hooks hooks;
    const fl_cache *cache;
    size_t first;
    const fl_tape *tape;
} recorder;

static void keep(size_t first, const fl_workspace *space, void *store, void *rows,
                 size_t rows_an_image, size_t columns) {
    const size_t row_bytes = fl_row_bytes(space, columns);
    void *to = fl_offset(store, first * rows_an_image * row_bytes);
    space->device->ops->copy_rows(space->device, (fl_rows){to, NULL}, (fl_rows){rows, NULL},
                                  space->images * rows_an_image, row_bytes);
}

static void record(fl_hooks *hooks, fl_workspace *space, const fl_layer *layer) {
    const fl_cache *cache = ((recorder *)hooks)->cache;
    const size_t first = ((recorder *)hooks)->first;
    const fl_vit_config *config = space->model->config;
    const size_t tokens = space->model->tokens;
    if (layer->kind == FL_EMBED) {
        keep(first, space, cache->patches, space->patches, config->patches, config->patch_values);
    } else if (!cache->streams) {
        return;
    } else if (layer->kind == FL_QKV) {
        keep(first, space, cache->streams[layer->index], space->x, tokens, config->width);
    } else if (layer->kind == FL_PROJ) {
        keep(first, space, cache->qkv[layer->index], space->qkv, tokens, 3 * config->width);
        keep(first, space, cache->contexts[layer->index], space->context, tokens, config->width);
    } else if (layer->kind == FL_HEAD && layer->index == 0) {
        keep(first, space, cache->streams[config->depth], space->x, tokens, config->width);
    }
}

static void record_tape(fl_hooks *hooks, fl_workspace *space, const fl_layer *layer) {
    fl_tape_record(((recorder *)hooks)->tape, space, layer);
}

void fl_cache_record(const fl_cache *cache, fl_workspace *space, size_t first, size_t images,
                     const fl_tape *tape) {
    recorder state = {{.prepared = cache ? record : NULL, .multiplied = tape ? record_tape : NULL},
                      cache,
                      first,
                      tape};
    fl_forward(space, images, &(fl_pass_plan){.hooks = &state.hooks});
}

static void **allocate_each(fl_arena *arena, size_t count, size_t bytes) {
    void **arrays = g_new(void *, count);
    for (size_t i = 0; i < count; i++) {
        arrays[i] = fl_arena_allocate(arena, bytes);
    }
    return arrays;
}

fl_cache *fl_cache_new(const fl_workspace *space, size_t images, bool patches_only) {
    const fl_vit_config *config = space->model->config;
    const size_t stream = space->model->tokens * fl_row_bytes(space, config->width);
    const size_t patches = config->patches * fl_row_bytes(space, config->patch_values);
    const size_t budget = space->device->asynchronous
                              ? space->device->memory_bytes / GPU_BUDGET_SHARE
                              : CPU_BUDGET_BYTES;
    const size_t fitting = budget / (patches + (5 * config->depth + 1) * stream);
    fl_cache *cache = g_new0(fl_cache, 1);
    cache->arena = fl_arena_new(space->device);
    cache->capacity = MAX(1, MIN(fitting, images));
    cache->patches = fl_arena_allocate(cache->arena, cache->capacity * patches);
    if (!patches_only) {
        cache->streams = allocate_each(cache->arena, config->depth + 1, cache->capacity * stream);
        cache->qkv = allocate_each(cache->arena, config->depth, 3 * cache->capacity * stream);
        cache->contexts = allocate_each(cache->arena, config->depth, cache->capacity * stream);
    }
    return cache;
}

void fl_cache_free(fl_cache *cache) {
    if (cache) {
        fl_arena_free(cache->arena);
        g_free(cache->streams);
        g_free(cache->qkv);
        g_free(cache->contexts);
        g_free(cache);
    }
}
