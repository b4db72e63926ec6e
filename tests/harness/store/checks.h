/* What the store's tests ask of a results file. */
#pragma once

#include "tests/harness/store/fixture.h"

/* The run holds exactly the first `count` trials of its shard, as make_trial gives them. */
void expect_trials(const char *id, uint64_t count);

/* The runs' ids and trial counts, as in "1:10 unfinished:4". */
void expect_runs(const char *expected);

void expect_folder(const char *expected);

/* Opening the store fails with this status and these words. */
void expect_refusal(const char *path, fl_status status, const char *words);

/* The new path of the only journal. */
char *only_journal(void);
