#include "predictor/sources.h"

#include "base/file.h"
#include "predictor/file.h"

enum {
    MOST_CSV_BYTES = 32 << 20
};

void fl_tell(fl_host *host, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    host->say(host, line);
}

bool fl_dataset_check_size(const GPtrArray *dataset, fl_error *error) {
    return dataset->len <= FL_MAX_PROGRAMS ||
           fl_fail(error, FL_BAD_INPUT, "there are more than %d programs, which is the limit",
                   FL_MAX_PROGRAMS);
}

static bool read_csv(GPtrArray *dataset, const char *path, fl_error *error) {
    g_autofree char *text = fl_file_read_text(path, MOST_CSV_BYTES, error);
    return (text && fl_dataset_parse_csv(dataset, text, error)) || fl_blame(error, path);
}

bool fl_dataset_read(GPtrArray *dataset, const char *path, fl_host *host, fl_error *error) {
    return fl_file_starts_with(path, "\x89HDF")
               ? fl_dataset_read_results(dataset, path, NULL, host, error)
               : read_csv(dataset, path, error);
}

static bool read_private(GPtrArray *dataset, const char *name, fl_error *error) {
    g_autofree char *path = fl_private_file(name, error);
    return path && read_csv(dataset, path, error);
}

bool fl_dataset_read_built_in(GPtrArray *dataset, bool test, fl_error *error) {
    return test ? read_private(dataset, "predictor/test.csv", error)
                : read_private(dataset, "predictor/corpus.csv", error) &&
                      read_private(dataset, "predictor/development.csv", error);
}

void fl_dataset_finish(GPtrArray *dataset, fl_host *host) {
    fl_dataset_sort(dataset);
    for (guint i = 0; i < dataset->len;) {
        const fl_record *record = dataset->pdata[i];
        const bool labelled = fl_record_is_labelled(record);
        if (labelled && json_object_size(record->features) > 0) {
            i++;
            continue;
        }
        fl_tell(host, "Passing over %s: it has no %s with the same input, criterion and work",
                record->texts[FL_NAME], labelled ? "prediction" : "campaign of 100 trials or more");
        g_ptr_array_remove_index(dataset, i);
    }
}
