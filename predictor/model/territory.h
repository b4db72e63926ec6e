/* Where the training programs lie among the features, to tell when a program is unlike them all. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    GArray *rows; /* of double: each training program's features */

    /* The distance to the nearest program of another family that 95% of them stay within. */
    double radius;
} fl_territory;

/* A distance is the root mean square of the differences, each over its feature's range. */
typedef struct {
    double distance; /* to the nearest training program */
    bool unfamiliar; /* it exceeds the radius */
    size_t feature;  /* the one that differs most from that program's */
} fl_novelty;

/* Sets `radius` from the rows. `families` has a number for each. */
void fl_territory_survey(fl_territory *territory, size_t width, const size_t *families);

fl_novelty fl_territory_locate(const fl_territory *territory, const double *features, size_t width);
