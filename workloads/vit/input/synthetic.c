#include "workloads/vit/input/synthetic.h"

#include <glib.h>
#include <math.h>

bool fl_synthetic_config(const char *name, fl_vit_config *config, fl_error *error) {
    bool base = strcmp(name, FL_SYNTHETIC_PREFIX "vit-base") == 0;
    if (!base && strcmp(name, FL_SYNTHETIC_PREFIX "deit-tiny") != 0) {
        return fl_fail(error, FL_BAD_INPUT,
                       "there is no model %s; the synthetic ones are synthetic/vit-base and "
                       "synthetic/deit-tiny",
                       name);
    }
    size_t width = base ? 768 : 192;
    *config = (fl_vit_config){
        .preprocess = {.channels = 3,
                       .height = 224,
                       .width = 224,
                       .patch_height = 16,
                       .patch_width = 16,
                       .resize = FL_RESIZE_EXACT,
                       .resize_height = 224,
                       .resize_width = 224,
                       .filter = FL_BILINEAR,
                       .scale = 1.0 / 255,
                       .mean = {0.5F, 0.5F, 0.5F},
                       .deviation = {0.5F, 0.5F, 0.5F}},
        .prefix_tokens = 1,
        .classifiers = 1,
        .width = width,
        .hidden = 4 * width,
        .heads = width / 64,
        .depth = 12,
        .classes = 1000,
        .epsilon = 1e-6F,
        .activation = FL_GELU,
        .synthetic = true,
    };
    return true;
}

void fl_synthetic_parameters(fl_vit_part part, size_t index, size_t weights, size_t biases,
                             const fl_parameters *parameters) {
    /* A linear layer at gain 1 keeps its input's scale. The layers that add to the residual stream
     * get less, so that the image is not drowned, and the head more, to spread the logits. */
    float gain = part == FL_PART_PROJ || part == FL_PART_FC2 ? 0.5F : 1;
    if (part == FL_PART_HEAD) {
        gain = 2;
    }
    bool norm = part == FL_PART_NORM1 || part == FL_PART_NORM2 || part == FL_PART_NORM;
    bool linear = !norm && part != FL_PART_POSITION;
    float deviation = linear ? gain * sqrtf((float)biases / (float)weights) : 0.1F;

    fl_random random = fl_random_stream(part, "synthetic weights", index);
    fl_random_fill(&random, parameters->weight, weights, deviation);
    fl_random_fill(&random, parameters->bias, biases, 0.02F);
    for (size_t i = 0; norm && i < weights; i++) {
        parameters->weight[i] += 1;
    }
}

/* Untrained attention averages over patches, so images of pure noise would all get one class.
 * Each image therefore has a texture that all of its patches share, under coarse blocks of colour
 * and fine noise. */
fl_pixels fl_synthetic_image(size_t height, size_t width, uint64_t key) {
    enum {
        TILE = 16,
        GRID = 5
    };
    float texture[TILE * TILE * 3];
    float blocks[GRID * GRID * 3];
    g_autofree float *noise = g_new(float, width * 3);
    fl_random random = fl_random_stream(key, "synthetic pixels", 0);
    fl_random_fill(&random, texture, G_N_ELEMENTS(texture), 40);
    fl_random_fill(&random, blocks, G_N_ELEMENTS(blocks), 35);

    fl_pixels image = {height, width, g_malloc0(height * width * FL_PIXEL_BYTES)};
    for (size_t y = 0; y < height; y++) {
        fl_random_fill(&random, noise, width * 3, 20);
        for (size_t x = 0; x < width; x++) {
            const float *shared = texture + (y % TILE * TILE + x % TILE) * 3;
            const float *block = blocks + (y * GRID / height * GRID + x * GRID / width) * 3;
            uint8_t *pixel = image.bytes + (y * width + x) * FL_PIXEL_BYTES;
            for (size_t channel = 0; channel < 3; channel++) {
                int value = (int)(128 + shared[channel] + block[channel] + noise[x * 3 + channel]);
                pixel[channel] = (uint8_t)CLAMP(value, 0, 255);
            }
        }
    }
    return image;
}
