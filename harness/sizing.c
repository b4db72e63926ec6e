#include "harness/sizing.h"

#include "base/statistics.h"
#include "harness/fault_model.h"
#include "harness/shard.h"

#include <math.h>

/* Whole rounds, until the effective sample size (see fl_weighted_proportion) is large enough.
 * Clopper-Pearson is wider than the normal formula by 1 / 2n, which 1 / W more trials make up. */
static double count_for_half_width(fl_fault_space space, double half_width, double confidence) {
    if (half_width < 1e-6) {
        return INFINITY;
    }
    const double effective = (double)fl_sample_size(half_width, confidence) + 1 / half_width;
    return ceil(effective * space.largest_share) * (double)space.sites;
}

static bool check_size_options(const fl_experiment *experiment, fl_error *error) {
    const bool absolute = fl_option_given(experiment, "half-width");
    const bool relative = fl_option_given(experiment, "relative-half-width");
    const bool exhaustive = fl_option_flag(experiment, "exhaustive");
    if (fl_option_given(experiment, "trials") + absolute + relative + exhaustive > 1) {
        return fl_fail(error, FL_BAD_INPUT,
                       "give only one of -n, --half-width, --relative-half-width and --exhaustive");
    }
    if (fl_option_given(experiment, "max-trials") && !absolute && !relative) {
        return fl_fail(error, FL_BAD_INPUT,
                       "--max-trials needs --half-width or --relative-half-width");
    }
    if (exhaustive && !fl_can_list_faults(experiment)) {
        return fl_fail(error, FL_BAD_INPUT, "--exhaustive needs --fault-model bit or value:X");
    }
    if (fl_experiment_shard(experiment).count > 1 &&
        (relative || (absolute && fl_option_is(experiment, "sampling", "importance")))) {
        return fl_fail(error, FL_BAD_INPUT,
                       "a shard cannot tell when the whole campaign is precise enough; give -n%s",
                       relative ? "" : ", or --sampling uniform");
    }
    return true;
}

/* --half-width plans for the worst rate. Unequal weights can need more trials than that. */
static double count_trials(fl_fault_space space, const fl_experiment *experiment) {
    const double round = (double)space.sites;
    const double most = fmax(floor((double)fl_option_count(experiment, "max-trials") / round), 1);
    if (fl_option_flag(experiment, "exhaustive")) {
        return space.faults;
    }
    if (fl_option_given(experiment, "relative-half-width") ||
        fl_option_given(experiment, "max-trials")) {
        return most * round;
    }
    if (!fl_option_given(experiment, "half-width")) {
        return (double)fl_option_count(experiment, "trials");
    }
    const double worst = count_for_half_width(space, fl_option_real(experiment, "half-width"),
                                              fl_option_real(experiment, "confidence"));
    return fl_option_is(experiment, "sampling", "importance") ? fmax(worst, most * round) : worst;
}

bool fl_size_campaign(const fl_experiment *experiment, fl_fault_space space, uint64_t *planned,
                      fl_error *error) {
    if (!check_size_options(experiment, error)) {
        return false;
    }
    const double trials = count_trials(space, experiment);
    if (trials > FL_MAX_TRIALS) {
        return fl_fail(error, FL_BAD_INPUT, "that takes %.3g trials, and the limit is %.3g", trials,
                       (double)FL_MAX_TRIALS);
    }
    *planned = (uint64_t)trials;
    return true;
}
