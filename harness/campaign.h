/* A campaign: the golden run, then every trial that the journal lacks, then the results file. */
#pragma once

#include "harness/pool/session.h"
#include "harness/store/store.h"

/* Completes `run` and stores it. `started`, from fl_seconds, is when its set-up began. After a
 * failure, the message says how much a second try will find done. */
bool fl_run_campaign(fl_session *session, fl_store *store, fl_run *run, double started,
                     fl_error *error);
