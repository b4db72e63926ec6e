#include "harness/campaign.h"

#include "base/clock.h"
#include "harness/pool/pool.h"

#include <inttypes.h>

typedef struct {
    fl_work work; /* first, so that a callback can find the rest */
    fl_host *host;
    fl_journal *journal;
    GArray *unsaved; /* of fl_trial: what one read from each worker brought */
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

static void resume(campaign_state *campaign) {
    fl_work *work = &campaign->work;
    for (uint64_t place = 0; place < work->count; place++) {
        const uint64_t trial = work->first + place * work->stride;
        if (fl_journal_has(campaign->journal, trial)) {
            fl_work_mark(work, trial);
        }
    }
    g_autofree char *line = g_strdup_printf("Resuming: %" PRIu64 " of %" PRIu64 " trials are done",
                                            work->done_count, work->count);
    campaign->host->say(campaign->host, line);
}

static bool run_trials(fl_session *session, fl_journal *journal, const fl_run *run,
                       fl_error *error) {
    g_autoptr(GArray) unsaved = g_array_new(false, false, sizeof(fl_trial));
    campaign_state campaign = {
        fl_work_new(run->shard.index, run->shard.count, fl_run_shard_trials(run)),
        session->host,
        journal,
        unsaved,
    };
    campaign.work.keep = keep;
    campaign.work.tick = tick;
    if (run->trial_count > 0 && error->status != FL_BAD_INPUT) {
        resume(&campaign);
    }
    const bool finished =
        tick(&campaign.work, error) && fl_pool_run(session, &campaign.work, error);
    if (unsaved->len > 0) {
        fl_error second_error;
        save(&campaign, &second_error);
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
    run->setup_seconds = fl_seconds() - started;
    g_autoptr(fl_journal) journal = fl_journal_open(store, run, error);
    if (!journal) {
        return false;
    }
    if (run_trials(session, journal, run, error) && fl_journal_finish(journal, error)) {
        return true;
    }
    if (run->trial_count > 0) {
        fl_error_set(error, error->status,
                     "%s. %" PRIu64 " of %" PRIu64 " trials are saved; the same command resumes",
                     error->message, run->trial_count, fl_run_shard_trials(run));
    }
    return false;
}
