#include "harness/campaign.h"

#include "base/clock.h"
#include "harness/pool/pool.h"
#include "harness/stopping.h"

#include <inttypes.h>

typedef struct {
    fl_work work; /* first, so that a callback can find the rest */
    fl_host *host;
    const fl_run *run;
    fl_journal *journal;
    GArray *unsaved; /* of fl_trial: what one read from each worker brought */
    bool resumed;

    /* For a campaign that may stop early. */
    fl_summary *summary;
    uint64_t summarised; /* trials */
    double imprecision;
} campaign_state;

static bool keep(fl_work *work, const fl_trial *trial, G_GNUC_UNUSED fl_error *error) {
    g_array_append_vals(((campaign_state *)work)->unsaved, trial, 1);
    return true;
}

/* With no trials too, so that the journal syncs the last ones while a slow trial runs. */
static bool save(campaign_state *campaign, fl_error *error) {
    GArray *unsaved = campaign->unsaved;
    const bool saved =
        fl_journal_append(campaign->journal, (void *)unsaved->data, unsaved->len, error);
    g_array_set_size(unsaved, 0);
    return saved;
}

static bool tick(fl_work *work, fl_error *error) {
    campaign_state *campaign = (campaign_state *)work;
    campaign->host->progress(campaign->host, "trials", work->done_count, work->count);
    return save(campaign, error);
}

static char *count_done(const fl_run *run) {
    return g_strdup_printf("%" PRIu64 " of %s%" PRIu64, run->trial_count,
                           fl_may_stop_early(run) ? "at most " : "", fl_run_shard_trials(run));
}

/* Marks the places from `first` on that the journal already holds. */
static void resume(campaign_state *campaign, uint64_t first) {
    fl_work *work = &campaign->work;
    for (uint64_t place = first; campaign->resumed && place < work->count; place++) {
        const uint64_t trial = work->first + place * work->stride;
        if (fl_journal_has(campaign->journal, trial)) {
            fl_work_mark(work, trial);
        }
    }
}

static void record_precision(fl_run *run, bool reached) {
    json_object_set_new(run->facts, "precision_reached", json_boolean(reached));
    if (!reached) {
        fl_note(&(fl_context){.facts = run->facts},
                "The precision asked for was NOT reached in %" PRIu64 " trials; see --max-trials.",
                run->trial_count);
    }
}

/* The journal gives the trials in their own order, so that sums round alike in every run. */
static bool review(fl_work *work, fl_error *error) {
    campaign_state *campaign = (campaign_state *)work;
    const uint64_t trials = work->count;
    if (!fl_journal_trials(campaign->journal, campaign->summarised, trials, fl_summary_visit,
                           campaign->summary, error)) {
        return false;
    }
    campaign->summarised = trials;
    campaign->imprecision = fl_imprecision(campaign->run, campaign->summary);
    fl_work_grow(work, fl_next_look(campaign->run, trials, campaign->imprecision));
    resume(campaign, trials);
    return true;
}

static bool run_trials(fl_session *session, fl_journal *journal, fl_run *run, fl_error *error) {
    const bool may_stop = fl_may_stop_early(run);
    g_autoptr(GArray) unsaved = g_array_new(false, false, sizeof(fl_trial));
    g_autoptr(fl_summary) summary =
        may_stop ? fl_summary_new(run, fl_option_real(session->experiment, "confidence")) : NULL;
    campaign_state campaign = {
        .work = fl_work_new(run->shard.index, run->shard.count,
                            may_stop ? fl_first_look(run) : fl_run_shard_trials(run)),
        .host = session->host,
        .run = run,
        .journal = journal,
        .unsaved = unsaved,
        .resumed = run->trial_count > 0,
        .summary = summary,
    };
    campaign.work.keep = keep;
    campaign.work.tick = tick;
    campaign.work.review = may_stop ? review : NULL;
    if (campaign.resumed) {
        g_autofree char *done = count_done(run);
        g_autofree char *line = g_strdup_printf("Resuming: %s trials are done", done);
        session->host->say(session->host, line);
    }
    resume(&campaign, 0);
    const bool finished =
        tick(&campaign.work, error) && fl_pool_run(session, &campaign.work, error);
    if (unsaved->len > 0) {
        fl_error second_error;
        save(&campaign, &second_error);
    }
    if (finished && may_stop) {
        run->planned_trials = campaign.work.count;
        record_precision(run, campaign.imprecision <= 1);
    }
    fl_work_clear(&campaign.work);
    return finished;
}

bool fl_run_campaign(fl_session *session, fl_store *store, fl_run *run, double started,
                     fl_error *error) {
    if (!fl_session_run_golden(session, error)) {
        return false;
    }
    fl_run_set_facts(run, json_object_get(session->prepared, "facts"));
    fl_run_set_campaign(run, &session->golden, session->sampler);
    /* Importance is a default that some faults do not allow. */
    json_object_set_new(run->options, "sampling",
                        json_string(fl_run_is_by_importance(run) ? "importance" : "uniform"));
    run->setup_seconds = fl_seconds() - started;
    g_autoptr(fl_journal) journal = fl_journal_open(store, run, error);
    if (!journal) {
        return false;
    }
    if (run_trials(session, journal, run, error) && fl_journal_finish(journal, error)) {
        return true;
    }
    if (run->trial_count > 0) {
        g_autofree char *done = count_done(run);
        fl_error_set(error, error->status, "%s. %s trials are saved; the same command resumes",
                     error->message, done);
    }
    return false;
}
