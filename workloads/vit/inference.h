/* From images to answers. */
#pragma once

#include "workloads/vit/forward.h"
#include "workloads/vit/input/images.h"

/* An image, or one of its crops. */
typedef struct {
    size_t image;
    uint64_t crop;
} fl_picture;

typedef struct {
    fl_images *images;
    fl_picture *pictures;
    size_t count;
} fl_album;

/* Decodes up to a workspace's capacity of pictures into its patches. */
bool fl_load_pictures(fl_workspace *space, const fl_images *images, const fl_picture *pictures,
                      size_t count, fl_error *error);

/* Takes the logits of the album's pictures from `first` on. */
typedef void fl_logit_sink(void *state, size_t first, size_t count, const float *logits);

/* Runs the whole album in batches, showing progress as `step`. `sink` may be NULL. */
bool fl_infer_album(fl_workspace *space, const fl_album *album, const fl_pass_plan *plan,
                    fl_logit_sink *sink, void *state, const fl_context *context, const char *step,
                    fl_error *error);

/* What is kept of a row of logits. */
typedef struct {
    uint64_t hash;
    size_t top;    /* the first of the largest */
    double margin; /* by which it leads */
    double loss;   /* the cross-entropy against the reference class */
    bool finite;
} fl_answer;

/* `reference` is a class, or FL_NO_LABEL for the top one. */
fl_answer fl_answer_of(const float *logits, size_t classes, int reference);
