#include "predictor/train.h"
#include "base/json.h"
#include "cli/experiment.h"
#include "cli/output.h"
#include "harness/store/run.h"
#include "predictor/file.h"
#include "predictor/sources.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool write_dataset(FILE *stream, const void *dataset, fl_error *error) {
    return fl_dataset_write_csv(dataset, stream, error);
}

static fl_status export(fl_console *console, const fl_experiment *experiment) {
    const char *path = fl_option_text(experiment, "export");
    fl_error error;
    g_autoptr(GPtrArray) dataset = fl_training_data(&console->host, experiment, &error);
    if (!dataset || !fl_write_document(path, write_dataset, dataset, &error)) {
        return fl_console_fail(console, &error);
    }
    if (fl_option_flag(experiment, "json")) {
        json_auto_t *summary =
            json_pack("{sosi}", "file", fl_json_text(path), "programs", (int)dataset->len);
        fl_print_json(summary);
    } else {
        fl_print_line("%s holds %u programs.", path, dataset->len);
    }
    return FL_OK;
}

static bool write_bytes(FILE *stream, const void *bytes, G_GNUC_UNUSED fl_error *error) {
    gsize size = 0;
    const void *data = g_bytes_get_data((GBytes *)bytes, &size);
    fwrite(data, 1, size, stream);
    return true;
}

/* Before the training, which takes a while. */
static bool check_output(const char *output, const char *results, fl_error *error) {
    g_autofree char *absolute = g_canonicalize_filename(output, NULL);
    g_autofree char *of_results = g_canonicalize_filename(results, NULL);
    g_autofree char *folder = g_path_get_dirname(absolute);
    struct stat old;
    const bool exists = stat(output, &old) == 0;
    if (strcmp(absolute, of_results) == 0 ||
        (exists && old.st_size > 0 && !fl_is_predictor_file(output))) {
        return fl_fail(error, FL_BAD_INPUT,
                       "%s is not a predictor, so -o will not replace it; --results names the "
                       "file for the tables",
                       output);
    }
    return access(exists ? output : folder, W_OK) == 0 ||
           fl_fail(error, FL_CANNOT_RUN, "cannot write %s: %s", output, g_strerror(errno));
}

bool fl_perform_training(fl_host *host, const fl_experiment *experiment,
                         const fl_destination *destination, const char *path, char id[FL_KEY_SIZE],
                         fl_error *error) {
    const char *output = fl_option_text(experiment, "output");
    const bool writes = !destination->suite && !fl_option_given(experiment, "score");
    if (writes && !check_output(output, path, error)) {
        return false;
    }
    g_autoptr(GBytes) predictor = NULL;
    g_autoptr(fl_run) run = fl_train(host, experiment, destination, path, &predictor, error);
    if (!run || (writes && !fl_write_document(output, write_bytes, predictor, error))) {
        return false;
    }
    if (writes) {
        json_object_set_new(run->facts, "predictor", fl_json_text(output));
        fl_tell(host, "The predictor is in %s", output);
    }
    if (!fl_store_add(destination->store, run, error)) {
        return false;
    }
    g_strlcpy(id, run->id, FL_KEY_SIZE);
    return true;
}

static fl_status train(const fl_invocation *invocation) {
    const GPtrArray *operands = invocation->operands;
    fl_experiment *experiment = invocation->options;
    experiment->workload = g_strdup(FL_TRAIN_WORKLOAD);
    experiment->arguments = operands->len ? g_new0(char *, operands->len + 1) : NULL;
    for (guint i = 0; i < operands->len; i++) {
        experiment->arguments[i] = g_strdup(operands->pdata[i]);
    }
    return fl_option_given(experiment, "export")
               ? export(invocation->console, experiment)
               : fl_run_experiment_into(invocation, fl_option_text(experiment, "results"));
}

const fl_cli_command fl_train_command = {
    .name = "train",
    .command = FL_COMMAND_TRAIN,
    .operands = "RESULTS...\n--score PREDICTOR --test RESULTS",
    .most_operands = G_MAXUINT,
    .summary = "Select, tune and fit the predictor, from results files, CSV files or `built-in`",
    .options = fl_train_options,
    .run = train,
};
