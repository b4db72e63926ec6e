/* Drives a workload through its contract, in the test's own process. The device is the one that
 * FAULTLINE_TEST_DEVICE names, or the CPU. */
#pragma once

#include "harness/workload.h"

typedef struct {
    fl_context context;
    fl_experiment *experiment;
    const fl_workload *type;
    void *workload; /* NULL if opening failed */
    fl_error error;
    fl_golden golden;
    fl_trial *trials; /* in trial order */
    size_t count;
} test_session;

/* `options` is "name=value" words with spaces between them; an '@' in it or in `name` stands for
 * the folder of fixtures. */
test_session *test_open(const fl_workload *type, fl_command command, const char *name,
                        const char *options);
void test_close(test_session *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(test_session, test_close)

/* False, with the session's error filled, if any step fails. */
bool test_run_campaign(test_session *session);

/* These end the test if any step fails. */
test_session *test_campaign(const fl_workload *type, const char *name, const char *options);
test_session *test_verification(const fl_workload *type, const char *name, const char *options,
                                bool *passed);

fl_cell test_cell(const test_session *session, const fl_trial *trial, const char *column);
size_t test_count_outcome(const test_session *session, fl_variant variant, fl_outcome outcome);

/* Runs the campaign with and without --naive, and expects the same records. Returns the fast one.
 */
test_session *test_fast_equals_naive(const fl_workload *type, const char *name,
                                     const char *options);

/* The stand-in is slow, so it gets fewer images, and fewer trials than `count`. */
bool test_on_stand_in(void);
size_t test_trials(size_t count);
