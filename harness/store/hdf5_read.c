#include "harness/store/hdf5_read.h"

#include "harness/store/description.h"
#include "harness/store/hdf5_layout.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct fl_hdf5_file {
    char *path;
    hid_t file; /* invalid if there is none */
};

static bool damaged(const fl_hdf5_file *file, const char *id, fl_error *error) {
    return fl_fail(error, FL_BAD_INPUT, "%s is damaged: run %s cannot be read", file->path, id);
}

static bool read_attribute(hid_t owner, const char *name, hid_t type, void *value) {
    g_auto(fl_hid) attribute = H5Aopen(owner, name, H5P_DEFAULT);
    g_auto(fl_hid) space = H5Aget_space(attribute);
    return H5Sget_simple_extent_npoints(space) == 1 && H5Aread(attribute, type, value) >= 0;
}

static bool check_format(const fl_hdf5_file *file, fl_error *error) {
    g_auto(fl_hid) text = fl_hdf5_text_type();
    g_autofree char *format = NULL;
    uint64_t version = 0;
    if (file->file < 0 && H5Fis_hdf5(file->path) > 0) {
        return fl_fail(error, FL_BAD_INPUT, "%s is an HDF5 file that is damaged or cut short",
                       file->path);
    }
    if (!read_attribute(file->file, "format", text, &format) ||
        g_strcmp0(format, FL_FORMAT_NAME) != 0 ||
        !read_attribute(file->file, "format_version", H5T_NATIVE_UINT64, &version)) {
        return fl_fail(error, FL_BAD_INPUT, "%s is not a Faultline results file", file->path);
    }
    return fl_check_format_version(file->path, version, error);
}

static bool open_file(fl_hdf5_file *file, fl_error *error) {
    struct stat status;
    if (stat(file->path, &status) != 0 || access(file->path, R_OK) != 0) {
        return errno == ENOENT ||
               fl_fail(error, FL_BAD_INPUT, "cannot read %s: %s", file->path, g_strerror(errno));
    }
    if (!S_ISREG(status.st_mode)) {
        return fl_fail(error, FL_BAD_INPUT, "%s is %s, not a results file", file->path,
                       S_ISDIR(status.st_mode) ? "a folder" : "a device or a pipe");
    }
    if (status.st_size == 0) {
        return true;
    }
    fl_hdf5_start();
    g_auto(fl_hid) access = fl_hdf5_file_access();
    file->file = H5Fopen(file->path, H5F_ACC_RDONLY, access);
    return check_format(file, error);
}

fl_hdf5_file *fl_hdf5_open(const char *path, fl_error *error) {
    g_autoptr(fl_hdf5_file) file = g_new(fl_hdf5_file, 1);
    *file = (fl_hdf5_file){g_strdup(path), H5I_INVALID_HID};
    return open_file(file, error) ? g_steal_pointer(&file) : NULL;
}

void fl_hdf5_close(fl_hdf5_file *file) {
    if (file) {
        if (file->file >= 0) {
            H5Fclose(file->file);
        }
        g_free(file->path);
        g_free(file);
    }
}

static hid_t open_dataset(const fl_hdf5_file *file, const char *id, const char *name) {
    g_autofree char *path = g_strdup_printf("runs/%s/%s", id, name);
    return H5Dopen2(file->file, path, H5P_DEFAULT);
}

/* Negative if the dataset is not valid. */
static hssize_t count_elements(hid_t dataset) {
    g_auto(fl_hid) space = H5Dget_space(dataset);
    return H5Sget_simple_extent_ndims(space) > 1 ? -1 : H5Sget_simple_extent_npoints(space);
}

static json_t *read_json(const fl_hdf5_file *file, const char *id, const char *name) {
    g_auto(fl_hid) dataset = open_dataset(file, id, name);
    g_auto(fl_hid) type = fl_hdf5_text_type();
    g_autofree char *text = NULL;
    if (count_elements(dataset) != 1 ||
        H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, &text) < 0) {
        return NULL;
    }
    return json_loads(text, JSON_ALLOW_NUL, NULL);
}

static fl_run *read_outline(const fl_hdf5_file *file, const char *id, fl_error *error) {
    json_auto_t *description = read_json(file, id, "description");
    fl_run *run = fl_description_parse(description);
    if (!run || !run->finished) {
        fl_run_free(run);
        damaged(file, id, error);
        return NULL;
    }
    g_strlcpy(run->id, id, sizeof run->id);
    return run;
}

static herr_t collect_name(hid_t group G_GNUC_UNUSED, const char *name,
                           const H5L_info_t *link G_GNUC_UNUSED, void *names) {
    g_ptr_array_add(names, g_strdup(name));
    return 0;
}

static int by_number(const void *left, const void *right) {
    const uint64_t a = g_ascii_strtoull(*(char *const *)left, NULL, 10);
    const uint64_t b = g_ascii_strtoull(*(char *const *)right, NULL, 10);
    return (a > b) - (a < b);
}

GPtrArray *fl_hdf5_outlines(fl_hdf5_file *file, fl_error *error) {
    g_autoptr(GPtrArray) ids = g_ptr_array_new_with_free_func(g_free);
    if (file->file >= 0 && H5Literate_by_name(file->file, "runs", H5_INDEX_NAME, H5_ITER_NATIVE,
                                              NULL, collect_name, ids, H5P_DEFAULT) < 0) {
        fl_error_set(error, FL_BAD_INPUT, "%s is damaged: its runs cannot be listed", file->path);
        return NULL;
    }
    g_ptr_array_sort(ids, by_number);
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)fl_run_free);
    for (size_t i = 0; i < ids->len; i++) {
        fl_run *run = read_outline(file, ids->pdata[i], error);
        if (!run) {
            return NULL;
        }
        g_ptr_array_add(runs, run);
    }
    return g_steal_pointer(&runs);
}

const fl_run *fl_find_uuid(const GPtrArray *outlines, const char *uuid) {
    for (size_t i = 0; i < outlines->len; i++) {
        const fl_run *run = outlines->pdata[i];
        if (strcmp(run->uuid, uuid) == 0) {
            return run;
        }
    }
    return NULL;
}

/* Gives new rows, whose strings are the caller's too. A table that was left out has none. */
static bool read_table(const fl_hdf5_file *file, const char *id, const char *name,
                       hid_t (*make_type)(void), void **rows, size_t *count) {
    g_autofree char *path = g_strdup_printf("runs/%s/%s", id, name);
    if (H5Lexists(file->file, path, H5P_DEFAULT) == 0) {
        return true;
    }
    g_auto(fl_hid) dataset = open_dataset(file, id, name);
    g_auto(fl_hid) type = make_type();
    const hssize_t length = count_elements(dataset);
    g_autofree void *read = length > 0 ? g_try_malloc0_n((size_t)length, H5Tget_size(type)) : NULL;
    if (!read || H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, read) < 0) {
        return false;
    }
    *rows = g_steal_pointer(&read);
    *count = (size_t)length;
    return true;
}

static bool read_sites(const fl_hdf5_file *file, fl_run *run) {
    void *sites = NULL;
    bool sound = read_table(file, run->id, "sites", fl_hdf5_site_type, &sites, &run->site_count);
    run->sites = sites;
    for (size_t i = 0; sites && i < run->site_count; i++) {
        const fl_run_site *site = &run->sites[i];
        sound &= site->name && site->dtype < FL_DTYPE_COUNT && site->share >= 0 && site->share <= 1;
    }
    return sound;
}

static bool read_cases(const fl_hdf5_file *file, fl_run *run) {
    g_autofree void *cases = NULL;
    bool sound = read_table(file, run->id, "cases", fl_hdf5_case_type, &cases, &run->case_count);
    run->cases = g_new0(fl_run_case, run->case_count);
    for (size_t i = 0; cases && i < run->case_count; i++) {
        run->cases[i].costs = ((fl_case *)cases)[i];
        sound &= run->cases[i].costs.name != NULL;
    }
    return sound;
}

static bool read_samples(const fl_hdf5_file *file, fl_run *run) {
    g_autofree void *rows = NULL;
    size_t count = 0;
    if (!read_table(file, run->id, "samples", fl_hdf5_sample_type, &rows, &count)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        const fl_sample_row *sample = (fl_sample_row *)rows + i;
        if (sample->case_index >= run->case_count) {
            return false;
        }
        fl_run_case *timed = &run->cases[sample->case_index];
        timed->pairs = g_renew(fl_pair, timed->pairs, timed->pair_count + 1);
        timed->pairs[timed->pair_count++] = sample->pair;
    }
    return true;
}

fl_run *fl_hdf5_load(fl_hdf5_file *file, const char *id, fl_error *error) {
    g_autoptr(fl_run) run = read_outline(file, id, error);
    if (!run) {
        return NULL;
    }
    json_auto_t *facts = read_json(file, id, "facts");
    if (json_object_update(run->facts, facts) != 0 || !read_sites(file, run) ||
        !read_cases(file, run) || !read_samples(file, run)) {
        damaged(file, id, error);
        return NULL;
    }
    return g_steal_pointer(&run);
}

bool fl_hdf5_read_rows(fl_hdf5_file *file, const fl_run *run, uint64_t first, size_t count,
                       uint8_t *rows, fl_error *error) {
    g_auto(fl_hid) dataset = open_dataset(file, run->id, "trials");
    g_auto(fl_hid) type = fl_hdf5_trial_type(run);
    g_auto(fl_hid) memory = H5Screate_simple(1, &(hsize_t){count}, NULL);
    g_auto(fl_hid) selection = fl_hdf5_select_rows(dataset, first, count);
    return (count_elements(dataset) == (hssize_t)run->trial_count &&
            H5Dread(dataset, type, memory, selection, H5P_DEFAULT, rows) >= 0) ||
           damaged(file, run->id, error);
}

bool fl_hdf5_rows(fl_hdf5_file *file, const fl_run *run, uint64_t first, fl_row_visitor visit,
                  void *context, fl_error *error) {
    g_autofree uint8_t *rows = g_malloc0_n(FL_CHUNK_ROWS, fl_row_size(run));
    /* A finished run has no gaps among the trials of its shard. */
    for (uint64_t next = first / run->shard.count; next < run->trial_count; next += FL_CHUNK_ROWS) {
        const size_t count = MIN(FL_CHUNK_ROWS, run->trial_count - next);
        if (!fl_hdf5_read_rows(file, run, next, count, rows, error) ||
            !visit(context, rows, count, error)) {
            return false;
        }
    }
    return true;
}
