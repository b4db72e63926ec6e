#include "workloads/vit/importance/score.h"

/* These stand for any change too large to compute with, and for one that is not finite. */
#define HUGE_CHANGE 1e12F
#define ENDLESS_CHANGE 1e18F

/* A float still holds the eighth power of the least threat. LayerNorm often absorbs a finite
 * change however large it is, so only one that is not finite has a threat of 1. */
#define LEAST_THREAT 1e-4F
#define THREAT_OF_THE_MARGIN 0.68F
#define MOST_FINITE_THREAT 0.85F

/* A change of this many times its row's root mean square is as large as any. */
#define LARGE_DEVIATIONS 6

/* The least score, which makes a lens draw evenly where it sees nothing. */
#define LEAST_SCORE 1e-20F

/* A large change also acts where the gradient does not point: through what is not linear, and
 * on other classes. That counts as this share of a typical gradient in the row, */
#define STRAY_SHARE 0.5F
/* and a row counts as having at least this share of the rows' mean. */
#define STRAY_ROW_SHARE 0.25F

/* More are scored on all cores, unless each core already has an image of its own. */
enum {
    FEW_VALUES = 16384
};

static float change_of(double before, double after) {
    const double change = after - before;
    return isfinite(change) ? (float)CLAMP(change, -HUGE_CHANGE, HUGE_CHANGE) : ENDLESS_CHANGE;
}

static bool allows(const fl_repertoire *repertoire, double after) {
    return !repertoire->range || fl_range_holds(*repertoire->range, after);
}

static unsigned reach_shift(fl_dtype dtype) {
    return (unsigned)MAX(8 * (int)fl_dtype_size(dtype) - FL_REACH_BITS, 0);
}

/* The bits of a value with these leading ones. An int32 is mostly far below its leading bits. */
static uint64_t typical_bits(fl_dtype dtype, uint64_t leading) {
    if (dtype == FL_INT32) {
        return leading >> (FL_REACH_BITS - 1) ? UINT32_MAX : 0;
    }
    return (2 * leading + 1) << reach_shift(dtype) >> 1;
}

void fl_repertoire_init(fl_repertoire *repertoire, const fl_sampler *sampler, uint32_t site,
                        fl_dtype dtype, const fl_range *range) {
    *repertoire = (fl_repertoire){.range = range};
    repertoire->count = fl_sampler_list_faults(sampler, site, repertoire->faults);
    const uint64_t groups = UINT64_C(1) << (8 * fl_dtype_size(dtype) - reach_shift(dtype));
    for (uint64_t leading = 0; leading < groups; leading++) {
        const uint64_t bits = typical_bits(dtype, leading);
        const double before = fl_dtype_decode(dtype, bits);
        float *reach = repertoire->reach[leading];
        for (size_t i = 0; i < repertoire->count; i++) {
            const double after =
                fl_dtype_decode(dtype, fl_fault_apply(&repertoire->faults[i], bits));
            const float change = allows(repertoire, after) ? change_of(before, after) : 0;
            reach[0] = MIN(reach[0], change);
            reach[1] = MAX(reach[1], change);
        }
    }
}

static void allocate_scores(fl_scores *scores, size_t count) {
    *scores = (fl_scores){.count = count, .allowed = count};
    for (fl_lens lens = 0; lens < FL_LENSES; lens++) {
        scores->scores[lens] = g_new(float, count);
    }
}

static void add_up(fl_scores *scores) {
    for (fl_lens lens = 0; lens < FL_LENSES; lens++) {
        const float *values = scores->scores[lens];
        double total = 0;
#pragma omp simd reduction(+ : total)
        for (size_t i = 0; i < scores->count; i++) {
            total += values[i];
        }
        scores->totals[lens] = total;
    }
}

size_t fl_scores_draw(const fl_scores *scores, fl_lens lens, fl_random *random) {
    const float *values = scores->scores[lens];
    double left = fl_random_unit(random) * scores->totals[lens];
    size_t item = 0;
    for (; item + 1 < scores->count && left >= values[item]; item++) {
        left -= values[item];
    }
    while (values[item] == 0) { /* rounding led past the last that is allowed */
        item--;
    }
    return item;
}

static void find_sensitivities(fl_scoring *scoring) {
    const fl_slope *slope = scoring->slope;
    float mean = 0;
    for (size_t row = 0; row < slope->rows; row++) {
        const float *gradient = slope->gradient + row * slope->columns;
        float squares = 0;
#pragma omp simd reduction(+ : squares)
        for (size_t i = 0; i < slope->columns; i++) {
            squares += gradient[i] * gradient[i];
        }
        scoring->sensitivities[row] =
            isfinite(squares) ? sqrtf(squares / (float)slope->columns) : 0;
        mean += scoring->sensitivities[row] / (float)slope->rows;
    }
    /* After the last attention, no head reads the other tokens: their gradient is exactly 0. */
    for (size_t row = 0; row < slope->rows; row++) {
        scoring->sensitivities[row] += scoring->sensitivities[row] > 0 ? STRAY_ROW_SHARE * mean : 0;
    }
}

/* Turns changes in a row's stored values, one for each column, into those that the gradient is
 * about. */
static void convey_changes(const fl_slope *slope, size_t row, float *changes) {
    const float *column_scales = slope->column_scales;
    const float row_scale = slope->row_scales[row];
#pragma omp simd
    for (size_t i = 0; i < slope->columns; i++) {
        changes[i] *= row_scale * column_scales[i];
    }
    if (slope->before_gelu) {
        const float *values = slope->before_gelu + row * slope->columns;
#pragma omp simd
        for (size_t i = 0; i < slope->columns; i++) {
            changes[i] = fl_rough_gelu(values[i] + changes[i]) - fl_rough_gelu(values[i]);
        }
    }
}

/* Turns those into threats. */
static void guess_threats(const fl_scoring *scoring, size_t row, float *changes) {
    const fl_slope *slope = scoring->slope;
    const float *gradient = slope->gradient + row * slope->columns;
    const float stray = STRAY_SHARE * scoring->sensitivities[row];
    const float least = stray > 0 ? fmaxf(scoring->fragility.tie, LEAST_THREAT) : LEAST_THREAT;
    const float unit = THREAT_OF_THE_MARGIN / scoring->fragility.margin;
#pragma omp simd
    for (size_t i = 0; i < slope->columns; i++) {
        const float size = fabsf(changes[i]);
        const float push = -gradient[i] * changes[i];
        const float threat = (MAX(push, 0) + stray * size) * unit;
        const float most = size > ENDLESS_CHANGE / 2 ? 1 : MOST_FINITE_THREAT;
        changes[i] = threat > least ? MIN(threat, most) : least; /* and never NaN */
    }
}

/* A row is judged by each column's greatest fall and rise, since scoring every fault of a layer
 * would take longer than a trial. */
static void score_whole_row(fl_scoring *scoring, size_t row, float *falls, float *rises) {
    const fl_slope *slope = scoring->slope;
    const size_t size = fl_dtype_size(slope->dtype);
    const unsigned shift = reach_shift(slope->dtype);
    const size_t first = row * slope->columns;
    for (size_t i = 0; i < slope->columns; i++) {
        const uint32_t bits = size == 4   ? ((const uint32_t *)slope->stored)[first + i]
                              : size == 2 ? ((const uint16_t *)slope->stored)[first + i]
                                          : ((const uint8_t *)slope->stored)[first + i];
        falls[i] = scoring->repertoire->reach[bits >> shift][0];
        rises[i] = scoring->repertoire->reach[bits >> shift][1];
    }
    convey_changes(slope, row, falls);
    convey_changes(slope, row, rises);
    guess_threats(scoring, row, falls);
    guess_threats(scoring, row, rises);
#pragma omp simd
    for (size_t i = 0; i < slope->columns; i++) {
        rises[i] = MAX(falls[i], rises[i]);
    }
    float *const *scores = scoring->rows.scores;
    for (fl_lens lens = FL_THREAT; lens <= FL_THREAT_8; lens++) {
        float total = 0;
#pragma omp simd reduction(+ : total)
        for (size_t i = 0; i < slope->columns; i++) {
            total += rises[i];
            rises[i] *= lens < FL_THREAT_8 ? rises[i] : 1;
        }
        scores[lens][row] = total;
    }
    scores[FL_EVEN][row] = 1;
    scores[FL_QUIET][row] = LEAST_SCORE + scoring->sensitivities[row];
}

/* The class token gets a third of the draws for large changes, whatever its gradient, since the
 * head reads it. The rest go by sensitivity. */
static void score_rows_for_large_changes(fl_scoring *scoring) {
    const fl_slope *slope = scoring->slope;
    float *scores = scoring->rows.scores[FL_LARGE];
    float total = 0;
    for (size_t row = 0; row < slope->rows; row++) {
        scores[row] = LEAST_SCORE + scoring->sensitivities[row];
        total += scores[row];
    }
    scores[0] += slope->layer->kind == FL_EMBED ? 0 : total / 2;
}

void fl_scoring_init(fl_scoring *scoring, const fl_slope *slope, const fl_repertoire *repertoire,
                     fl_fragility fragility) {
    *scoring = (fl_scoring){.slope = slope,
                            .repertoire = repertoire,
                            .fragility = fragility,
                            .sensitivities = g_new(float, slope->rows)};
    allocate_scores(&scoring->rows, slope->rows);
    allocate_scores(&scoring->faults, slope->columns * repertoire->count);
    find_sensitivities(scoring);
#pragma omp parallel if (slope->rows * slope->columns > FEW_VALUES)
    {
        g_autofree float *falls = g_new(float, slope->columns);
        g_autofree float *rises = g_new(float, slope->columns);
#pragma omp for
        for (size_t row = 0; row < slope->rows; row++) {
            score_whole_row(scoring, row, falls, rises);
        }
    }
    score_rows_for_large_changes(scoring);
    add_up(&scoring->rows);
}

void fl_scoring_clear(fl_scoring *scoring) {
    g_free(scoring->sensitivities);
    for (fl_lens lens = 0; lens < FL_LENSES; lens++) {
        g_free(scoring->rows.scores[lens]);
        g_free(scoring->faults.scores[lens]);
    }
}

/* One row's stored values, and what counts as a small and as a large change to them. */
typedef struct {
    size_t row;
    const double *values;
    float quiet; /* in stored units */
    float large; /* in what they stand for */
} row_sizes;

/* A quiet change may pass a default threshold, with any number of tiles; the limit must not
 * depend on --protect. Integer checksums are exact, and their roundoff is 0. */
static row_sizes measure_row(const fl_slope *slope, size_t row, const double *values) {
    double stored = 0;
    double meant = 0;
    for (size_t i = 0; i < slope->columns; i++) {
        const double value = values[i] * slope->row_scales[row] * slope->column_scales[i];
        stored += values[i] * values[i];
        meant += value * value;
    }
    const double roundoffs = slope->dtype == FL_FP32 ? 64 : 8;
    return (row_sizes){row, values,
                       (float)(roundoffs * fl_dtype_roundoff(slope->dtype) * sqrt(stored)),
                       (float)(LARGE_DEVIATIONS * sqrt(meant / (double)slope->columns))};
}

/* Scores one of the repertoire's faults in every column of a row, and counts where it is allowed.
 */
static size_t score_fault(fl_scoring *scoring, const row_sizes *sizes, size_t place) {
    const size_t row = sizes->row;
    const float quiet = sizes->quiet;
    const fl_slope *slope = scoring->slope;
    const fl_fault *fault = &scoring->repertoire->faults[place];
    float *scores[FL_LENSES];
    for (fl_lens lens = 0; lens < FL_LENSES; lens++) {
        scores[lens] = scoring->faults.scores[lens] + place * slope->columns;
    }
    float *threats = scores[FL_THREAT];
    size_t count = 0;
    for (size_t i = 0; i < slope->columns; i++) {
        const uint64_t bits = fl_bits_at(slope->dtype, slope->stored, row * slope->columns + i);
        const double after = fl_dtype_decode(slope->dtype, fl_fault_apply(fault, bits));
        const bool allowed = allows(scoring->repertoire, after);
        threats[i] = change_of(sizes->values[i], after);
        const float size = fabsf(threats[i]);
        count += allowed;
        scores[FL_EVEN][i] = allowed;
        scores[FL_QUIET][i] = size < quiet ? 0.1F + sqrtf(size / quiet) : 0;
    }
    convey_changes(slope, row, threats);
#pragma omp simd
    for (size_t i = 0; i < slope->columns; i++) {
        const float share = fabsf(threats[i]) / sizes->large;
        const float size = share > LEAST_THREAT ? MIN(share, 1) : LEAST_THREAT;
        scores[FL_LARGE][i] = scores[FL_EVEN][i] * (size * size) * (size * size);
    }
    guess_threats(scoring, row, threats);
#pragma omp simd
    for (size_t i = 0; i < slope->columns; i++) {
        const float allowed = scores[FL_EVEN][i];
        const float threat = allowed * threats[i];
        const float square = threat * threat;
        scores[FL_THREAT][i] = threat;
        scores[FL_THREAT_2][i] = square;
        scores[FL_THREAT_4][i] = square * square;
        scores[FL_THREAT_8][i] = (square * square) * (square * square);
        scores[FL_QUIET][i] = quiet > 0 ? allowed * (LEAST_SCORE + scores[FL_QUIET][i]) : threat;
    }
    return count;
}

void fl_score_row(fl_scoring *scoring, size_t row) {
    const fl_slope *slope = scoring->slope;
    g_autofree double *values = g_new(double, slope->columns);
    for (size_t i = 0; i < slope->columns; i++) {
        values[i] = fl_value_at(slope->dtype, slope->stored, row * slope->columns + i);
    }
    const row_sizes sizes = measure_row(slope, row, values);
    size_t allowed = 0;
#pragma omp parallel for reduction(+ : allowed) if (scoring->faults.count > FEW_VALUES)
    for (size_t place = 0; place < scoring->repertoire->count; place++) {
        allowed += score_fault(scoring, &sizes, place);
    }
    scoring->faults.allowed = allowed;
    add_up(&scoring->faults);
}
