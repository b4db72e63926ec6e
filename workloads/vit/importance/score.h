/* Guesses at which faults of one layer change one image's answer. A *lens* is one way to turn the
 * guesses into scores, and faults are drawn in proportion to a lens's scores: first a row, then a
 * fault within it. Every fault that may be drawn has a score above 0 through every lens. */
#pragma once

#include "harness/sampling.h"
#include "workloads/vit/importance/gradient.h"

/* A fault's *threat* is the share of the margin that it is guessed to close, up to a limit. Low
 * powers of it allow for poor guesses, and high ones profit from good ones. */
typedef enum {
    FL_EVEN, /* all alike */
    FL_THREAT,
    FL_THREAT_2,
    FL_THREAT_4,
    FL_THREAT_8,
    FL_LARGE, /* changes large for their row, whose effects no gradient foretells */
    FL_QUIET, /* changes small enough to hide in a checksum's rounding noise */
    FL_LENSES
} fl_lens;

enum {
    FL_REACH_BITS = 10 /* leading bits of a value: the sign, the exponent and a little more */
};

/* The faults that one layer's elements can get. */
typedef struct {
    fl_fault faults[FL_MOST_FAULTS_AN_ELEMENT];
    size_t count;
    const fl_range *range;              /* that they must stay in; or NULL */
    float reach[1 << FL_REACH_BITS][2]; /* about the greatest fall and rise, by leading bits */
} fl_repertoire;

/* `range` must outlive the repertoire. */
void fl_repertoire_init(fl_repertoire *repertoire, const fl_sampler *sampler, uint32_t site,
                        fl_dtype dtype, const fl_range *range);

/* How easily an image's answer changes. */
typedef struct {
    float margin; /* above 0 */
    float tie;    /* the threat of any change at all, through later rounding */
} fl_fragility;

/* Scores of some items, through each lens. */
typedef struct {
    size_t count;
    size_t allowed; /* the items that have scores above 0 */
    float *scores[FL_LENSES];
    double *subtotals[FL_LENSES]; /* of short runs of items */
    double totals[FL_LENSES];
} fl_scores;

typedef struct {
    const fl_slope *slope;
    const fl_repertoire *repertoire;
    fl_fragility fragility;
    float *sensitivities; /* by row: the margin's likely answer to a unit, in any column */
    float *gains;         /* by column: a factor on that, about 1 */
    float *dangers;       /* by row: the eighth powers of its greatest threats */
    fl_scores rows;
    fl_scores faults; /* of one row: [the repertoire's faults][columns] */
} fl_scoring;

/* Scores the rows. The arguments must outlive the scoring. */
void fl_scoring_init(fl_scoring *scoring, const fl_slope *slope, const fl_repertoire *repertoire,
                     fl_fragility fragility);
void fl_scoring_clear(fl_scoring *scoring);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fl_scoring, fl_scoring_clear)

/* A guess at how many of the layer's faults change the answer, in a unit of its own; above 0. */
double fl_scoring_danger(const fl_scoring *scoring);

/* Fills `faults`. Those that leave the range score 0. */
void fl_score_row(fl_scoring *scoring, size_t row);

/* What a fault does to what one value stands for. */
float fl_slope_change(const fl_slope *slope, size_t row, size_t column, const fl_fault *fault);

/* An item, in proportion to its score if `unit` is uniform in [0, 1); at least one must be
 * allowed. */
size_t fl_scores_pick(const fl_scores *scores, fl_lens lens, double unit);

/* The chance of drawing this item, over that of an even draw among those allowed. */
static inline double fl_scores_boost(const fl_scores *scores, fl_lens lens, size_t item) {
    return scores->scores[lens][item] * (double)scores->allowed / scores->totals[lens];
}
