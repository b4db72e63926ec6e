#include "harness/stopping.h"

#include <math.h>

/* Every look is a chance to stop on an interval that is narrow by luck, and costs a model a pass
 * over its images. So looks are few: each aims a little past the goal, within these limits. */
#define FIRST_LOOK 1000
#define LEAST_GROWTH 1.2
#define MOST_GROWTH 4.0
#define OVERSHOOT 1.05

static double option_of(const fl_run *run, const char *name) {
    return json_number_value(json_object_get(run->options, name));
}

bool fl_may_stop_early(const fl_run *run) {
    return run->shard.count == 1 &&
           (option_of(run, "half-width") > 0 || option_of(run, "relative-half-width") > 0);
}

static uint64_t whole_rounds(const fl_run *run, double trials) {
    const double round = (double)fl_run_selected_sites(run);
    return (uint64_t)fmin(ceil(trials / round) * round, (double)run->planned_trials);
}

uint64_t fl_first_look(const fl_run *run) {
    return whole_rounds(run, FIRST_LOOK);
}

static fl_estimate rate_of(const fl_summary *summary, fl_outcome outcome) {
    return fl_summary_outcome(summary, FL_ALL_SITES, FL_PLAIN, outcome).estimate;
}

double fl_imprecision(const fl_run *run, const fl_summary *summary) {
    const fl_estimate sdc = rate_of(summary, FL_SDC);
    const double relative = option_of(run, "relative-half-width");
    if (relative > 0) {
        return sdc.value > 0 ? fl_half_width(sdc) / (relative * sdc.value) : INFINITY;
    }
    double widest = fmax(fl_half_width(sdc), fl_half_width(rate_of(summary, FL_SUCCESS)));
    /* Only models are sampled by importance, and their trials are never interrupted. */
    if (!fl_run_is_by_importance(run)) {
        widest = fmax(widest, fl_half_width(rate_of(summary, FL_INTERRUPTION)));
    }
    return widest / option_of(run, "half-width");
}

uint64_t fl_next_look(const fl_run *run, uint64_t trials, double imprecision) {
    if (imprecision <= 1) {
        return trials;
    }
    const double growth = OVERSHOOT * imprecision * imprecision;
    return whole_rounds(run, (double)trials * fmax(LEAST_GROWTH, fmin(growth, MOST_GROWTH)));
}
