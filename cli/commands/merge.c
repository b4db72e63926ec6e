#include "harness/store/merge.h"
#include "base/json.h"
#include "cli/output.h"

#include <inttypes.h>
#include <limits.h>

static const fl_option options[] = {
    {.name = "output",
     .letter = 'o',
     .kind = FL_OPTION_TEXT,
     .argument = "FILE",
     .fallback = "results.h5",
     .commands = FL_COMMAND_MERGE,
     .help = "The results file that the runs are added to"},
    {.name = "skip-incomplete",
     .kind = FL_OPTION_FLAG,
     .commands = FL_COMMAND_MERGE,
     .help = "Leave out campaigns that lack a shard, and merge the rest"},
    {0},
};

static void show(const fl_invocation *invocation, const fl_merge_summary *summary,
                 const char *path) {
    json_t *notes = json_array();
    for (guint i = 0; i < summary->notes->len; i++) {
        fl_console_say(invocation->console, "%s", (const char *)summary->notes->pdata[i]);
        json_array_append_new(notes, fl_json_text(summary->notes->pdata[i]));
    }
    json_auto_t *object = json_pack(
        "{s:o, s:I, s:I, s:I, s:I, s:o}", "results_file", fl_json_text(path), "added",
        (json_int_t)summary->added, "joined", (json_int_t)summary->joined, "present",
        (json_int_t)summary->present, "trials", (json_int_t)summary->trials, "notes", notes);
    if (fl_option_flag(invocation->options, "json")) {
        fl_print_json(object);
        return;
    }
    fl_print_line("Added to %s: %zu run%s (%zu made of shards), with %" PRIu64 " trials", path,
                  summary->added, summary->added == 1 ? "" : "s", summary->joined, summary->trials);
    if (summary->present) {
        fl_print_line("Already there: %zu", summary->present);
    }
}

static fl_status merge(const fl_invocation *invocation) {
    fl_error error;
    const char *path = fl_option_text(invocation->options, "output");
    const bool skip_incomplete = fl_option_flag(invocation->options, "skip-incomplete");
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    fl_merge_summary summary = {.notes = notes};
    g_autoptr(fl_store) store = fl_store_open(path, &error);
    if (!store || !fl_merge(store, invocation->operands, skip_incomplete, &summary, &error)) {
        return fl_console_fail(invocation->console, &error);
    }
    show(invocation, &summary, path);
    return FL_OK;
}

const fl_cli_command fl_merge_command = {
    .name = "merge",
    .command = FL_COMMAND_MERGE,
    .operands = "RESULTS...",
    .fewest_operands = 1,
    .most_operands = UINT_MAX,
    .summary = "Join shards into whole campaigns, and gather runs in one file",
    .options = options,
    .run = merge,
};
