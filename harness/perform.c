#include "harness/perform.h"

#include "base/clock.h"
#include "harness/campaign.h"
#include "harness/shard.h"
#include "harness/timing/side_by_side.h"

#include <math.h>

fl_run *fl_describe_run(const fl_experiment *experiment, const json_t *provenance,
                        const fl_destination *destination) {
    fl_run *run = fl_run_new(experiment, provenance, fl_experiment_shard(experiment));
    if (destination->suite) {
        fl_run_set_suite(run, destination->suite, destination->suite_invocation,
                         destination->suite_entry);
    }
    return run;
}

static bool verify(fl_session *session, fl_run *run, double started, fl_error *error) {
    json_auto_t *answer = fl_session_ask(session, FL_ASK_VERIFY, NULL, error);
    if (!answer) {
        return false;
    }
    fl_run_set_facts(run, json_object_get(answer, "facts"));
    run->passed = json_is_true(json_object_get(answer, "passed"));
    run->setup_seconds = fl_seconds() - started;
    return true;
}

static void add_case(fl_run *run, json_t *row, const json_t *samples) {
    fl_case costs = {0};
    json_unpack(row, "[sFFFF]", &costs.name, &costs.operations, &costs.bytes,
                &costs.protection_operations, &costs.protection_bytes);
    const json_t *plain = json_object_get(samples, "plain");
    g_autofree fl_pair *pairs = g_new(fl_pair, json_array_size(plain));
    for (size_t i = 0; i < json_array_size(plain); i++) {
        const json_t *protected = json_array_get(json_object_get(samples, "protected"), i);
        pairs[i] = (fl_pair){json_number_value(json_array_get(plain, i)),
                             protected ? json_number_value(protected) : NAN};
    }
    fl_run_add_case(run, &costs, pairs, json_array_size(plain));
}

static bool bench(fl_session *session, fl_run *run, double started, fl_error *error) {
    json_auto_t *answer = fl_session_ask(session, FL_ASK_CASES, NULL, error);
    if (!answer) {
        return false;
    }
    fl_run_set_facts(run, json_object_get(answer, "facts"));
    run->setup_seconds = fl_seconds() - started;
    const json_t *cases = json_object_get(answer, "cases");
    const size_t count = json_array_size(cases);
    session->host->progress(session->host, "cases", 0, count);
    for (size_t i = 0; i < count; i++) {
        json_t *request =
            json_pack("{sIsb}", "index", (json_int_t)i, "protected", fl_run_is_protected(run));
        json_auto_t *samples = fl_session_ask(session, FL_ASK_TIME, request, error);
        if (!samples) {
            return false;
        }
        add_case(run, json_array_get(cases, i), samples);
        session->host->progress(session->host, "cases", i + 1, count);
    }
    run->trial_seconds = fl_seconds() - started - run->setup_seconds;
    return !fl_option_given(session->experiment, "against") ||
           fl_time_side_by_side(session, run, error);
}

static bool complete(fl_session *session, fl_store *store, const fl_conclusion *conclusion,
                     fl_run *run, double started, fl_error *error) {
    switch (run->command) {
    case FL_COMMAND_INJECT:
        return fl_run_campaign(session, store, run, started, error);
    case FL_COMMAND_VERIFY:
    case FL_COMMAND_PREDICT:
        return verify(session, run, started, error) &&
               (!conclusion || conclusion->draw(conclusion, run, error)) &&
               fl_store_add(store, run, error);
    default:
        return bench(session, run, started, error) && fl_store_add(store, run, error);
    }
}

bool fl_perform(fl_host *host, const fl_experiment *experiment, const fl_destination *destination,
                const fl_conclusion *conclusion, char id[FL_KEY_SIZE], fl_error *error) {
    const double started = fl_seconds();
    g_autoptr(fl_session) session = fl_session_open(host, experiment, false, error);
    if (!session) {
        return false;
    }
    json_auto_t *provenance = fl_session_provenance(session, destination->command_line);
    if (conclusion) {
        json_object_update(json_object_get(provenance, "inputs"), (json_t *)conclusion->inputs);
    }
    g_autoptr(fl_run) run = fl_describe_run(experiment, provenance, destination);
    const char *earlier = run->suite ? fl_store_finished_entry(destination->store, run) : NULL;
    if (earlier) {
        host->say(host, "Resuming: this entry is done");
    } else if (!complete(session, destination->store, conclusion, run, started, error)) {
        return false;
    }
    g_strlcpy(id, earlier ? earlier : run->id, FL_KEY_SIZE);
    return true;
}
