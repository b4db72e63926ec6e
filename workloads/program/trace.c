/* The traced run, and the features that come of it. */
#include "predictor/features/features.h"
#include "workloads/program/state.h"

static bool is_verdict(const void *judge, const char *text) {
    return fl_judge_is_verdict(judge, text);
}

static bool is_ignored(const void *opaque, const char *text) {
    const fl_judge *judge = opaque;
    return judge->ignored && g_regex_match(judge->ignored, text, 0, NULL);
}

bool fl_has_default_faults(const fl_experiment *experiment) {
    return fl_option_is(experiment, "fault-in", "both") &&
           fl_option_is(experiment, "fault-model", "bit") && !fl_option_given(experiment, "bits") &&
           !fl_option_given(experiment, "functions") && !fl_option_given(experiment, "files") &&
           !fl_option_given(experiment, "classes");
}

bool fl_trace_program(fl_program *program, fl_error *error) {
    double seconds = 0;
    g_autoptr(GBytes) survey = fl_run_traced(program, &seconds, error);
    if (!survey) {
        return false;
    }
    const fl_judge *judge = &program->judge;
    const fl_judging judging = {
        /* What a check command reads is not known, so all of the output counts. */
        .compares_output = fl_judge_needs_golden_files(judge) || judge->check_command,
        .has_verdict = fl_judge_has_verification(judge),

        .relative_tolerance = judge->tolerance.relative,
        .absolute_tolerance = judge->tolerance.absolute,
        .is_verdict = is_verdict,
        .is_ignored = is_ignored,
        .judge = judge,
    };
    json_t *facts = fl_measure_features(survey, &judging, error);
    if (!facts) {
        return false;
    }
    json_object_update_new(program->context->facts, facts);
    json_object_set_new(program->context->facts, "trace_seconds", json_real(seconds));
    if (program->is_threaded && program->experiment->command == FL_COMMAND_PREDICT) {
        fl_note(program->context,
                "Only the main thread was traced, so the rates are those of its share of the work. "
                "With one thread, as under OMP_NUM_THREADS=1, that is all of it.");
    }
    return true;
}
