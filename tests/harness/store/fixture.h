/* Made-up runs in a scratch folder, for the tests of the store, the summary and the reports. */
#pragma once

#include "harness/store/results.h"
#include "harness/store/store.h"

#include <criterion/criterion.h>

/* The results file's name. Tests run inside a scratch folder of their own. */
#define RESULTS "results.h5"

/* A suite's .init and .fini. */
void enter_scratch_folder(void);
void remove_scratch_folder(void);

/* The names in the folder, sorted, with spaces between them; new. */
char *folder_listing(void);

/* `options` reads "trials=10 seed=2". A campaign gets the sites given, and the columns `image`
 * (integer), `loss` (real) and `pattern` (bits). */
fl_run *make_run(fl_command command, const char *options, fl_shard shard, const fl_site *sites,
                 size_t site_count);

/* A whole campaign over the sites "first" and "second", of shares 0.25 and 0.75. */
fl_run *make_campaign(const char *options);

/* A trial of such a campaign, in which every field follows from the number: its site is the number
 * modulo 2, it is an SDC if that is a multiple of 5, and detected if a multiple of 10. */
fl_trial make_trial(uint64_t number);

fl_store *open_store(void);
fl_results *open_results(void);

/* Records the trials of make_trial that the journal lacks, below `end`, with `step` between. */
bool append_trials(fl_journal *journal, uint64_t first, uint64_t end, uint64_t step,
                   fl_error *error);

/* Stores a campaign's trials below `end`, and finishes it if that is all of them. */
void store_trials(fl_run *run, uint64_t end);

/* Stores a run that has no trials. */
void store_run(fl_run *run);
