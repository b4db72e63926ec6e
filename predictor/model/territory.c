#include "predictor/model/territory.h"

#include "predictor/model/fit.h"

#include <math.h>
#include <stdlib.h>

/* A feature that never varied has the range of a share. */
static double *ranges_of(const fl_territory *territory, size_t width) {
    const double *rows = fl_doubles(territory->rows);
    double *ranges = g_new(double, width);
    for (size_t i = 0; i < width; i++) {
        double low = INFINITY;
        double high = -INFINITY;
        for (size_t at = i; at < territory->rows->len; at += width) {
            low = fmin(low, rows[at]);
            high = fmax(high, rows[at]);
        }
        ranges[i] = high > low ? high - low : 1;
    }
    return ranges;
}

static fl_novelty compare(const double *row, const double *features, const double *ranges,
                          size_t width) {
    fl_novelty novelty = {0};
    double largest = 0;
    for (size_t i = 0; i < width; i++) {
        const double difference = fabs(row[i] - features[i]) / ranges[i];
        novelty.distance += difference * difference;
        novelty.feature = difference > largest ? i : novelty.feature;
        largest = fmax(largest, difference);
    }
    novelty.distance = sqrt(novelty.distance / (double)width);
    return novelty;
}

void fl_territory_survey(fl_territory *territory, size_t width, const size_t *families) {
    const double *rows = fl_doubles(territory->rows);
    const size_t count = territory->rows->len / width;
    g_autofree double *ranges = ranges_of(territory, width);
    g_autofree double *nearest = g_new(double, count);
    for (size_t i = 0; i < count; i++) {
        nearest[i] = INFINITY;
        for (size_t j = 0; j < count; j++) {
            if (families[j] != families[i]) {
                const fl_novelty apart = compare(rows + j * width, rows + i * width, ranges, width);
                nearest[i] = fmin(nearest[i], apart.distance);
            }
        }
    }
    qsort(nearest, count, sizeof *nearest, fl_compare_doubles);
    territory->radius = nearest[count * 95 / 100];
}

fl_novelty fl_territory_locate(const fl_territory *territory, const double *features,
                               size_t width) {
    if (width == 0 || territory->rows->len == 0) {
        return (fl_novelty){0};
    }
    g_autofree double *ranges = ranges_of(territory, width);
    fl_novelty nearest = {.distance = INFINITY};
    for (size_t at = 0; at + width <= territory->rows->len; at += width) {
        const fl_novelty apart = compare(fl_doubles(territory->rows) + at, features, ranges, width);
        nearest = apart.distance < nearest.distance ? apart : nearest;
    }
    nearest.unfamiliar = nearest.distance > territory->radius;
    return nearest;
}
