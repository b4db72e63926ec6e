#include "predictor/train.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/json.h"
#include "harness/store/run.h"
#include "predictor/file.h"
#include "predictor/sources.h"
#include "predictor/tables/tables.h"

#include <dlfcn.h>
#include <poll.h>
#include <string.h>

/* As a held-out set, this word stands for the runs of the suite so far. */
#define THIS_SUITE "suite"

typedef struct {
    fl_host *host;
    const fl_experiment *experiment;
    const fl_destination *destination;
    const char *path;
    GPtrArray *data;     /* NULL under --score */
    GPtrArray *held_out; /* of datasets, one for each --test */
    fl_study *study;
    fl_predictor *given;
    json_t *inputs;
} training;

static void training_clear(training *self) {
    fl_study_free(self->study);
    fl_predictor_free(self->given);
    g_clear_pointer(&self->data, g_ptr_array_unref);
    g_ptr_array_unref(self->held_out);
    json_decref(self->inputs);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(training, training_clear)

/* A suite's paths are relative to its file. */
static char *path_of(const fl_experiment *experiment, const char *name) {
    g_autofree char *here = g_get_current_dir();
    return strcmp(here, experiment->directory) == 0
               ? g_strdup(name)
               : g_canonicalize_filename(name, experiment->directory);
}

static bool read_source(GPtrArray *dataset, const char *name, bool test, fl_host *host,
                        const fl_experiment *experiment, fl_error *error) {
    g_autofree char *path = path_of(experiment, name);
    return strcmp(name, FL_BUILT_IN) == 0 ? fl_dataset_read_built_in(dataset, test, error)
                                          : fl_dataset_read(dataset, path, host, error);
}

static void fill_if_empty(const GPtrArray *dataset, fl_record_text which, const char *text) {
    for (guint i = 0; text && i < dataset->len; i++) {
        fl_record *record = dataset->pdata[i];
        if (!*record->texts[which]) {
            fl_record_set(record, which, text);
        }
    }
}

GPtrArray *fl_training_data(fl_host *host, const fl_experiment *experiment, fl_error *error) {
    if (!experiment->arguments) {
        fl_error_set(error, FL_BAD_INPUT,
                     "name the training data: results files, CSV files, or " FL_BUILT_IN);
        return NULL;
    }
    g_autoptr(GPtrArray) dataset = fl_dataset_new();
    for (char **name = experiment->arguments; *name; name++) {
        if (!read_source(dataset, *name, false, host, experiment, error)) {
            return NULL;
        }
    }
    fill_if_empty(dataset, FL_SUITE, fl_option_text(experiment, "suite"));
    fill_if_empty(dataset, FL_SUITE_VERSION, fl_option_text(experiment, "suite-version"));
    fl_dataset_finish(dataset, host);
    if (dataset->len == 0) {
        fl_error_set(error, FL_BAD_INPUT,
                     "no program here has both features and a campaign of %d or more faults in its "
                     "instructions, as `faultline inject -- PROGRAM` stores",
                     FL_FEWEST_TRIALS);
        return NULL;
    }
    return g_steal_pointer(&dataset);
}

static const char *held_out_name(const training *self, guint index) {
    return json_string_value(json_array_get(fl_option_list(self->experiment, "test"), index));
}

/* Before the training, so that a bad file is refused at once. */
static bool read_held_out(training *self, fl_error *error) {
    for (guint i = 0; held_out_name(self, i); i++) {
        const char *name = held_out_name(self, i);
        GPtrArray *dataset = fl_dataset_new();
        g_ptr_array_add(self->held_out, dataset);
        const bool of_suite = self->destination->suite && strcmp(name, THIS_SUITE) == 0;
        if (!(of_suite
                  ? fl_dataset_read_results(dataset, self->path,
                                            self->destination->suite_invocation, self->host, error)
                  : read_source(dataset, name, true, self->host, self->experiment, error))) {
            return false;
        }
        fl_dataset_finish(dataset, self->host);
        if (dataset->len == 0 && !self->destination->suite) {
            return fl_fail(error, FL_BAD_INPUT, "%s has no program to score", name);
        }
        g_autofree char *hash = fl_dataset_hash(dataset);
        g_autofree char *key = g_strconcat("test ", name, NULL);
        json_object_set_new(self->inputs, key, json_string(hash));
    }
    return true;
}

static bool load_given(training *self, fl_error *error) {
    if (self->experiment->arguments || self->held_out->len == 0) {
        return fl_fail(error, FL_BAD_INPUT, "--score needs --test, and takes no training data");
    }
    const char *name = fl_option_text(self->experiment, "score");
    g_autofree char *path = strcmp(name, FL_BUILT_IN) ? path_of(self->experiment, name) : NULL;
    g_autofree char *hash = NULL;
    self->given = fl_predictor_load(path, &hash, error);
    json_object_set_new(self->inputs, "predictor", fl_json_text(hash));
    return self->given != NULL;
}

static bool report_progress(void *context, size_t done, size_t total) {
    fl_host *host = context;
    host->progress(host, "training", done, total);
    return poll(&(struct pollfd){.fd = host->stop_descriptor, .events = POLLIN}, 1, 0) <= 0;
}

static fl_study_conductor *load_module(fl_error *error) {
    g_autofree char *path = fl_private_file(FL_LEARNING_MODULE, error);
    void *module = path ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
    fl_study_conductor *conduct = module ? dlsym(module, FL_LEARNING_SYMBOL) : NULL;
    if (path && !conduct) {
        const char *reason = dlerror();
        fl_error_set(error, FL_CANNOT_RUN, "training needs XGBoost, libsvm and LAPACKE: %s",
                     reason);
    }
    return conduct;
}

static void tell_of_dropped_features(const training *self) {
    g_autoptr(GPtrArray) any = fl_dataset_features(self->data, false);
    g_autoptr(GPtrArray) every = fl_dataset_features(self->data, true);
    for (guint i = 0; every->len < any->len && i < self->data->len; i++) {
        const fl_record *record = self->data->pdata[i];
        if (json_object_size(record->features) < any->len) {
            fl_tell(self->host,
                    "Leaving out %u of %u features, which some programs lack, as %s does",
                    any->len - every->len, any->len, record->texts[FL_NAME]);
            return;
        }
    }
}

static bool conduct_study(training *self, fl_error *error) {
    const fl_experiment *experiment = self->experiment;
    self->data = fl_training_data(self->host, experiment, error);
    fl_study_conductor *conduct = self->data ? load_module(error) : NULL;
    if (!conduct) {
        return false;
    }
    tell_of_dropped_features(self);
    const char *list = fl_option_text(experiment, "regressors");
    g_auto(GStrv) regressors = list ? g_regex_split_simple(" *, *", list, 0, 0) : NULL;
    const fl_study_request request = {
        .dataset = self->data,
        .seed = fl_option_count(experiment, "seed"),
        .jobs = fl_option_count(experiment, "jobs") ?: g_get_num_processors(),
        .paris_only = fl_option_is(experiment, "features", "paris"),
        .regressors = regressors,
        .progress = report_progress,
        .context = self->host,
    };
    self->study = conduct(&request, error);
    if (self->study) {
        json_object_set_new(self->inputs, "data", json_string(self->study->predictor->data_hash));
    }
    return self->study != NULL;
}

/* Those of the latest set that have a family in training; 0 if the training data is not at hand. */
static size_t count_relatives(const training *self, const GArray *sets) {
    const GArray *programs = g_array_index(sets, fl_scored_set, sets->len - 1).programs;
    size_t relatives = 0;
    for (guint i = 0; self->data && i < programs->len; i++) {
        const char *family = fl_record_family(g_array_index(programs, fl_scored, i).record);
        bool related = false;
        for (guint j = 0; j < self->data->len; j++) {
            related |= strcmp(family, fl_record_family(self->data->pdata[j])) == 0;
        }
        relatives += related;
    }
    return relatives;
}

static bool score_held_out(const training *self, const fl_predictor *predictor, GArray *sets,
                           json_t *facts, fl_error *error) {
    fl_context notes = {.facts = facts};
    for (guint i = 0; i < self->held_out->len; i++) {
        const GPtrArray *dataset = self->held_out->pdata[i];
        const char *name = held_out_name(self, i);
        name = strcmp(name, FL_BUILT_IN) == 0 ? "test" : name;
        size_t seen = 0;
        if (!fl_score_held_out(sets, name, dataset, predictor, &seen, error)) {
            return false;
        }
        if (dataset->len == 0) {
            fl_note(&notes, "The set '%s' has no program to score.", name);
        } else if (seen > 0) {
            fl_note(&notes, "%zu programs of the set '%s' were in training, and are not scored.",
                    seen, name);
        }
        const size_t relatives = seen < dataset->len ? count_relatives(self, sets) : 0;
        if (relatives > 0) {
            fl_note(&notes,
                    "%zu programs of the set '%s' have a family in training, so their errors may "
                    "flatter.",
                    relatives, name);
        }
    }
    return true;
}

static bool add_facts(const training *self, json_t *facts, fl_error *error) {
    const fl_predictor *predictor = self->study ? self->study->predictor : self->given;
    g_autoptr(GArray) sets = fl_scored_sets_new();
    if (self->study) {
        fl_score_study(sets, self->study);
    }
    if (!score_held_out(self, predictor, sets, facts, error)) {
        return false;
    }
    json_object_set_new(facts, "programs", json_integer(predictor->programs));
    fl_add_accuracy_tables(facts, sets, predictor, fl_option_real(self->experiment, "confidence"));
    fl_add_speed_table(facts, sets);
    if (self->study) {
        fl_add_selection_tables(facts, sets, self->study);
    }
    return true;
}

static void free_dataset(void *dataset) {
    g_ptr_array_unref(dataset);
}

fl_run *fl_train(fl_host *host, const fl_experiment *experiment, const fl_destination *destination,
                 const char *path, GBytes **predictor, fl_error *error) {
    const double started = fl_seconds();
    g_auto(training) self = {host,
                             experiment,
                             destination,
                             path,
                             .held_out = g_ptr_array_new_with_free_func(free_dataset),
                             .inputs = json_object()};
    const bool scores_only = fl_option_given(experiment, "score");
    if (!read_held_out(&self, error) ||
        !(scores_only ? load_given(&self, error) : conduct_study(&self, error))) {
        return NULL;
    }
    json_auto_t *provenance =
        fl_provenance_new(destination->command_line, "cpu", NULL, self.inputs);
    json_object_set_new(provenance, "device_id", json_string("cpu"));
    g_autoptr(fl_run) run = fl_describe_run(experiment, provenance, destination);
    if (!add_facts(&self, run->facts, error)) {
        return NULL;
    }
    run->setup_seconds = fl_seconds() - started;
    *predictor = self.study ? fl_predictor_bytes(self.study->predictor) : NULL;
    return g_steal_pointer(&run);
}
