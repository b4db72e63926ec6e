#include "workloads/vit/input/safetensors.h"

#include "base/file.h"
#include "base/json.h"

#include <math.h>
#include <unistd.h>
#include <xxhash.h>

enum {
    MAX_HEADER_BYTES = 16 << 20,
    CHUNK_BYTES = 256 << 10, /* stays in the cache between reading and use */
};

typedef struct {
    char *path;
    int descriptor;
    size_t size;
} open_file;

struct fl_tensors {
    GPtrArray *files;
    GPtrArray *all;
    GHashTable *by_name;
};

static void free_file(void *pointer) {
    open_file *file = pointer;
    close(file->descriptor);
    g_free(file->path);
    g_free(file);
}

static void free_tensor(void *pointer) {
    fl_tensor *tensor = pointer;
    g_free(tensor->name);
    g_free(tensor);
}

fl_tensors *fl_tensors_new(void) {
    fl_tensors *tensors = g_new(fl_tensors, 1);
    tensors->files = g_ptr_array_new_with_free_func(free_file);
    tensors->all = g_ptr_array_new_with_free_func(free_tensor);
    tensors->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    return tensors;
}

void fl_tensors_free(fl_tensors *tensors) {
    g_hash_table_unref(tensors->by_name);
    g_ptr_array_unref(tensors->all);
    g_ptr_array_unref(tensors->files);
    g_free(tensors);
}

static json_t *read_header(const open_file *file, size_t *data_start, fl_error *error) {
    uint64_t length = 0;
    if (!fl_file_read_at(file->descriptor, &length, sizeof length, 0, error)) {
        return NULL;
    }
    if (memcmp(&length, "version ", sizeof length) == 0) {
        fl_error_set(error, FL_BAD_INPUT, "is a Git LFS pointer; run `git lfs pull` in its folder");
        return NULL;
    }
    length = GUINT64_FROM_LE(length);
    if (length > MAX_HEADER_BYTES) {
        fl_error_set(error, FL_BAD_INPUT,
                     "is not a safetensors file, or its header is over the limit of %d MiB",
                     MAX_HEADER_BYTES >> 20);
        return NULL;
    }
    g_autofree char *text = g_malloc(length + 1);
    if (!fl_file_read_at(file->descriptor, text, length, sizeof length, error)) {
        return NULL;
    }
    json_t *header = fl_json_parse_object(text, length, JSON_REJECT_DUPLICATES, error);
    if (!header) {
        fl_error_set(error, FL_BAD_INPUT, "is not a safetensors file: its header is damaged (%s)",
                     error->message);
    }
    *data_start = sizeof length + length;
    return header;
}

static bool parse_dtype(const char *name, fl_tensor *tensor, fl_error *error) {
    if (strcmp(name, "F32") == 0) {
        tensor->dtype = FL_FP32;
    } else if (strcmp(name, "F16") == 0) {
        tensor->dtype = FL_FP16;
    } else if (strcmp(name, "BF16") == 0) {
        tensor->dtype = FL_BF16;
    } else {
        return fl_fail(error, FL_BAD_INPUT, "tensor %s is %s; only F32, F16 and BF16 can be read",
                       tensor->name, name);
    }
    return true;
}

static bool parse_shape(const json_t *sides, fl_tensor *tensor) {
    if (!json_is_array(sides) || json_array_size(sides) > FL_MAX_RANK) {
        return false;
    }
    tensor->shape.rank = json_array_size(sides);
    tensor->count = 1;
    for (size_t axis = 0; axis < tensor->shape.rank; axis++) {
        const json_t *side = json_array_get(sides, axis);
        tensor->shape.sides[axis] = (size_t)json_integer_value(side);
        if (!json_is_integer(side) || json_integer_value(side) < 0 ||
            !g_size_checked_mul(&tensor->count, tensor->count, tensor->shape.sides[axis])) {
            return false;
        }
    }
    return true;
}

static bool parse_entry(json_t *entry, size_t data_start, fl_tensor *tensor, fl_error *error) {
    const char *dtype = NULL;
    json_t *sides = NULL;
    json_int_t begin = 0;
    json_int_t end = 0;
    if (json_unpack(entry, "{s:s, s:o, s:[II!]}", "dtype", &dtype, "shape", &sides, "data_offsets",
                    &begin, &end) != 0 ||
        !parse_shape(sides, tensor) || begin < 0 || end < begin) {
        return fl_fail(error, FL_BAD_INPUT, "the entry of tensor %s is damaged", tensor->name);
    }
    if (!parse_dtype(dtype, tensor, error)) {
        return false;
    }
    size_t bytes = 0;
    if (!g_size_checked_mul(&bytes, tensor->count, fl_dtype_size(tensor->dtype)) ||
        bytes != (size_t)(end - begin)) {
        return fl_fail(error, FL_BAD_INPUT, "the shape of tensor %s does not fit its bytes",
                       tensor->name);
    }
    tensor->offset = data_start + (size_t)begin;
    return true;
}

static int compare_places(const void *left, const void *right) {
    const fl_tensor *first = *(fl_tensor *const *)left;
    const fl_tensor *second = *(fl_tensor *const *)right;
    if (first->offset != second->offset) {
        return first->offset < second->offset ? -1 : 1;
    }
    return (first->count > second->count) - (first->count < second->count);
}

static bool check_coverage(GPtrArray *added, size_t data_start, size_t size, fl_error *error) {
    g_ptr_array_sort(added, compare_places);
    size_t end = data_start;
    for (size_t i = 0; i < added->len; i++) {
        const fl_tensor *tensor = added->pdata[i];
        if (tensor->offset != end) {
            return fl_fail(error, FL_BAD_INPUT, "tensor %s overlaps another or follows a gap",
                           tensor->name);
        }
        end += tensor->count * fl_dtype_size(tensor->dtype);
    }
    if (end != size) {
        return fl_fail(
            error, FL_BAD_INPUT,
            "is %s: it has %zu bytes, and its header describes %zu; replace or delete it",
            end > size ? "cut short" : "too long", size, end);
    }
    return true;
}

static bool add_entries(fl_tensors *tensors, const open_file *file, fl_error *error) {
    size_t data_start = 0;
    json_auto_t *header = read_header(file, &data_start, error);
    if (!header) {
        return false;
    }
    json_object_del(header, "__metadata__");
    g_autoptr(GPtrArray) added = g_ptr_array_new();
    const char *name = NULL;
    json_t *entry = NULL;
    json_object_foreach(header, name, entry) {
        fl_tensor *tensor = g_new(fl_tensor, 1);
        *tensor =
            (fl_tensor){.name = g_strdup(name), .path = file->path, .descriptor = file->descriptor};
        g_ptr_array_add(tensors->all, tensor);
        g_ptr_array_add(added, tensor);
        if (!g_hash_table_insert(tensors->by_name, tensor->name, tensor)) {
            return fl_fail(error, FL_BAD_INPUT, "tensor %s is in another shard too", name);
        }
        if (!parse_entry(entry, data_start, tensor, error)) {
            return false;
        }
    }
    return check_coverage(added, data_start, file->size, error);
}

static bool hash_file(const open_file *file, uint64_t *hash, fl_error *error) {
    g_autofree char *chunk = g_malloc(CHUNK_BYTES);
    *hash = 0;
    for (size_t offset = 0; offset < file->size; offset += CHUNK_BYTES) {
        size_t size = MIN((size_t)CHUNK_BYTES, file->size - offset);
        if (!fl_file_read_at(file->descriptor, chunk, size, offset, error)) {
            return false;
        }
        *hash = XXH3_64bits_withSeed(chunk, size, *hash);
    }
    return true;
}

bool fl_tensors_add_file(fl_tensors *tensors, const char *path, uint64_t *hash, fl_error *error) {
    size_t size = 0;
    int descriptor = fl_file_open(path, &size, error);
    if (descriptor < 0) {
        return fl_blame(error, path);
    }
    open_file *file = g_new(open_file, 1);
    *file = (open_file){.path = g_strdup(path), .descriptor = descriptor, .size = size};
    g_ptr_array_add(tensors->files, file);
    return (add_entries(tensors, file, error) && hash_file(file, hash, error)) ||
           fl_blame(error, path);
}

fl_tensor *fl_tensors_find(const fl_tensors *tensors, const char *name) {
    return g_hash_table_lookup(tensors->by_name, name);
}

fl_tensor *fl_tensors_at(const fl_tensors *tensors, size_t index) {
    return index < tensors->all->len ? tensors->all->pdata[index] : NULL;
}

static bool all_finite(const float *values, size_t count) {
    int finite = 1;
    for (size_t i = 0; i < count; i++) {
        finite &= isfinite(values[i]) != 0;
    }
    return finite;
}

bool fl_tensor_read(const fl_tensor *tensor, float *values, fl_error *error) {
    size_t size = fl_dtype_size(tensor->dtype);
    size_t step = CHUNK_BYTES / size;
    g_autofree void *narrow = tensor->dtype == FL_FP32 ? NULL : g_malloc(CHUNK_BYTES);
    for (size_t done = 0; done < tensor->count; done += step) {
        size_t count = MIN(step, tensor->count - done);
        if (!fl_file_read_at(tensor->descriptor, narrow ? narrow : values + done, count * size,
                             tensor->offset + done * size, error)) {
            return fl_blame(error, tensor->path);
        }
        if (narrow) {
            fl_to_floats(tensor->dtype, values + done, narrow, count);
        }
        if (!all_finite(values + done, count)) {
            fl_error_set(error, FL_BAD_INPUT, "tensor %s holds NaN or infinity", tensor->name);
            return fl_blame(error, tensor->path);
        }
    }
    return true;
}
