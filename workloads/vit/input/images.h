/* The images that a model is measured on, with their labels. Only names are held in memory. */
#pragma once

#include "workloads/vit/input/checkpoint.h"

typedef struct fl_images fl_images;

enum {
    FL_NO_LABEL = -1
};

/* The images under `folder`, in an order that depends on their names alone, labelled by its
 * labels.csv, by its class folders, or not at all. Adds one hash of all contents and labels to the
 * context's inputs, under `role`. A synthetic model gets no labels. */
fl_images *fl_images_open(const char *folder, const fl_vit_config *config, const char *role,
                          fl_context *context, fl_error *error);

/* Seeded, unlabelled images, for synthetic models. */
fl_images *fl_images_synthetic(const fl_vit_config *config, size_t count, uint64_t seed);

void fl_images_close(fl_images *images);

size_t fl_images_count(const fl_images *images);

/* The path within the folder, as valid UTF-8. */
const char *fl_images_name(const fl_images *images, size_t index);

/* Of the file's contents. */
uint64_t fl_images_hash(const fl_images *images, size_t index);

/* A class index; FL_NO_LABEL for every image or for none. */
int fl_images_label(const fl_images *images, size_t index);

/* Writes the model's input, cut into [patches][patch_values]; a patch's values run over channel,
 * row and column. Crop 0 is the checkpoint's own preprocessing. Any other number is a seeded
 * random crop (a third of the area or more, mirrored half of the time) that depends on the number
 * and the image alone. Safe to call from several threads. */
bool fl_images_load(const fl_images *images, size_t index, uint64_t crop, float *patches,
                    fl_error *error);
