/* What a folder of images holds. */
#pragma once

#include "base/error.h"

#include <glib.h>
#include <stdint.h>

typedef struct {
    char *path; /* within the folder, as the file system spells it */
    char *name; /* the same in valid UTF-8, without control characters */
    int label;
    uint64_t hash;
} fl_image_file;

typedef struct {
    GPtrArray *images;  /* of fl_image_file, by name; removing one frees it */
    GPtrArray *folders; /* the names of the top level's, sorted, even of those without images */
    char *table;        /* the path of labels.csv, or NULL */
} fl_listing;

/* An empty listing, and one more unlabelled image at its end. */
fl_listing fl_listing_new(void);
fl_image_file *fl_listing_add(fl_listing *listing, const char *path);

/* Lists the files that start as images do or are named like images. Fails if there is none.
 * Call fl_listing_clear even then. */
bool fl_listing_read(const char *folder, fl_listing *listing, fl_error *error);
void fl_listing_clear(fl_listing *listing);

/* Whether the name ends as those of photographs do, in a format that we read or not. */
bool fl_has_image_ending(const char *name);
