#include "workloads/vit/shortcut.h"

#include <string.h>

/* Marks a row whose values are in the cache, and not among those computed. */
#define GOLDEN UINT32_MAX

typedef struct {
    uint32_t lane;
    uint32_t token;
    uint32_t stream;  /* its row in the residual stream so far, or GOLDEN */
    uint32_t product; /* its row in the qkv or context just computed, or GOLDEN */
} live_row;

/* Rows, in the order of lane and then token. */
typedef struct {
    live_row *rows;
    size_t count;
} row_list;

struct fl_shortcut {
    const fl_cache *cache;
    const fl_model *model;
    fl_arena *arena;
    bool faults_in_attention;
    fl_lane *lanes;
    size_t lane_count;

    row_list live;     /* the rows of the residual stream */
    row_list attended; /* those that attention serves */
    row_list next;     /* being built */
    uint32_t *to;      /* indices for copying rows */
    uint32_t *from;
    uint8_t *flags;

    /* On the device. */
    uint8_t *device_flags;
    void *streams[2];
    void *qkv;
    void *context;
};

fl_shortcut *fl_shortcut_new(const fl_workspace *space, const fl_cache *cache,
                             bool faults_in_attention) {
    const size_t rows = space->capacity * space->model->tokens;
    const size_t bytes = rows * fl_row_bytes(space, space->model->config->width);
    fl_arena *arena = fl_arena_new(space->device);
    fl_shortcut *shortcut = g_new(fl_shortcut, 1);
    *shortcut = (fl_shortcut){
        .cache = cache,
        .model = space->model,
        .arena = arena,
        .faults_in_attention = faults_in_attention,
        .live.rows = g_new(live_row, rows),
        .attended.rows = g_new(live_row, rows),
        .next.rows = g_new(live_row, rows),
        .to = g_new(uint32_t, rows),
        .from = g_new(uint32_t, rows),
        .flags = g_malloc(rows),
        .device_flags = fl_arena_allocate(arena, rows),
        .streams = {fl_arena_allocate(arena, bytes), fl_arena_allocate(arena, bytes)},
        .qkv = fl_arena_allocate(arena, 3 * bytes),
        .context = fl_arena_allocate(arena, bytes),
    };
    return shortcut;
}

void fl_shortcut_free(fl_shortcut *shortcut) {
    if (shortcut) {
        fl_arena_free(shortcut->arena);
        g_free(shortcut->live.rows);
        g_free(shortcut->attended.rows);
        g_free(shortcut->next.rows);
        g_free(shortcut->to);
        g_free(shortcut->from);
        g_free(shortcut->flags);
        g_free(shortcut);
    }
}

void fl_shortcut_start(fl_shortcut *shortcut, fl_lane *lanes, size_t count) {
    shortcut->lanes = lanes;
    shortcut->lane_count = count;
    shortcut->live.count = 0;
}

static uint32_t cached_row(const fl_shortcut *shortcut, const live_row *row) {
    return (uint32_t)(shortcut->lanes[row->lane].image * shortcut->model->tokens + row->token);
}

static void append(row_list *list, size_t lane, size_t token, uint32_t stream, uint32_t product) {
    list->rows[list->count++] = (live_row){(uint32_t)lane, (uint32_t)token, stream, product};
}

/* Tells each lane its rows. Each entry of `list` stands for `numerator / denominator` of them. */
static void set_spans(fl_shortcut *shortcut, const row_list *list, size_t numerator,
                      size_t denominator) {
    size_t end = 0;
    for (size_t i = 0; i < shortcut->lane_count; i++) {
        const size_t first = end;
        while (end < list->count && list->rows[end].lane == i) {
            end++;
        }
        shortcut->lanes[i].first = first * numerator / denominator;
        shortcut->lanes[i].count = (end - first) * numerator / denominator;
    }
}

/* The rows of `list` side by side, each from `computed` or from `golden`, as its `stream` or else
 * its `product` says. Returns `computed` itself if they are already so, and otherwise `room`. */
static void *assemble(fl_shortcut *shortcut, const fl_workspace *space, const row_list *list,
                      bool of_stream, void *computed, void *golden, void *room, size_t columns) {
    bool in_place = true;
    for (size_t i = 0; in_place && i < list->count; i++) {
        in_place = (of_stream ? list->rows[i].stream : list->rows[i].product) == i;
    }
    if (in_place) {
        return computed;
    }
    for (int from_cache = 0; from_cache < 2; from_cache++) {
        size_t count = 0;
        for (size_t i = 0; i < list->count; i++) {
            const live_row *row = &list->rows[i];
            const uint32_t source = of_stream ? row->stream : row->product;
            if ((source == GOLDEN) == from_cache) {
                shortcut->to[count] = (uint32_t)i;
                shortcut->from[count++] = from_cache ? cached_row(shortcut, row) : source;
            }
        }
        space->device->ops->copy_rows(space->device, (fl_rows){room, shortcut->to},
                                      (fl_rows){from_cache ? golden : computed, shortcut->from},
                                      count, fl_row_bytes(space, columns));
    }
    return room;
}

/* Makes the list that was being built the live one, and packs the residual stream to match. */
static void adopt_next(fl_shortcut *shortcut, fl_workspace *space, size_t block) {
    const row_list built = shortcut->next;
    shortcut->next = (row_list){shortcut->live.rows, 0};
    shortcut->live = built;
    space->x = assemble(shortcut, space, &built, true, space->x, shortcut->cache->streams[block],
                        shortcut->streams[space->x == shortcut->streams[0]],
                        shortcut->model->config->width);
    space->rows = built.count;
    set_spans(shortcut, &built, 1, 1);
}

/* Fills `flags` for the rows of `list`. With `attention_follows`, ends the lanes that hold a NaN:
 * as a key it makes every score NaN, and from there every logit. */
static void compare(fl_shortcut *shortcut, const fl_workspace *space, const row_list *list,
                    void *computed, void *golden, bool attention_follows) {
    fl_device *device = space->device;
    if (list->count == 0) {
        return;
    }
    for (size_t i = 0; i < list->count; i++) {
        shortcut->from[i] = cached_row(shortcut, &list->rows[i]);
    }
    device->ops->compare_rows(device, shortcut->device_flags, (fl_rows){computed, NULL},
                              (fl_rows){golden, shortcut->from}, list->count,
                              shortcut->model->config->width, shortcut->model->dtype);
    device->ops->download(device, shortcut->flags, shortcut->device_flags, list->count);
    for (size_t i = 0; attention_follows && i < list->count; i++) {
        shortcut->lanes[list->rows[i].lane].all_nan |= (shortcut->flags[i] & FL_ROW_HAS_NAN) != 0;
    }
}

static bool joins_between(const fl_lane *lane, const fl_layer *first, const fl_layer *last) {
    return lane->layer >= first && lane->layer <= last;
}

/* Lanes are in the order of their layers, so those that join go at the end. */
static void join(fl_shortcut *shortcut, const fl_layer *first, const fl_layer *last) {
    for (size_t i = 0; i < shortcut->lane_count; i++) {
        const fl_lane *lane = &shortcut->lanes[i];
        const size_t end = lane->every_row ? shortcut->model->tokens : lane->row + 1;
        for (size_t token = lane->every_row ? 0 : lane->row;
             joins_between(lane, first, last) && token < end; token++) {
            append(&shortcut->next, i, token, GOLDEN, GOLDEN);
        }
    }
}

/* The first `tokens` tokens of each lane that has a live row or joins between these layers. */
static void list_whole_images(fl_shortcut *shortcut, row_list *list, size_t tokens,
                              const fl_layer *first, const fl_layer *last) {
    const row_list *live = &shortcut->live;
    size_t next = 0;
    list->count = 0;
    for (size_t lane = 0; lane < shortcut->lane_count; lane++) {
        const bool is_live = next < live->count && live->rows[next].lane == lane;
        if (!is_live && !joins_between(&shortcut->lanes[lane], first, last)) {
            continue;
        }
        const size_t start = list->count;
        for (size_t token = 0; token < tokens; token++) {
            append(list, lane, token, GOLDEN, GOLDEN);
        }
        for (; next < live->count && live->rows[next].lane == lane; next++) {
            if (live->rows[next].token < tokens) {
                list->rows[start + live->rows[next].token].stream = (uint32_t)next;
                list->rows[start + live->rows[next].token].product = (uint32_t)next;
            }
        }
    }
}

/* The embedding is a small part of the work, so its trials run it on whole images. */
static void select_patches(fl_shortcut *shortcut, fl_workspace *space, const fl_layer *layer) {
    const size_t tokens = shortcut->model->tokens;
    list_whole_images(shortcut, &shortcut->next, tokens, layer, layer);
    space->images = shortcut->next.count / tokens;
    for (size_t i = 0; i < space->images; i++) {
        shortcut->from[i] = (uint32_t)shortcut->lanes[i].image;
    }
    space->device->ops->copy_rows(space->device, (fl_rows){space->patches, NULL},
                                  (fl_rows){shortcut->cache->patches, shortcut->from},
                                  space->images,
                                  layer->rows * fl_row_bytes(space, layer->spec.inputs));
    shortcut->live.count = shortcut->next.count;
    memcpy(shortcut->live.rows, shortcut->next.rows, shortcut->next.count * sizeof(live_row));
    set_spans(shortcut, &shortcut->live, layer->rows, tokens);
}

/* Keeps the rows of the residual stream that still differ, among the first `tokens` tokens. */
static void keep_differing(fl_shortcut *shortcut, const fl_workspace *space, size_t block,
                           size_t tokens) {
    const bool attention_follows = block < shortcut->model->config->depth;
    compare(shortcut, space, &shortcut->live, space->x, shortcut->cache->streams[block],
            attention_follows);
    shortcut->next.count = 0;
    for (size_t i = 0; i < shortcut->live.count; i++) {
        const live_row *row = &shortcut->live.rows[i];
        if (shortcut->flags[i] & FL_ROW_DIFFERS && !shortcut->lanes[row->lane].all_nan &&
            row->token < tokens) {
            append(&shortcut->next, row->lane, row->token, (uint32_t)i, GOLDEN);
        }
    }
}

static void select_for_qkv(fl_shortcut *shortcut, fl_workspace *space, const fl_layer *layer) {
    keep_differing(shortcut, space, layer->index, shortcut->model->tokens);
    join(shortcut, layer, layer);
    adopt_next(shortcut, space, layer->index);
}

static void select_for_attention(fl_shortcut *shortcut, fl_workspace *space, const fl_layer *qk) {
    const fl_model *model = shortcut->model;
    const bool last = qk->index + 1 == model->config->depth;
    list_whole_images(shortcut, &shortcut->next, model->tokens, qk, qk + 1);
    space->qkv = assemble(shortcut, space, &shortcut->next, false, space->qkv,
                          shortcut->cache->qkv[qk->index], shortcut->qkv, 3 * model->config->width);
    space->images = shortcut->next.count / model->tokens;
    space->queries =
        last && !shortcut->faults_in_attention ? model->config->classifiers : model->tokens;
    list_whole_images(shortcut, &shortcut->attended, space->queries, qk, qk + 1);
    set_spans(shortcut, &shortcut->attended, model->config->heads, 1);
}

static void select_for_proj(fl_shortcut *shortcut, fl_workspace *space, const fl_layer *proj) {
    const fl_model *model = shortcut->model;
    const bool last = proj->index + 1 == model->config->depth;
    void *golden = shortcut->cache->contexts[proj->index];
    compare(shortcut, space, &shortcut->attended, space->context, golden, !last);
    shortcut->next.count = 0;
    for (size_t i = 0; i < shortcut->attended.count; i++) {
        const live_row *row = &shortcut->attended.rows[i];
        if ((row->stream != GOLDEN || shortcut->flags[i] & FL_ROW_DIFFERS) &&
            !shortcut->lanes[row->lane].all_nan &&
            (!last || row->token < model->config->classifiers)) {
            append(&shortcut->next, row->lane, row->token, row->stream, (uint32_t)i);
        }
    }
    join(shortcut, proj, fl_model_layer(model, FL_FC2, proj->index));
    space->context = assemble(shortcut, space, &shortcut->next, false, space->context, golden,
                              shortcut->context, model->config->width);
    adopt_next(shortcut, space, proj->index);
}

static void select_for_heads(fl_shortcut *shortcut, fl_workspace *space, const fl_layer *head) {
    const fl_vit_config *config = shortcut->model->config;
    keep_differing(shortcut, space, config->depth, config->classifiers);
    adopt_next(shortcut, space, config->depth);
    list_whole_images(shortcut, &shortcut->next, config->classifiers, head,
                      head + config->classifiers - 1);
    adopt_next(shortcut, space, config->depth);
    space->queries = config->classifiers;
    space->images = space->rows / config->classifiers;
    set_spans(shortcut, &shortcut->live, 1, config->classifiers);
}

void fl_shortcut_select(fl_shortcut *shortcut, fl_workspace *space, const fl_layer *layer) {
    if (layer->kind == FL_EMBED) {
        select_patches(shortcut, space, layer);
    } else if (layer->kind == FL_QKV) {
        select_for_qkv(shortcut, space, layer);
    } else if (layer->kind == FL_QK) {
        select_for_attention(shortcut, space, layer);
    } else if (layer->kind == FL_PROJ) {
        select_for_proj(shortcut, space, layer);
    } else if (layer->kind == FL_HEAD && layer->index == 0) {
        select_for_heads(shortcut, space, layer);
    }
}
