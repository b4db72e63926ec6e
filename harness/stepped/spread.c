#include "harness/stepped/spread.h"

#include <glib.h>

enum {
    /* An index may be a whole row's work, so even a short range is cut up for the threads. */
    USUAL_BLOCKS = 64,
    LONG_BLOCK = 2048,
    BLOCK_UNIT = 16
};

static size_t block_size(size_t count) {
    const size_t wanted = MAX(MIN(count / USUAL_BLOCKS, LONG_BLOCK), count / FL_MAX_PARTIAL_SUMS);
    return (wanted / BLOCK_UNIT + 1) * BLOCK_UNIT;
}

double fl_sum_in_pairs(double *values, size_t count) {
    for (; count > 1; count -= count / 2) {
        for (size_t i = 0; i < count / 2; i++) {
            values[i] += values[count - 1 - i];
        }
    }
    return count ? values[0] : 0;
}

static double spread(fl_loop *loop, size_t count, size_t columns, const void *arguments,
                     bool threaded) {
    double sums[FL_MAX_PARTIAL_SUMS];
    const size_t size = block_size(count);
    const size_t blocks = (count + size - 1) / size;
    if (threaded && blocks > 1) {
#pragma omp parallel for schedule(static)
        for (size_t i = 0; i < blocks; i++) {
            sums[i] = loop(i * size, MIN((i + 1) * size, count), columns, arguments);
        }
    } else {
        for (size_t i = 0; i < blocks; i++) {
            sums[i] = loop(i * size, MIN((i + 1) * size, count), columns, arguments);
        }
    }
    return fl_sum_in_pairs(sums, blocks);
}

double fl_spread_serially(G_GNUC_UNUSED fl_stepper *run, fl_loop *loop, size_t count,
                          size_t columns, const void *arguments) {
    return spread(loop, count, columns, arguments, false);
}

double fl_spread_on_threads(G_GNUC_UNUSED fl_stepper *run, fl_loop *loop, size_t count,
                            size_t columns, const void *arguments) {
    return spread(loop, count, columns, arguments, true);
}
