#include "workloads/vit/input/preprocess.h"

#include <glib.h>
#include <math.h>

static void resized_sides(const fl_preprocess *steps, fl_axis *rows, fl_axis *columns) {
    size_t shorter = MIN(rows->size, columns->size);
    double ratio = 1;
    switch (steps->resize) {
    case FL_RESIZE_EXACT:
        rows->resized = steps->resize_height;
        columns->resized = steps->resize_width;
        return;
    case FL_RESIZE_SHORTEST:
        rows->resized = steps->resize_height * rows->size / shorter;
        columns->resized = steps->resize_width * columns->size / shorter;
        return;
    case FL_RESIZE_COVER:
        ratio = fmin((double)rows->size / (double)steps->resize_height,
                     (double)columns->size / (double)steps->resize_width);
        break;
    case FL_RESIZE_NONE:
        break;
    }
    rows->resized = (size_t)rint((double)rows->size / ratio);
    columns->resized = (size_t)rint((double)columns->size / ratio);
}

static bool crop_middle(fl_crop crop, fl_axis *axis) {
    if (axis->resized < axis->kept || (crop == FL_CROP_NONE && axis->resized != axis->kept)) {
        return false;
    }
    double half = (double)(axis->resized - axis->kept) / 2;
    axis->first_kept = (size_t)(crop == FL_CROP_ROUND_EVEN ? rint(half) : floor(half));
    return true;
}

/* Each side keeps at least the root of a third of its length. */
static void draw_region(fl_random *random, fl_axis *axis) {
    size_t least = (size_t)ceil((double)axis->size / sqrt(3));
    size_t size = least + fl_random_below(random, axis->size - least + 1);
    axis->first = fl_random_below(random, axis->size - size + 1);
    axis->size = size;
    axis->resized = axis->kept;
}

/* ITU-R 601 luma, in Pillow's fixed point. */
static void turn_grey(fl_pixels *image) {
    for (size_t i = 0; i < image->height * image->width; i++) {
        uint8_t *pixel = image->bytes + i * FL_PIXEL_BYTES;
        pixel[0] = (uint8_t)((pixel[0] * 19595 + pixel[1] * 38470 + pixel[2] * 7471 + 32768) >> 16);
    }
}

static void cut_patches(const fl_preprocess *steps, const uint8_t *bytes, bool mirrored,
                        float *patches) {
    float values[3][256];
    for (size_t channel = 0; channel < steps->channels; channel++) {
        for (int byte = 0; byte < 256; byte++) {
            float scaled = (float)(byte * steps->scale);
            values[channel][byte] = (scaled - steps->mean[channel]) / steps->deviation[channel];
        }
    }
    size_t across = steps->width / steps->patch_width;
    size_t count = steps->height / steps->patch_height * across;
    for (size_t patch = 0; patch < count; patch++) {
        size_t top = patch / across * steps->patch_height;
        size_t left = patch % across * steps->patch_width;
        for (size_t channel = 0; channel < steps->channels; channel++) {
            for (size_t y = top; y < top + steps->patch_height; y++) {
                const uint8_t *row = bytes + y * steps->width * FL_PIXEL_BYTES + channel;
                for (size_t x = left; x < left + steps->patch_width; x++) {
                    size_t column = mirrored ? steps->width - 1 - x : x;
                    *patches++ = values[channel][row[column * FL_PIXEL_BYTES]];
                }
            }
        }
    }
}

bool fl_preprocess_image(const fl_preprocess *steps, fl_pixels *image, fl_random *random,
                         float *patches, fl_error *error) {
    fl_axis rows = {.size = image->height, .kept = steps->height};
    fl_axis columns = {.size = image->width, .kept = steps->width};
    bool mirrored = false;
    if (random) {
        draw_region(random, &rows);
        draw_region(random, &columns);
        mirrored = fl_random_below(random, 2);
    } else {
        resized_sides(steps, &rows, &columns);
        if (!crop_middle(steps->crop, &rows) || !crop_middle(steps->crop, &columns)) {
            return fl_fail(error, FL_BAD_INPUT,
                           "the checkpoint's preprocessing leaves it at %zux%zu pixels, and the "
                           "model takes %zux%zu",
                           columns.resized, rows.resized, steps->width, steps->height);
        }
    }
    if (steps->channels == 1) {
        turn_grey(image);
    }
    g_autofree uint8_t *bytes = fl_resample(image, &rows, &columns, steps->filter);
    cut_patches(steps, bytes, mirrored, patches);
    return true;
}
