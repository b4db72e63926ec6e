/* From a label as text, or from the names of class folders, to a model's class. Nothing is
 * guessed: what could mean two classes is an error. */
#pragma once

#include "workloads/vit/input/checkpoint.h"
#include "workloads/vit/input/listing.h"
#include "workloads/vit/input/names.h"

typedef struct {
    const fl_vit_config *config; /* borrowed */
    fl_names names;
} fl_classes;

fl_classes fl_classes_new(const fl_vit_config *config);
void fl_classes_clear(fl_classes *classes);

/* `text` is an index from 0, a class's name, or one of the synonyms that its name lists. */
bool fl_classes_find(const fl_classes *classes, const char *text, int *label, fl_error *error);

/* Labels each image by its top-level folder; leaves them unlabelled if none is in a folder. */
bool fl_label_by_folders(const fl_classes *classes, fl_listing *listing, fl_context *context,
                         fl_error *error);
