#include "workloads/vit/input/images.h"

#include "base/file.h"
#include "base/hash.h"
#include "workloads/vit/input/decode.h"
#include "workloads/vit/input/labels.h"
#include "workloads/vit/input/synthetic.h"

#include <xxhash.h>

struct fl_images {
    fl_preprocess steps;
    char *folder; /* NULL for synthetic images, each of which is drawn from its hash */
    fl_listing listing;
};

static const fl_image_file *file_at(const fl_images *images, size_t index) {
    return images->listing.images->pdata[index];
}

static bool assign_labels(fl_images *images, const fl_vit_config *config, fl_context *context,
                          fl_error *error) {
    fl_listing *listing = &images->listing;
    fl_classes classes = fl_classes_new(config);
    bool labelled = listing->table ? fl_label_by_table(&classes, listing, context, error)
                                   : fl_label_by_folders(&classes, listing, context, error);
    fl_classes_clear(&classes);
    return labelled || fl_blame(error, listing->table ? listing->table : images->folder);
}

static uint8_t *read_image(const char *path, size_t *size, fl_error *error) {
    g_autofree uint8_t *bytes = (uint8_t *)fl_file_read(path, FL_MAX_IMAGE_BYTES, size, error);
    if (bytes && !fl_is_image(bytes, *size)) {
        fl_error_set(error, FL_BAD_INPUT, "is %s; convert or remove it",
                     *size ? "neither a JPEG nor a PNG image" : "empty");
        return NULL;
    }
    return g_steal_pointer(&bytes);
}

static bool hash_images(fl_images *images, const char *role, fl_context *context, fl_error *error) {
    uint64_t hash = 0;
    for (size_t i = 0; i < fl_images_count(images); i++) {
        fl_image_file *file = images->listing.images->pdata[i];
        g_autofree char *path = g_build_filename(images->folder, file->path, NULL);
        size_t size = 0;
        g_autofree uint8_t *bytes = read_image(path, &size, error);
        if (!bytes || !fl_check_image_header(bytes, size, error)) {
            return fl_blame(error, path);
        }
        file->hash = XXH3_64bits(bytes, size);
        uint64_t facts[] = {file->hash, (uint64_t)file->label,
                            XXH3_64bits(file->name, strlen(file->name))};
        hash = XXH3_64bits_withSeed(facts, sizeof facts, hash);
    }
    json_object_set_new(context->inputs, role, fl_hash_to_json(hash));
    return true;
}

fl_images *fl_images_open(const char *folder, const fl_vit_config *config, const char *role,
                          fl_context *context, fl_error *error) {
    fl_images *images = g_new(fl_images, 1);
    *images = (fl_images){.steps = config->preprocess, .folder = g_strdup(folder)};
    /* Labels say nothing about a model that was never trained. */
    if (!fl_listing_read(folder, &images->listing, error) ||
        !(config->synthetic || assign_labels(images, config, context, error)) ||
        !hash_images(images, role, context, error)) {
        g_clear_pointer(&images, fl_images_close);
    }
    return images;
}

fl_images *fl_images_synthetic(const fl_vit_config *config, size_t count, uint64_t seed) {
    fl_images *images = g_new(fl_images, 1);
    *images = (fl_images){.steps = config->preprocess, .listing = fl_listing_new()};
    for (size_t i = 0; i < count; i++) {
        g_autofree char *name = g_strdup_printf("synthetic-%zu", i);
        fl_random random = fl_random_stream(seed, "synthetic image", i);
        fl_listing_add(&images->listing, name)->hash = fl_random_bits(&random);
    }
    return images;
}

void fl_images_close(fl_images *images) {
    if (images) {
        fl_listing_clear(&images->listing);
        g_free(images->folder);
        g_free(images);
    }
}

size_t fl_images_count(const fl_images *images) {
    return images->listing.images->len;
}

const char *fl_images_name(const fl_images *images, size_t index) {
    return file_at(images, index)->name;
}

uint64_t fl_images_hash(const fl_images *images, size_t index) {
    return file_at(images, index)->hash;
}

int fl_images_label(const fl_images *images, size_t index) {
    return file_at(images, index)->label;
}

static bool decode_file(const char *path, uint64_t hash, fl_pixels *pixels, fl_error *error) {
    size_t size = 0;
    g_autofree uint8_t *bytes = read_image(path, &size, error);
    if (bytes && XXH3_64bits(bytes, size) != hash) {
        return fl_fail(error, FL_BAD_INPUT, "has changed since the run began");
    }
    return bytes && fl_decode(bytes, size, pixels, error);
}

bool fl_images_load(const fl_images *images, size_t index, uint64_t crop, float *patches,
                    fl_error *error) {
    const fl_image_file *file = file_at(images, index);
    g_autofree char *path =
        g_build_filename(images->folder ? images->folder : "", file->path, NULL);
    fl_pixels pixels = {0};
    if (!images->folder) {
        pixels = fl_synthetic_image(images->steps.height, images->steps.width, file->hash);
    } else if (!decode_file(path, file->hash, &pixels, error)) {
        return fl_blame(error, path);
    }
    fl_random random = fl_random_stream(file->hash, "crop", crop);
    bool done = fl_preprocess_image(&images->steps, &pixels, crop ? &random : NULL, patches, error);
    g_free(pixels.bytes);
    return done || fl_blame(error, path);
}
