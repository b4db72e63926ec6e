#include "harness/shard.h"

#include "base/number.h"

static bool parse_shard(const char *text, fl_shard *shard) {
    g_auto(GStrv) parts = g_strsplit(text, "/", -1);
    return g_strv_length(parts) == 2 && fl_parse_count(parts[0], &shard->index) &&
           fl_parse_count(parts[1], &shard->count) && shard->index < shard->count &&
           shard->count <= FL_MAX_TRIALS;
}

bool fl_check_shard(const char *text, fl_error *error) {
    fl_shard unused;
    return parse_shard(text, &unused) ||
           fl_fail(error, FL_BAD_INPUT, "expected I/N, with I from 0 to N - 1");
}

fl_shard fl_experiment_shard(const fl_experiment *experiment) {
    fl_shard shard = {0, 1};
    if (fl_option_given(experiment, "shard")) {
        parse_shard(fl_option_text(experiment, "shard"), &shard);
    }
    return shard;
}
