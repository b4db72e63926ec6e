#include "harness/matrix/independence.h"

#include "base/random.h"
#include "harness/matrix/checksum.h"

/* A prime, so that each distinct row comes to stand at every place within a kernel's tile. */
enum {
    DISTINCT_ROWS = 13
};

static void *upload_rows(fl_arena *arena, const fl_linear_spec *layer) {
    const size_t count = DISTINCT_ROWS * layer->inputs;
    g_autofree float *values = g_new(float, count);
    g_autofree void *stored = g_malloc_n(count, fl_dtype_size(layer->dtype));
    fl_random random = fl_random_stream(0, "independence", 0);
    fl_random_fill(&random, values, count, fl_dtype_is_integer(layer->dtype) ? 32 : 1);
    fl_from_floats(layer->dtype, stored, values, count);
    return fl_arena_upload(arena, stored, count * fl_dtype_size(layer->dtype));
}

bool fl_rows_are_independent(fl_device *device, fl_linear *linear, const fl_linear_spec *layer,
                             size_t most_rows) {
    const fl_device_ops *ops = device->ops;
    const fl_dtype y_type = fl_dtype_of_product(layer->dtype);
    const size_t x_bytes = layer->inputs * fl_dtype_size(layer->dtype);
    const size_t y_bytes = layer->outputs * fl_dtype_size(y_type);
    g_autoptr(fl_arena) arena = fl_arena_new(device);
    void *distinct_x = upload_rows(arena, layer);
    void *distinct_y = fl_arena_allocate(arena, DISTINCT_ROWS * y_bytes);
    void *x = fl_arena_allocate(arena, most_rows * x_bytes);
    void *y = fl_arena_allocate(arena, most_rows * y_bytes);
    uint8_t *device_flags = fl_arena_allocate(arena, most_rows);
    g_autofree uint8_t *flags = g_malloc(most_rows);
    g_autofree uint32_t *index = g_new(uint32_t, most_rows);
    for (size_t i = 0; i < most_rows; i++) {
        index[i] = (uint32_t)((i + 1) % DISTINCT_ROWS);
    }
    ops->run_linear(device, linear, distinct_y, distinct_x, DISTINCT_ROWS);
    ops->copy_rows(device, (fl_rows){x, NULL}, (fl_rows){distinct_x, index}, most_rows, x_bytes);

    /* One core alone may get another kernel than all together. */
    fl_device *core = ops->split ? ops->split(device) : NULL;
    const size_t heights[] = {1, 2, 5, 31, 64, 197, most_rows};
    bool independent = true;
    for (size_t h = 0; h < G_N_ELEMENTS(heights) * (core ? 2 : 1) && independent; h++) {
        const size_t height = heights[h % G_N_ELEMENTS(heights)];
        const size_t rows = height <= most_rows ? height : 0;
        ops->run_linear(h < G_N_ELEMENTS(heights) ? device : core, linear, y, x, rows);
        ops->compare_rows(device, device_flags, (fl_rows){y, NULL}, (fl_rows){distinct_y, index},
                          rows, layer->outputs, y_type);
        ops->download(device, flags, device_flags, rows);
        independent = !fl_any_alarm(flags, rows);
    }
    if (core) {
        ops->close(core);
    }
    return independent;
}
