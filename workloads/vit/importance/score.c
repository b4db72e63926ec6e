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
#define LARGE_DEVIATIONS 8

/* The least score, which makes a lens draw evenly where it sees nothing. */
#define LEAST_SCORE 1e-20F

/* A large change also acts where the gradient does not point: through what is not linear, and
 * on other classes. That counts as this share of a typical gradient in the row, */
#define STRAY_SHARE 0.5F
/* and a row counts as having at least this share of the rows' mean. */
#define STRAY_ROW_SHARE 0.25F

#define IMAGINED_ROWS 4.0F

enum {
    FEW_VALUES = 16384, /* more are scored on all cores, unless each has an image of its own */
    RUN = 256           /* the items in a subtotal */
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

float fl_slope_change(const fl_slope *slope, size_t row, size_t column, const fl_fault *fault) {
    const uint64_t bits = fl_bits_at(slope->dtype, slope->stored, row * slope->columns + column);
    return change_of(fl_dtype_decode(slope->dtype, bits),
                     fl_dtype_decode(slope->dtype, fl_fault_apply(fault, bits))) *
           slope->row_scales[row] * slope->column_scales[column];
}

static void allocate_scores(fl_scores *scores, size_t count) {
    *scores = (fl_scores){.count = count, .allowed = count};
    for (fl_lens lens = 0; lens < FL_LENSES; lens++) {
        scores->scores[lens] = g_new(float, count);
        scores->subtotals[lens] = g_new(double, count / RUN + 1);
    }
}

static void free_scores(fl_scores *scores) {
    for (fl_lens lens = 0; lens < FL_LENSES; lens++) {
        g_free(scores->scores[lens]);
        g_free(scores->subtotals[lens]);
    }
}

static void add_up(fl_scores *scores) {
    for (fl_lens lens = 0; lens < FL_LENSES; lens++) {
        const float *values = scores->scores[lens];
        scores->totals[lens] = 0;
        for (size_t first = 0; first < scores->count; first += RUN) {
            const size_t end = MIN(first + RUN, scores->count);
            double total = 0;
#pragma omp simd reduction(+ : total)
            for (size_t i = first; i < end; i++) {
                total += values[i];
            }
            scores->subtotals[lens][first / RUN] = total;
            scores->totals[lens] += total;
        }
    }
}

size_t fl_scores_pick(const fl_scores *scores, fl_lens lens, double unit) {
    const float *values = scores->scores[lens];
    double left = unit * scores->totals[lens];
    size_t item = 0;
    for (; item + RUN < scores->count && left >= scores->subtotals[lens][item / RUN]; item += RUN) {
        left -= scores->subtotals[lens][item / RUN];
    }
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
    for (size_t row = 0; row < slope->rows; row++) {
        const float *gradient = slope->gradient + row * slope->columns;
        float squares = 0;
#pragma omp simd reduction(+ : squares)
        for (size_t i = 0; i < slope->columns; i++) {
            squares += gradient[i] * gradient[i];
        }
        scoring->sensitivities[row] =
            isfinite(squares) ? sqrtf(squares / (float)slope->columns) : 0;
    }
}

/* Some columns matter more than others in every row, such as units of an MLP with large weights
 * after them. A few imagined rows in which all are alike keep a single row from deciding. */
static void find_gains(fl_scoring *scoring) {
    const fl_slope *slope = scoring->slope;
    float *gains = scoring->gains;
    float rows = IMAGINED_ROWS;
    for (size_t row = 0; row < slope->rows; row++) {
        const float *gradient = slope->gradient + row * slope->columns;
        if (scoring->sensitivities[row] < LEAST_SCORE) {
            continue;
        }
        const float unit = 1 / scoring->sensitivities[row];
        rows++;
#pragma omp simd
        for (size_t i = 0; i < slope->columns; i++) {
            gains[i] += (unit * gradient[i]) * (unit * gradient[i]);
        }
    }
    for (size_t i = 0; i < slope->columns; i++) {
        gains[i] = sqrtf((gains[i] + IMAGINED_ROWS) / rows);
    }
}

static void lift_quiet_rows(fl_scoring *scoring) {
    const size_t rows = scoring->slope->rows;
    float mean = 0;
    for (size_t row = 0; row < rows; row++) {
        mean += scoring->sensitivities[row] / (float)rows;
    }
    /* After the last attention, no head reads the other tokens: their gradient is exactly 0. */
    for (size_t row = 0; row < rows; row++) {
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
    const float *gains = scoring->gains;
    const float stray = STRAY_SHARE * scoring->sensitivities[row];
    const float least = stray > 0 ? fmaxf(scoring->fragility.tie, LEAST_THREAT) : LEAST_THREAT;
    const float unit = THREAT_OF_THE_MARGIN / scoring->fragility.margin;
#pragma omp simd
    for (size_t i = 0; i < slope->columns; i++) {
        const float size = fabsf(changes[i]);
        const float push = -gradient[i] * changes[i];
        const float threat = (MAX(push, 0) + stray * gains[i] * size) * unit;
        const float most = size > ENDLESS_CHANGE / 2 ? 1 : MOST_FINITE_THREAT;
        changes[i] = threat > least ? MIN(threat, most) : least; /* and never NaN */
    }
}

/* A row is judged by each column's greatest fall and rise, since scoring every fault of a layer
 * would take longer than a trial. Gradients rank rows less surely than the faults within one, so
 * rows take lower powers. */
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
    float first_powers = 0;
    float squares = 0;
    float fourths = 0;
    float eighths = 0;
#pragma omp simd reduction(+ : first_powers, squares, fourths, eighths)
    for (size_t i = 0; i < slope->columns; i++) {
        const float threat = MAX(falls[i], rises[i]);
        const float fourth = (threat * threat) * (threat * threat);
        first_powers += threat;
        squares += threat * threat;
        fourths += fourth;
        eighths += fourth * fourth;
    }
    float *const *scores = scoring->rows.scores;
    scoring->dangers[row] = eighths;
    scores[FL_THREAT][row] = first_powers;
    scores[FL_THREAT_2][row] = first_powers;
    scores[FL_THREAT_4][row] = squares;
    scores[FL_THREAT_8][row] = fourths;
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
                            .sensitivities = g_new(float, slope->rows),
                            .gains = g_new0(float, slope->columns),
                            .dangers = g_new(float, slope->rows)};
    allocate_scores(&scoring->rows, slope->rows);
    allocate_scores(&scoring->faults, slope->columns * repertoire->count);
    find_sensitivities(scoring);
    find_gains(scoring);
    lift_quiet_rows(scoring);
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
    g_free(scoring->gains);
    g_free(scoring->dangers);
    free_scores(&scoring->rows);
    free_scores(&scoring->faults);
}

double fl_scoring_danger(const fl_scoring *scoring) {
    double total = 0;
    for (size_t row = 0; row < scoring->slope->rows; row++) {
        total += scoring->dangers[row];
    }
    return total;
}

/* One row's stored values, and what counts as a small and as a large change to them. */
typedef struct {
    size_t row;
    const uint32_t *bits;
    const double *values;
    float quiet; /* in stored units */
    float large; /* in what they stand for */
} row_sizes;

/* A quiet change may pass a default threshold, with any number of tiles; the limit must not
 * depend on --protect. Integer checksums are exact, and their roundoff is 0. */
static row_sizes measure_row(const fl_slope *slope, size_t row, const uint32_t *bits,
                             const double *values) {
    double stored = 0;
    double meant = 0;
    for (size_t i = 0; i < slope->columns; i++) {
        const double value = values[i] * slope->row_scales[row] * slope->column_scales[i];
        stored += values[i] * values[i];
        meant += value * value;
    }
    const double roundoffs = slope->dtype == FL_FP32 ? 64 : 8;
    return (row_sizes){row, bits, values,
                       (float)(roundoffs * fl_dtype_roundoff(slope->dtype) * sqrt(stored)),
                       (float)(LARGE_DEVIATIONS * sqrt(meant / (double)slope->columns))};
}

/* For each column of a row: 1 if the fault is allowed there or else 0, and its change. */
static void try_fault(const fl_scoring *scoring, const row_sizes *sizes, const fl_fault *fault,
                      float *allowed, float *changes) {
    const fl_slope *slope = scoring->slope;
    for (size_t i = 0; i < slope->columns; i++) {
        const union {
            uint32_t bits;
            float fp32;
        } struck = {(uint32_t)fl_fault_apply(fault, sizes->bits[i])};
        const double after =
            slope->dtype == FL_FP32 ? struck.fp32 : fl_dtype_decode(slope->dtype, struck.bits);
        allowed[i] = allows(scoring->repertoire, after);
        changes[i] = change_of(sizes->values[i], after);
    }
}

/* Scores one of the repertoire's faults in every column of a row, and counts where it is allowed.
 */
static size_t score_fault(fl_scoring *scoring, const row_sizes *sizes, size_t place) {
    const size_t row = sizes->row;
    const float quiet = sizes->quiet;
    const float *gains = scoring->gains;
    const fl_slope *slope = scoring->slope;
    const fl_fault *fault = &scoring->repertoire->faults[place];
    float *scores[FL_LENSES];
    for (fl_lens lens = 0; lens < FL_LENSES; lens++) {
        scores[lens] = scoring->faults.scores[lens] + place * slope->columns;
    }
    float *threats = scores[FL_THREAT];
    try_fault(scoring, sizes, fault, scores[FL_EVEN], threats);
    float count = 0;
#pragma omp simd reduction(+ : count)
    for (size_t i = 0; i < slope->columns; i++) {
        const float share = fabsf(threats[i]) / quiet;
        count += scores[FL_EVEN][i];
        scores[FL_QUIET][i] = share < 1 ? 0.1F + sqrtf(share) : 0;
    }
    convey_changes(slope, row, threats);
#pragma omp simd
    for (size_t i = 0; i < slope->columns; i++) {
        const float share = gains[i] * fabsf(threats[i]) / sizes->large;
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
    return (size_t)count;
}

void fl_score_row(fl_scoring *scoring, size_t row) {
    const fl_slope *slope = scoring->slope;
    g_autofree double *values = g_new(double, slope->columns);
    g_autofree uint32_t *bits = g_new(uint32_t, slope->columns);
    for (size_t i = 0; i < slope->columns; i++) {
        bits[i] = (uint32_t)fl_bits_at(slope->dtype, slope->stored, row * slope->columns + i);
        values[i] = fl_dtype_decode(slope->dtype, bits[i]);
    }
    const row_sizes sizes = measure_row(slope, row, bits, values);
    size_t allowed = 0;
#pragma omp parallel for reduction(+ : allowed) if (scoring->faults.count > FEW_VALUES)
    for (size_t place = 0; place < scoring->repertoire->count; place++) {
        allowed += score_fault(scoring, &sizes, place);
    }
    scoring->faults.allowed = allowed;
    add_up(&scoring->faults);
}
