#include "harness/store/run.h"

#include "base/hash.h"
#include "base/json.h"
#include "harness/store/files.h"

#include <math.h>
#include <string.h>

static void add_file_hash(json_t *hashes, const char *name, const char *path) {
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    char hash[FL_KEY_SIZE];
    if (file) {
        fl_hash_bytes(g_mapped_file_get_contents(file), g_mapped_file_get_length(file), hash);
        json_object_set_new(hashes, name, json_string(hash));
    }
}

json_t *fl_hash_program(const char *path) {
    static const char *const backends[] = {"libfaultline-cuda.so", "libfaultline-hpc-cuda.so"};
    json_auto_t *hashes = json_object();
    add_file_hash(hashes, "program", path);
    g_autofree char *program = fl_follow_links(path);
    g_autofree char *folder = g_path_get_dirname(program);
    for (size_t i = 0; i < G_N_ELEMENTS(backends); i++) {
        g_autofree char *backend = g_build_filename(folder, "../lib/faultline", backends[i], NULL);
        add_file_hash(hashes, backends[i], backend);
    }
    char hash[FL_KEY_SIZE];
    fl_hash_json(hashes, hash);
    return json_string(hash);
}

static json_t *copy_or_null(const json_t *value) {
    return value ? json_deep_copy(value) : json_null();
}

json_t *fl_provenance_new(char *const *command_line, const char *device, const json_t *libraries,
                          const json_t *inputs) {
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format(now, "%Y-%m-%dT%H:%M:%SZ");
    const char *label = g_getenv("FAULTLINE_LABEL");
    return json_pack("{s:s, s:o, s:o, s:o, s:o, s:o, s:o, s:s, s:o*}", "version", FL_VERSION,
                     "command_line", fl_json_texts(command_line), "host",
                     fl_json_text(g_get_host_name()), "device", fl_json_text(device), "libraries",
                     copy_or_null(libraries), "inputs", copy_or_null(inputs), "binary",
                     fl_hash_program("/proc/self/exe"), "time", time, "label",
                     label && *label ? fl_json_text(label) : NULL);
}

/* Escaped, so that names which are not UTF-8 keep their differences. */
static void append_word(json_t *array, const char *word) {
    g_autofree char *escaped = g_strescape(word, NULL);
    json_array_append_new(array, json_string(escaped));
}

static void set_key(fl_run *run, const fl_experiment *experiment) {
    static const char *const keyed[] = {"version", "binary", "libraries", "inputs"};
    json_auto_t *parts =
        json_pack("[s, o, s]", fl_run_command_name(run), fl_experiment_values(experiment, true),
                  fl_run_device_model(run));
    for (size_t i = 0; i < G_N_ELEMENTS(keyed); i++) {
        json_array_append_new(parts, copy_or_null(json_object_get(run->provenance, keyed[i])));
    }
    append_word(parts, run->workload);
    for (char **argument = run->arguments; argument && *argument; argument++) {
        append_word(parts, *argument);
    }
    fl_hash_json(parts, run->key);
}

fl_run *fl_run_new(const fl_experiment *experiment, const json_t *provenance, fl_shard shard) {
    fl_run *run = g_new(fl_run, 1);
    *run = (fl_run){
        .command = experiment->command,
        .workload = g_strdup(experiment->workload),
        .arguments = g_strdupv(experiment->arguments),
        .options = fl_experiment_values(experiment, false),
        .given = json_deep_copy(experiment->given),
        .provenance = json_deep_copy(provenance),
        .shard = shard,
        .facts = json_object(),
    };
    g_autofree char *uuid = g_uuid_string_random();
    g_strlcpy(run->uuid, uuid, sizeof run->uuid);
    set_key(run, experiment);
    return run;
}

void fl_run_free(fl_run *run) {
    if (!run) {
        return;
    }
    for (size_t i = 0; i < run->site_count; i++) {
        g_free(run->sites[i].name);
    }
    for (size_t i = 0; i < run->column_count; i++) {
        g_free((char *)run->columns[i].name);
    }
    for (size_t i = 0; i < run->case_count; i++) {
        g_free((char *)run->cases[i].costs.name);
        g_free(run->cases[i].pairs);
    }
    g_free(run->sites);
    g_free(run->columns);
    g_free(run->cases);
    g_free(run->workload);
    g_strfreev(run->arguments);
    g_free(run->suite);
    json_decref(run->options);
    json_decref(run->given);
    json_decref(run->provenance);
    json_decref(run->facts);
    g_free(run);
}

void fl_run_set_facts(fl_run *run, const json_t *facts) {
    json_t *copy = facts ? json_deep_copy(facts) : json_object();
    json_decref(run->facts);
    run->facts = copy;
}

void fl_run_set_suite(fl_run *run, const char *name, const char *invocation, uint64_t entry) {
    g_free(run->suite);
    run->suite = g_strdup(name);
    g_strlcpy(run->suite_invocation, invocation, sizeof run->suite_invocation);
    run->suite_entry = entry;
}

void fl_run_add_case(fl_run *run, const fl_case *costs, const fl_pair *pairs, size_t pair_count) {
    run->cases = g_renew(fl_run_case, run->cases, run->case_count + 1);
    fl_run_case *added = &run->cases[run->case_count++];
    *added = (fl_run_case){*costs, g_memdup2(pairs, pair_count * sizeof *pairs), pair_count};
    added->costs.name = g_utf8_make_valid(costs->name, -1);
}

void fl_run_set_campaign(fl_run *run, const fl_golden *golden, const fl_sampler *sampler) {
    run->site_count = golden->site_count;
    run->sites = g_new(fl_run_site, golden->site_count);
    for (size_t i = 0; i < golden->site_count; i++) {
        const fl_site *site = &golden->sites[i];
        run->sites[i] = (fl_run_site){g_utf8_make_valid(site->name, -1), site->population,
                                      fl_sampler_share(sampler, i), site->dtype};
    }
    run->column_count = golden->column_count;
    run->columns = g_new(fl_column, golden->column_count);
    for (size_t i = 0; i < golden->column_count; i++) {
        run->columns[i] =
            (fl_column){g_utf8_make_valid(golden->columns[i].name, -1), golden->columns[i].type};
    }
    run->planned_trials = fl_sampler_trials(sampler);
}

const char *fl_run_command_name(const fl_run *run) {
    switch (run->command) {
    case FL_COMMAND_VERIFY:
        return "verify";
    case FL_COMMAND_INJECT:
        return "inject";
    case FL_COMMAND_PREDICT:
        return "predict";
    case FL_COMMAND_TRAIN:
        return "train";
    case FL_COMMAND_QUALIFY:
        return "qualify";
    default:
        return "bench";
    }
}

bool fl_run_has_verdict(const fl_run *run) {
    return run->command & (FL_COMMAND_VERIFY | FL_COMMAND_QUALIFY);
}

const char *fl_run_provenance(const fl_run *run, const char *name) {
    return json_string_value(json_object_get(run->provenance, name));
}

const char *fl_run_device(const fl_run *run) {
    const char *device = fl_run_provenance(run, "device");
    return device ? device : "an unknown device";
}

const char *fl_run_device_model(const fl_run *run) {
    return fl_run_provenance(run, "device_name") ?: fl_run_device(run);
}

const char *fl_run_option(const fl_run *run, const char *name) {
    return json_string_value(json_object_get(run->options, name));
}

const char *fl_run_label(const fl_run *run, const char *column, int64_t value) {
    const json_t *labels = json_object_get(json_object_get(run->facts, "labels"), column);
    return json_string_value(json_array_get(labels, (size_t)value));
}

bool fl_run_is_protected(const fl_run *run) {
    const char *protection = fl_run_option(run, "protect");
    return (protection && strcmp(protection, "none") != 0) ||
           json_is_true(json_object_get(run->facts, "protected"));
}

uint64_t fl_run_shard_trials(const fl_run *run) {
    return run->planned_trials / run->shard.count +
           (run->shard.index < run->planned_trials % run->shard.count);
}

bool fl_run_is_exhaustive(const fl_run *run) {
    return json_is_true(json_object_get(run->options, "exhaustive"));
}

size_t fl_run_selected_sites(const fl_run *run) {
    size_t count = 0;
    for (size_t i = 0; i < run->site_count; i++) {
        count += run->sites[i].share > 0;
    }
    return count;
}

double fl_run_largest_weight(const fl_run *run) {
    return fmax(json_number_value(json_object_get(run->facts, "largest_weight")), 1);
}

bool fl_run_is_by_importance(const fl_run *run) {
    return fl_run_largest_weight(run) > 1;
}

bool fl_run_is_lopsided(const fl_run *run) {
    return !run->finished && !fl_run_is_exhaustive(run) &&
           (fl_run_is_by_importance(run) || json_object_get(run->facts, "golden_images"));
}
