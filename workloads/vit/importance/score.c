#include "workloads/vit/importance/score.h"

/* Stands for any change too large to compute with, and for one that is not finite. */
#define HUGE_CHANGE 1e12F

/* Threats run from this, whose eighth power a float still holds, to 1, which stands for closing
 * the margin so many times over. */
#define LEAST_THREAT 1e-4F
#define SURE_CLOSING 1.25F

/* The least score through the quiet lens, which makes it draw evenly where it sees nothing. */
#define LEAST_SCORE 1e-20F

/* A large change also acts where the gradient does not point: through what is not linear, and
 * on other classes. That counts as this share of a typical gradient in the row, */
#define STRAY_SHARE 0.5F
/* and a row counts as having at least this share of the rows' mean. */
#define STRAY_ROW_SHARE 0.25F

static float change_of(double before, double after) {
    const double change = after - before;
    return isfinite(change) ? (float)CLAMP(change, -HUGE_CHANGE, HUGE_CHANGE) : HUGE_CHANGE;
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

/* Turns changes in a row's stored values, one for each column, into threats. */
static void guess_threats(const fl_scoring *scoring, size_t row, float *changes) {
    const fl_slope *slope = scoring->slope;
    const float *gradient = slope->gradient + row * slope->columns;
    const float *column_scales = slope->column_scales;
    const float row_scale = slope->row_scales[row];
    const float stray = STRAY_SHARE * scoring->sensitivities[row];
    const float least = stray > 0 ? fmaxf(scoring->fragility.tie, LEAST_THREAT) : LEAST_THREAT;
    const float unit = 1 / (SURE_CLOSING * scoring->fragility.margin);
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
#pragma omp simd
    for (size_t i = 0; i < slope->columns; i++) {
        const float push = -gradient[i] * changes[i];
        const float threat = (MAX(push, 0) + stray * fabsf(changes[i])) * unit;
        changes[i] = threat > least ? MIN(threat, 1) : least; /* and never NaN */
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

void fl_scoring_init(fl_scoring *scoring, const fl_slope *slope, const fl_repertoire *repertoire,
                     fl_fragility fragility) {
    *scoring = (fl_scoring){.slope = slope,
                            .repertoire = repertoire,
                            .fragility = fragility,
                            .sensitivities = g_new(float, slope->rows)};
    allocate_scores(&scoring->rows, slope->rows);
    allocate_scores(&scoring->faults, slope->columns * repertoire->count);
    find_sensitivities(scoring);
    g_autofree float *falls = g_new(float, slope->columns);
    g_autofree float *rises = g_new(float, slope->columns);
    for (size_t row = 0; row < slope->rows; row++) {
        score_whole_row(scoring, row, falls, rises);
    }
    add_up(&scoring->rows);
}

void fl_scoring_clear(fl_scoring *scoring) {
    g_free(scoring->sensitivities);
    for (fl_lens lens = 0; lens < FL_LENSES; lens++) {
        g_free(scoring->rows.scores[lens]);
        g_free(scoring->faults.scores[lens]);
    }
}

/* Above the default thresholds, for any number of tiles; it must not depend on --protect. Integer
 * checksums are exact, and their roundoff is 0. */
static float quiet_limit(fl_dtype dtype, const double *values, size_t count) {
    double squares = 0;
    for (size_t i = 0; i < count; i++) {
        squares += values[i] * values[i];
    }
    return (float)((dtype == FL_FP32 ? 64 : 8) * fl_dtype_roundoff(dtype) * sqrt(squares));
}

/* Scores one of the repertoire's faults in every column of a row. */
static void score_fault(fl_scoring *scoring, size_t row, size_t place, const double *values,
                        float quiet) {
    const fl_slope *slope = scoring->slope;
    const fl_fault *fault = &scoring->repertoire->faults[place];
    float *scores[FL_LENSES];
    for (fl_lens lens = 0; lens < FL_LENSES; lens++) {
        scores[lens] = scoring->faults.scores[lens] + place * slope->columns;
    }
    float *threats = scores[FL_THREAT];
    for (size_t i = 0; i < slope->columns; i++) {
        const uint64_t bits = fl_bits_at(slope->dtype, slope->stored, row * slope->columns + i);
        const double after = fl_dtype_decode(slope->dtype, fl_fault_apply(fault, bits));
        const bool allowed = allows(scoring->repertoire, after);
        threats[i] = change_of(values[i], after);
        const float size = fabsf(threats[i]);
        scoring->faults.allowed += allowed;
        scores[FL_EVEN][i] = allowed;
        scores[FL_QUIET][i] = size < quiet ? 0.1F + sqrtf(size / quiet) : 0;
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
}

void fl_score_row(fl_scoring *scoring, size_t row) {
    const fl_slope *slope = scoring->slope;
    g_autofree double *values = g_new(double, slope->columns);
    for (size_t i = 0; i < slope->columns; i++) {
        values[i] = fl_value_at(slope->dtype, slope->stored, row * slope->columns + i);
    }
    const float quiet = quiet_limit(slope->dtype, values, slope->columns);
    scoring->faults.allowed = 0;
    for (size_t place = 0; place < scoring->repertoire->count; place++) {
        score_fault(scoring, row, place, values, quiet);
    }
    add_up(&scoring->faults);
}
