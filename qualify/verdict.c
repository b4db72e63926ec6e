#include "qualify/verdict.h"

#include "qualify/host_memory.h"

#include <string.h>

/* Of the device's own time, in checked work. */
static const double least_seconds = 5;

static double missed_faults(const json_t *test) {
    return fl_number_in(test, "single_bit_planted") - fl_number_in(test, "single_bit_caught") +
           fl_number_in(test, "multi_bit_planted") - fl_number_in(test, "multi_bit_caught");
}

static const char *judge_test(json_t *device, const json_t *test) {
    const char *name = fl_text_in(test, "name");
    if (fl_number_in(test, "wrong_words") > 0) {
        return "fail";
    }
    if (missed_faults(test) > 0) {
        fl_add_reason(device, FL_INCONCLUSIVE, "detector",
                      "The check of %s missed %.0f of the faults that were planted in it.", name,
                      missed_faults(test));
        return "inconclusive";
    }
    if (json_object_get(test, "trouble")) {
        fl_add_reason(device, FL_INCONCLUSIVE, "incomplete", "%s could not finish: %s.", name,
                      fl_text_in(test, "trouble"));
        return "inconclusive";
    }
    return fl_number_in(test, "multi_bit_planted") > 0 ? "pass" : "not run";
}

/* A worker that dies while it replays has reported its error, but not its slice. */
static void judge_errors(json_t *device) {
    const json_t *shown = NULL;
    FL_EACH(error, device, "errors") {
        json_t *test = fl_record_test(device, fl_text_in(error, "test"));
        json_object_set_new(test, "result", json_string("fail"));
        if (fl_text_is(test, "family", "memory") && fl_text_is(error, "persistence", "permanent") &&
            fl_text_is(error, "kind", "one bit")) {
            json_object_set_new(error, "kind", json_string("stuck"));
        }
        /* An error that names an SM or a memory cell says more than those that follow from it. */
        const bool names_cause = json_object_get(error, "sm") || fl_text_is(error, "kind", "stuck");
        if (!shown || (names_cause && !fl_text_is(shown, "test", fl_text_in(error, "test")))) {
            g_autofree char *sentence = fl_error_sentence(error);
            fl_add_reason(device, FL_FAIL, "wrong-result", "Wrong result in %s To repeat it: %s",
                          sentence, fl_text_in(error, "command"));
            shown = error;
        }
    }
}

static size_t count_tests(const json_t *device, const char *result) {
    size_t count = 0;
    FL_EACH(test, device, "tests") {
        count += fl_text_is(test, "result", result);
    }
    return count;
}

static void judge_tests(json_t *device) {
    judge_errors(device);
    FL_EACH(test, device, "tests") {
        if (!json_object_get(test, "result")) {
            json_object_set_new(test, "result", json_string(judge_test(device, test)));
        }
        if (json_object_get(test, "unit") && fl_number_in(test, "timed_seconds") > 0) {
            json_object_set_new(
                test, "rate",
                json_real(fl_number_in(test, "timed_work") / fl_number_in(test, "timed_seconds")));
        }
    }
    if (count_tests(device, "fail") > 1) {
        fl_add_reason(device, FL_FAIL, "wrong-result", "%zu tests failed in all.",
                      count_tests(device, "fail"));
    }
}

static double checked_seconds(const json_t *device) {
    double seconds = 0;
    FL_EACH(test, device, "tests") {
        seconds += fl_number_in(test, "seconds");
    }
    return seconds;
}

static void judge_amount(json_t *device, const fl_qualify_request *request) {
    const size_t left_out = count_tests(device, "left out");
    const size_t not_run = count_tests(device, "not run");
    if (left_out > 0) {
        fl_add_reason(device, FL_INCONCLUSIVE, "incomplete", "--tests left out %zu of its tests.",
                      left_out);
    }
    if (not_run > 0) {
        fl_add_reason(device, FL_INCONCLUSIVE, "incomplete", "%zu of its tests did not run.",
                      not_run);
    }
    bool reduced = false;
    FL_EACH(test, device, "tests") {
        reduced = reduced || json_is_true(json_object_get(test, "reduced"));
    }
    if (reduced) {
        fl_add_sentence(device, "not_tested", "Full sizes: some tests were shrunk to fit memory.");
    }
    /* What the user capped is the user's choice; what other work has taken is not. */
    const bool capped = json_is_true(json_object_get(device, "memory_capped"));
    const bool crowded =
        fl_text_is(device, "kind", "gpu") &&
        fl_number_in(device, "tested_bytes") < fl_number_in(device, "memory_bytes") / 2;
    if (!capped && (reduced || crowded)) {
        fl_add_reason(device, FL_INCONCLUSIVE, "memory",
                      "Too little of its memory was free; stop other work, or accept less with "
                      "--memory.");
    }
    const double seconds = checked_seconds(device);
    if (seconds >= least_seconds && seconds < request->seconds / 4) {
        fl_add_sentence(device, "notes", "It did only %.0f s of checked work in a run of %g s.",
                        seconds, request->seconds);
    }
    if (seconds < least_seconds && json_array_size(json_object_get(device, "reasons")) == 0) {
        fl_add_reason(device, FL_INCONCLUSIVE, "too-little-work",
                      "It did %.1f s of checked work in a run of %g s, and a pass needs %g s; "
                      "give a longer --duration.",
                      seconds, request->seconds, least_seconds);
    }
}

/* Adds "OPENING a, b." for the distinct values of `member` among the tests with these results. */
static void list_absent(json_t *device, const char *opening, const char *member,
                        const char *const *results) {
    g_autoptr(GString) values = g_string_new(NULL);
    FL_EACH(test, device, "tests") {
        const char *value = fl_text_in(test, member);
        if (g_strv_contains(results, fl_text_in(test, "result")) && !strstr(values->str, value)) {
            g_string_append_printf(values, "%s%s", values->len ? ", " : "", value);
        }
    }
    if (values->len > 0) {
        fl_add_sentence(device, "not_tested", "%s %s.", opening, values->str);
    }
}

static void list_untested(json_t *device, double host_bytes) {
    list_absent(device, "Types that it lacks:", "dtype", (const char *[]){"unsupported", NULL});
    list_absent(device, "Some or all tests of these families:", "family",
                (const char *[]){"left out", "not run", "inconclusive", NULL});
    const bool is_gpu = fl_text_is(device, "kind", "gpu");
    const double tested = is_gpu ? fl_number_in(device, "tested_bytes") : host_bytes;
    char sizes[2][32];
    fl_spell_bytes(sizes[0], sizeof sizes[0], (size_t)tested);
    fl_spell_bytes(sizes[1], sizeof sizes[1], (size_t)fl_number_in(device, "memory_bytes"));
    fl_add_sentence(device, "not_tested", "Memory beyond %s of the %s.", sizes[0], sizes[1]);
    fl_add_sentence(device, "not_tested",
                    is_gpu ? "NVLink and transfers between GPUs; video, ray-tracing and graphics "
                             "units; sparse products, and types narrower than eight bits."
                           : "Temperature, power, clocks and ECC counts; traffic between cores; "
                             "instructions that these tests do not use, such as those for "
                             "cryptography.");
}

/* Sorts the record's reasons, and sets its verdict to the gravest of them and of `least`. */
static fl_verdict conclude(json_t *record, fl_verdict least) {
    json_object_set_new(record, "reasons", fl_gravest_first(json_object_get(record, "reasons")));
    FL_EACH(reason, record, "reasons") {
        least = MAX(least, fl_verdict_in(reason));
    }
    json_object_set_new(record, "verdict", json_string(fl_verdict_name(least)));
    return least;
}

void fl_judge_node(json_t *node, const fl_qualify_request *request) {
    double host_bytes = 0;
    FL_EACH(device, node, "devices") {
        judge_tests(device);
        host_bytes += fl_text_is(device, "kind", "core") ? fl_number_in(device, "tested_bytes") : 0;
    }
    const json_t *devices = json_object_get(node, "devices");
    g_autoptr(fl_yardstick) reference =
        request->reference ? fl_yardstick_new(request->reference, NULL, true) : NULL;
    fl_verdict gravest = json_array_size(devices) > 0 ? FL_PASS : FL_INCONCLUSIVE;
    FL_EACH(device, node, "devices") {
        const bool started = json_array_size(json_object_get(device, "tests")) > 0;
        if (started) {
            judge_amount(device, request);
            fl_judge_health(device);
            fl_judge_speed(device, devices, reference, request->least_speed);
            list_untested(device, host_bytes);
        }
        const fl_verdict least = count_tests(device, "fail") > 0 ? FL_FAIL
                                 : started                       ? FL_PASS
                                                                 : FL_INCONCLUSIVE;
        const fl_verdict verdict = conclude(device, least);
        gravest = MAX(gravest, verdict);
    }
    conclude(node, gravest);
}
