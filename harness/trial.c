#include "harness/trial.h"

static const struct {
    const char *name;
    fl_outcome outcome;
} causes[FL_CAUSE_COUNT] = {
    [FL_CAUSE_IDENTICAL] = {"identical", FL_SUCCESS},
    [FL_CAUSE_TOLERATED] = {"tolerated", FL_SUCCESS},
    [FL_CAUSE_WRONG_RESULT] = {"wrong_result", FL_SDC},
    [FL_CAUSE_NOT_FINITE] = {"not_finite", FL_SDC},
    [FL_CAUSE_CRASH] = {"crash", FL_INTERRUPTION},
    [FL_CAUSE_HANG] = {"hang", FL_INTERRUPTION},
    [FL_CAUSE_EXIT_STATUS] = {"exit_status", FL_INTERRUPTION},
    [FL_CAUSE_STOPPED] = {"stopped", FL_INTERRUPTION},
};

fl_outcome fl_outcome_of(fl_cause cause) {
    return causes[cause].outcome;
}

const char *fl_outcome_name(fl_outcome outcome) {
    static const char *const names[FL_OUTCOME_COUNT] = {"success", "sdc", "interruption"};
    return names[outcome];
}

const char *fl_cause_name(fl_cause cause) {
    return causes[cause].name;
}
