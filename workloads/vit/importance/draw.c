#include "workloads/vit/importance/draw.h"

#include "workloads/vit/importance/mixture.h"
#include "workloads/vit/importance/screen.h"

#include <stdlib.h>

/* No fault guessed to be this harmless has been seen to close a margin. */
#define HARMLESS_THREAT 0.01F

/* Candidates in one row share the work of scoring it, so many are drawn together. */
enum {
    CANDIDATES_AT_ONCE = 32768
};

/* A candidate that has come as far as its row. */
typedef struct {
    size_t place;
    fl_lens lens;
    size_t row;
    double unit; /* random, for the fault within the row */
} start;

/* Each trial's candidates are side by side. */
typedef struct {
    size_t each;
    fl_candidate *candidates;
    fl_origin *origins;
    size_t *kinds; /* places in the repertoire */
} field;

static int by_row(const void *left, const void *right) {
    const start *a = left;
    const start *b = right;
    return (a->row > b->row) - (a->row < b->row);
}

/* Any lens could have drawn the fault, so its weight counts them all. The even lens bounds the
 * weights, and the quiet one is the stratum of undetected faults. */
static void finish_candidate(const fl_drawing *drawing, const start *begun, const field *all) {
    const fl_scoring *scoring = drawing->scoring;
    const size_t columns = scoring->slope->columns;
    const size_t item = fl_scores_pick(&scoring->faults, begun->lens, begun->unit);
    double boost = 0;
    double exempt = 0;
    for (fl_lens lens = 0; lens < FL_LENSES; lens++) {
        const double part = drawing->boosts[lens] *
                            fl_scores_boost(&scoring->rows, lens, begun->row) *
                            fl_scores_boost(&scoring->faults, lens, item);
        boost += part;
        exempt += lens == FL_EVEN || lens == FL_QUIET ? part : 0;
    }
    const fl_fault *kind = &scoring->repertoire->faults[item / columns];
    all->kinds[begun->place] = item / columns;
    all->origins[begun->place] = (fl_origin){1 / boost, exempt / boost};
    all->candidates[begun->place] = (fl_candidate){
        .row = begun->row,
        .column = item % columns,
        .change = fl_slope_change(scoring->slope, begun->row, item % columns, kind),
        .upheaval = scoring->faults.scores[FL_THREAT][item] * scoring->fragility.margin};
}

static bool draw_candidates(const fl_drawing *drawing, const fl_job *jobs, size_t count,
                            const field *all, fl_error *error) {
    fl_scoring *scoring = drawing->scoring;
    const size_t total = count * all->each;
    g_autofree start *starts = g_new(start, total);
    for (size_t i = 0; i < count; i++) {
        fl_random random =
            fl_random_stream(drawing->seed, "fault by importance", jobs[i].fault->trial);
        for (size_t place = i * all->each; place < (i + 1) * all->each; place++) {
            const fl_lens lens =
                (fl_lens)fl_draw_in_proportion(drawing->boosts, FL_LENSES, &random);
            const size_t row = fl_scores_pick(&scoring->rows, lens, fl_random_unit(&random));
            starts[place] = (start){place, lens, row, fl_random_unit(&random)};
        }
    }
    qsort(starts, total, sizeof *starts, by_row);
    for (size_t i = 0; i < total; i++) {
        if (i == 0 || starts[i].row != starts[i - 1].row) {
            fl_score_row(scoring, starts[i].row);
        }
        if (scoring->faults.allowed == 0) {
            return fl_fail_out_of_range(jobs[starts[i].place / all->each].fault,
                                        scoring->repertoire->range, error);
        }
        finish_candidate(drawing, &starts[i], all);
    }
    return true;
}

/* A candidate comes with its guessed threat as its upheaval, and a harmless one keeps that. */
static void rehearse_threats(const fl_drawing *drawing, size_t top, fl_candidate *candidates,
                             size_t count) {
    const float harmless = HARMLESS_THREAT * drawing->scoring->fragility.margin;
    g_autofree fl_candidate *threats = g_new(fl_candidate, count);
    size_t threat_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (candidates[i].upheaval > harmless) {
            threats[threat_count++] = candidates[i];
        }
    }
    fl_rehearse(drawing->rehearsal, drawing->logits, top, drawing->scoring->slope->layer, threats,
                threat_count);
    for (size_t i = 0, next = 0; i < count; i++) {
        if (candidates[i].upheaval > harmless) {
            candidates[i] = threats[next++];
        }
    }
}

static void adopt_candidate(const fl_drawing *drawing, const field *all, size_t first,
                            fl_fault *fault) {
    size_t place = first;
    double weight = all->origins[first].weight;
    if (drawing->rehearsal) {
        fl_random random = fl_random_stream(drawing->seed, "screen", fault->trial);
        place += fl_screen(all->candidates + first, all->origins + first, all->each,
                           drawing->scoring->fragility, &random, &weight);
    }
    const fl_candidate *candidate = &all->candidates[place];
    const fl_fault *kind = &drawing->scoring->repertoire->faults[all->kinds[place]];
    fault->position += candidate->row * drawing->scoring->slope->columns + candidate->column;
    fault->mask = kind->mask;
    fault->bit = kind->bit;
    fault->weight *= weight;
}

bool fl_draw_faults(const fl_drawing *drawing, const fl_job *jobs, size_t count, fl_error *error) {
    const size_t each = drawing->candidates;
    const size_t step = MIN(count, CANDIDATES_AT_ONCE / each);
    g_autofree fl_candidate *candidates = g_new0(fl_candidate, step * each);
    g_autofree fl_origin *origins = g_new0(fl_origin, step * each);
    g_autofree size_t *kinds = g_new0(size_t, step * each);
    const field all = {each, candidates, origins, kinds};
    for (size_t first = 0; first < count; first += step) {
        const size_t taken = MIN(step, count - first);
        if (!draw_candidates(drawing, jobs + first, taken, &all, error)) {
            return false;
        }
        if (drawing->rehearsal) {
            rehearse_threats(drawing, jobs->golden->answer.top, candidates, taken * each);
        }
        for (size_t i = 0; i < taken; i++) {
            adopt_candidate(drawing, &all, i * each, jobs[first + i].fault);
        }
    }
    return true;
}
