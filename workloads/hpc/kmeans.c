/* Lloyd's algorithm for k-means, one iteration a step, on overlapping blobs. */
#include "workloads/hpc/common.h"

enum {
    CLUSTER_TILE = 32,
    CHUNK = 512, /* points whose sums one index takes, in order, so that no race changes a bit */
    MOST_ITERATIONS = 1000
};

typedef struct {
    size_t n;
    size_t dimensions;
    size_t clusters;
    size_t chunks;
    double settled;   /* the sum of the centroids' squared moves at which the run stops */
    float *points;    /* [n][dimensions] */
    float *centroids; /* [dimensions][clusters] */
    int32_t *labels;
    float *sums; /* [chunks][clusters][dimensions + 1], each row ending in its count */
} clustering;

/* Floats that are not negative order as their bits do. The lowest five bits give way to the
 * cluster's place in its tile, so that one minimum finds both. */
FL_BODY uint32_t nearest_in_tile(const clustering *a, const float *point, size_t first) {
    float distances[CLUSTER_TILE] = {0};
    for (size_t d = 0; d < a->dimensions; d++) {
        IN_VECTORS for (size_t c = 0; c < CLUSTER_TILE; c++) {
            const float gap = point[d] - a->centroids[d * a->clusters + first + c];
            distances[c] += gap * gap;
        }
    }
    uint32_t best = UINT32_MAX;
    for (uint32_t c = 0; c < CLUSTER_TILE; c++) {
        uint32_t key = 0;
        memcpy(&key, &distances[c], sizeof key);
        key = key / CLUSTER_TILE * CLUSTER_TILE + c;
        best = key < best ? key : best;
    }
    return best;
}

FL_BODY void assign(size_t i, const clustering *a) {
    uint32_t best = UINT32_MAX;
    size_t label = 0;
    for (size_t first = 0; first < a->clusters; first += CLUSTER_TILE) {
        const uint32_t key = nearest_in_tile(a, a->points + i * a->dimensions, first);
        label = key < best ? first + key % CLUSTER_TILE : label;
        best = key < best ? key : best;
    }
    a->labels[i] = (int32_t)label;
}
FL_MAP(assign, clustering)

FL_BODY void gather(size_t chunk, const clustering *a) {
    const size_t width = a->dimensions + 1;
    float *sums = a->sums + chunk * a->clusters * width;
    for (size_t i = 0; i < a->clusters * width; i++) {
        sums[i] = 0;
    }
    for (size_t i = chunk * CHUNK; i < a->n && i < (chunk + 1) * CHUNK; i++) {
        float *row = sums + fl_index(a->labels[i], a->clusters) * width;
        IN_VECTORS for (size_t d = 0; d < a->dimensions; d++) {
            row[d] += a->points[i * a->dimensions + d];
        }
        row[a->dimensions]++;
    }
}
FL_MAP(gather, clustering)

/* Moves one coordinate of one centroid. An empty cluster stays where it is. */
FL_BODY double moves(size_t i, const clustering *a) {
    const size_t width = a->dimensions + 1;
    const size_t cluster = i / a->dimensions;
    const size_t d = i % a->dimensions;
    double sum = 0;
    double count = 0;
    for (size_t chunk = 0; chunk < a->chunks; chunk++) {
        const float *row = a->sums + (chunk * a->clusters + cluster) * width;
        sum += row[d];
        count += row[a->dimensions];
    }
    float *coordinate = &a->centroids[d * a->clusters + cluster];
    const double move = count > 0 ? sum / count - *coordinate : 0;
    *coordinate = count > 0 ? (float)(sum / count) : *coordinate;
    return move * move;
}
FL_SUM(moves, clustering)

/* Blobs' centres and the points about them are both uniform, with a total variance of 2/3 in each
 * dimension. The first centroids are the first points. */
static void scatter(fl_setup *setup, clustering *a) {
    const size_t coordinates = a->clusters * a->dimensions;
    double *centres = (double *)fl_temporary(setup, coordinates * sizeof *centres);
    for (size_t i = 0; i < coordinates; i++) {
        centres[i] = fl_uniform(setup, -1, 1);
    }
    for (size_t i = 0; i < a->n; i++) {
        const size_t blob = (size_t)fl_uniform(setup, 0, (double)a->clusters) % a->clusters;
        for (size_t d = 0; d < a->dimensions; d++) {
            a->points[i * a->dimensions + d] =
                (float)(centres[blob * a->dimensions + d] + fl_uniform(setup, -1, 1));
        }
    }
    for (size_t i = 0; i < coordinates; i++) {
        a->centroids[i] = a->points[i % a->clusters * a->dimensions + i / a->clusters];
    }
    a->settled = 1e-4 * 2 / 3;
}

static void set_up(fl_setup *setup, void *state) {
    clustering *a = (clustering *)state;
    a->clusters = size_in_units(setup, "clusters", setup->large ? 64 : 32, CLUSTER_TILE, 1024);
    a->n = fl_size(setup, "n", setup->large ? 32768 : 4096, 4 * a->clusters, 1 << 28);
    a->dimensions = fl_size(setup, "dimensions", setup->large ? 32 : 8, 1, 1024);
    a->chunks = (a->n + CHUNK - 1) / CHUNK;
    fl_buffer(setup, &a->points, "points", FL_F32, a->n * a->dimensions, FL_ROLE_INPUT);
    fl_buffer(setup, &a->centroids, "centroids", FL_F32, a->dimensions * a->clusters,
              FL_ROLE_RESULT);
    fl_buffer(setup, &a->labels, "labels", FL_I32, a->n, FL_ROLE_SCRATCH);
    fl_buffer(setup, &a->sums, "sums", FL_F32, a->chunks * a->clusters * (a->dimensions + 1),
              FL_ROLE_SCRATCH);
    scatter(setup, a);
    const double coordinates = (double)(a->n * a->dimensions);
    setup->step_operations = coordinates * (3 * (double)a->clusters + 1);
    setup->step_bytes = 8 * coordinates + 8 * (double)a->n;
    setup->check_operations = 1.5 * coordinates;
}

static bool step(fl_stepper *run, void *state) {
    clustering *a = (clustering *)state;
    map_assign(run, a->n, a);
    map_gather(run, a->chunks, a);
    if (!(sum_moves(run, a->clusters * a->dimensions, a) > a->settled)) {
        return false;
    }
    return run->step + 1 < MOST_ITERATIONS || fl_stop(run, "the centroids do not settle");
}

static size_t nearest_on_host(const clustering *a, const float *point, float *distances) {
    memset(distances, 0, a->clusters * sizeof *distances);
    for (size_t d = 0; d < a->dimensions; d++) {
        const float *row = a->centroids + d * a->clusters;
        IN_VECTORS for (size_t c = 0; c < a->clusters; c++) {
            distances[c] += (point[d] - row[c]) * (point[d] - row[c]);
        }
    }
    size_t nearest = 0;
    float least = distances[0];
    for (size_t c = 1; c < a->clusters; c++) {
        nearest = distances[c] < least ? c : nearest;
        least = distances[c] < least ? distances[c] : least;
    }
    return nearest;
}

/* A solution is a fixed point: each centroid is the mean of the points nearest to it. Moves do not
 * shrink steadily, so they may be twice as long as those at which the run stops. */
static double verify(const void *state) {
    const clustering *a = (const clustering *)state;
    const size_t width = a->dimensions + 1;
    double *sums = (double *)calloc(a->clusters * width, sizeof *sums);
    float *distances = (float *)calloc(a->clusters, sizeof *distances);
    if (!sums || !distances) {
        free(sums);
        free(distances);
        return NAN;
    }
    double squares = 0;
    for (size_t i = 0; i < a->n; i++) {
        const float *point = a->points + i * a->dimensions;
        double *row = sums + nearest_on_host(a, point, distances) * width;
        for (size_t d = 0; d < a->dimensions; d++) {
            row[d] += point[d];
        }
        row[a->dimensions]++;
    }
    for (size_t i = 0; i < a->dimensions * a->clusters; i++) {
        const double *row = sums + i % a->clusters * width;
        const double move = row[i / a->clusters] / row[a->dimensions] - a->centroids[i];
        squares += move * move; /* NaN for an empty cluster */
    }
    free(sums);
    free(distances);
    return sqrt(squares / a->settled) / 2;
}

/* The centroids have no invariant: each iteration computes them afresh. */
static bool check(fl_stepper *run, void *state) {
    (void)state;
    return fl_inputs_unchanged(run);
}

FL_NAMED_KERNEL(kmeans) = {
    .version = FL_API_VERSION,
    .state_bytes = sizeof(clustering),
    .criterion = "every centroid the mean of its nearest points, and no cluster empty",
    .setup = set_up,
    .step = step,
    .verify = verify,
    .check = check,
};
