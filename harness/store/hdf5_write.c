#include "harness/store/hdf5_write.h"

#include "harness/store/description.h"
#include "harness/store/files.h"
#include "harness/store/hdf5_layout.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    const char *path;
    hid_t dataset;
    hid_t type;
    hsize_t written;
} trial_writer;

/* Passes on whether an HDF5 call worked. Only the first failure is reported: the library leaves
 * the system's reason in errno, which later calls clear. */
static bool check(bool worked, const char *path, fl_error *error) {
    if (!worked && error->status == FL_OK) {
        errno = errno ? errno : EIO;
        fl_cannot_write(path, error);
    }
    return worked;
}

static bool write_attribute(hid_t owner, const char *name, hid_t type, const void *value) {
    g_auto(fl_hid) space = H5Screate(H5S_SCALAR);
    g_auto(fl_hid) attribute = H5Acreate2(owner, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    return attribute >= 0 && H5Awrite(attribute, type, value) >= 0;
}

static bool write_text_attribute(hid_t owner, const char *name, const char *text) {
    g_auto(fl_hid) type = fl_hdf5_text_type();
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return write_attribute(owner, name, type, &valid);
}

/* Closing a dataset writes what it has buffered, so that can fail too. */
static bool write_dataset(hid_t group, const char *name, hid_t type, hid_t space,
                          const void *values) {
    g_auto(fl_hid) stored = H5Tcopy(type);
    if (H5Tget_class(stored) == H5T_COMPOUND) {
        H5Tpack(stored);
    }
    const hid_t dataset =
        H5Dcreate2(group, name, stored, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    if (dataset < 0) {
        return false;
    }
    const bool written = H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0;
    return H5Dclose(dataset) >= 0 && written;
}

static bool write_json(hid_t group, const char *name, const json_t *value) {
    g_autofree char *text = json_dumps(value, JSON_COMPACT);
    g_auto(fl_hid) type = fl_hdf5_text_type();
    g_auto(fl_hid) space = H5Screate(H5S_SCALAR);
    return text && write_dataset(group, name, type, space, &text);
}

/* A table with no rows is left out. */
static bool write_table(hid_t group, const char *name, hid_t (*make_type)(void), const void *rows,
                        hsize_t count) {
    g_auto(fl_hid) type = make_type();
    g_auto(fl_hid) space = H5Screate_simple(1, &count, NULL);
    return count == 0 || write_dataset(group, name, type, space, rows);
}

static bool write_timings(hid_t group, const fl_run *run) {
    g_autofree fl_case *cases = g_new(fl_case, run->case_count);
    g_autoptr(GArray) samples = g_array_new(FALSE, FALSE, sizeof(fl_sample_row));
    for (uint32_t i = 0; i < run->case_count; i++) {
        cases[i] = run->cases[i].costs;
        for (size_t j = 0; j < run->cases[i].pair_count; j++) {
            const fl_sample_row sample = {i, run->cases[i].pairs[j]};
            g_array_append_val(samples, sample);
        }
    }
    return write_table(group, "cases", fl_hdf5_case_type, cases, run->case_count) &&
           write_table(group, "samples", fl_hdf5_sample_type, samples->data, samples->len);
}

static bool write_rows(void *context, const uint8_t *rows, size_t count, fl_error *error) {
    trial_writer *writer = context;
    g_auto(fl_hid) memory = H5Screate_simple(1, &(hsize_t){count}, NULL);
    g_auto(fl_hid) selection = fl_hdf5_select_rows(writer->dataset, writer->written, count);
    writer->written += count;
    return check(H5Dwrite(writer->dataset, writer->type, memory, selection, H5P_DEFAULT, rows) >= 0,
                 writer->path, error);
}

static bool write_trials(hid_t group, const char *path, const fl_addition *added, fl_error *error) {
    const fl_run *run = added->run;
    const hsize_t count = run->trial_count;
    g_auto(fl_hid) type = fl_hdf5_trial_type(run);
    g_auto(fl_hid) space = H5Screate_simple(1, &count, NULL);
    g_auto(fl_hid) creation = H5Pcreate(H5P_DATASET_CREATE);
    if (count > 0) {
        H5Pset_chunk(creation, 1, &(hsize_t){MIN(count, FL_CHUNK_ROWS)});
        H5Pset_shuffle(creation);
        H5Pset_deflate(creation, 1);
        H5Pset_fletcher32(creation);
    }
    trial_writer writer = {
        path, H5Dcreate2(group, "trials", type, space, H5P_DEFAULT, creation, H5P_DEFAULT), type,
        0};
    if (!check(writer.dataset >= 0, path, error)) {
        return false;
    }
    const bool written = added->stream(added->source, write_rows, &writer, error);
    return check(H5Dclose(writer.dataset) >= 0, path, error) && written;
}

static bool write_run(hid_t file, const char *path, const fl_addition *added, fl_error *error) {
    const fl_run *run = added->run;
    g_autofree char *name = g_strconcat("runs/", run->id, NULL);
    g_auto(fl_hid) group = H5Gcreate2(file, name, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    json_auto_t *description = fl_description_of(run);
    return check(group >= 0 && write_text_attribute(group, "command", fl_run_command_name(run)) &&
                     write_text_attribute(group, "workload", run->workload) &&
                     write_json(group, "description", description) &&
                     write_json(group, "facts", run->facts) &&
                     write_table(group, "sites", fl_hdf5_site_type, run->sites, run->site_count) &&
                     write_timings(group, run),
                 path, error) &&
           (!added->stream || write_trials(group, path, added, error));
}

static bool write_root(hid_t file) {
    g_auto(fl_hid) runs = H5Gcreate2(file, "runs", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    return runs >= 0 && write_text_attribute(file, "format", FL_FORMAT_NAME) &&
           write_attribute(file, "format_version", H5T_NATIVE_UINT32,
                           &(uint32_t){FL_FORMAT_VERSION});
}

static bool write_temporary(const char *path, const char *temporary, const fl_addition *additions,
                            size_t count, fl_error *error) {
    struct stat status = {0};
    const bool exists = stat(path, &status) == 0;
    if (exists ? !fl_copy_file(path, temporary) : errno != ENOENT) {
        return fl_cannot_write(path, error);
    }
    const bool fresh = status.st_size == 0;
    g_auto(fl_hid) access = fl_hdf5_file_access();
    errno = 0;
    const hid_t file = fresh ? H5Fcreate(temporary, H5F_ACC_TRUNC, H5P_DEFAULT, access)
                             : H5Fopen(temporary, H5F_ACC_RDWR, access);
    if (!check(file >= 0, path, error)) {
        return false;
    }
    errno = 0;
    bool written = check(!fresh || write_root(file), path, error);
    for (size_t i = 0; written && i < count; i++) {
        written = write_run(file, path, &additions[i], error);
    }
    /* A file that cannot be flushed stays open: a failed close leaves the library unsound. */
    return check(H5Fflush(file, H5F_SCOPE_LOCAL) >= 0 && H5Fclose(file) >= 0, path, error) &&
           written;
}

bool fl_hdf5_check_columns(const fl_run *run, fl_error *error) {
    fl_hdf5_start();
    g_auto(fl_hid) type = fl_hdf5_trial_type(run);
    if (type < 0 || run->column_count > FL_MAX_COLUMNS) {
        return fl_fail(error, FL_CANNOT_RUN,
                       "the workload's columns must be at most %d, with names that differ from "
                       "each other and from those that every trial has",
                       FL_MAX_COLUMNS);
    }
    return true;
}

bool fl_hdf5_add_runs(const char *path, const fl_addition *additions, size_t count,
                      fl_error *error) {
    fl_hdf5_start();
    g_autofree char *temporary = fl_temporary_path(path);
    error->status = FL_OK;
    if (write_temporary(path, temporary, additions, count, error) &&
        (fl_publish(temporary, path) || fl_cannot_write(path, error))) {
        return true;
    }
    /* A failed file may still be open, and would keep its blocks. */
    (void)!truncate(temporary, 0);
    unlink(temporary);
    return false;
}
