#include "tests/fuzz/targets.h"

#include "harness/matrix/plan.h"
#include "harness/store/journal_file.h"
#include "workloads/hpc/matrix_market.h"
#include "workloads/vit/input/labels.h"
#include "workloads/vit/input/safetensors.h"

#include <math.h>
#include <setjmp.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xxhash.h>

typedef struct {
    int descriptor;
    char path[32];
} memory_file;

static memory_file memory_file_of(const void *bytes, size_t size) {
    memory_file file = {memfd_create("input", MFD_CLOEXEC), ""};
    g_assert_true(write(file.descriptor, bytes, size) == (ssize_t)size);
    g_snprintf(file.path, sizeof file.path, "/proc/self/fd/%d", file.descriptor);
    return file;
}

static void memory_file_close(memory_file *file) {
    close(file->descriptor);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(memory_file, memory_file_close)

static bool refused(const fl_error *error) {
    g_assert_true(error->status == FL_BAD_INPUT && *error->message);
    return false;
}

/* The header and the tensors make up the file, and every value that is read is finite. */
static bool read_tensors(fl_tensors *tensors, const uint8_t *bytes, size_t size, fl_error *error) {
    uint64_t covered = 0;
    memcpy(&covered, bytes, sizeof covered);
    const fl_tensor *tensor = NULL;
    for (size_t i = 0; (tensor = fl_tensors_at(tensors, i)); i++) {
        g_assert_true(fl_tensors_find(tensors, tensor->name) == tensor && tensor->count <= size);
        g_autofree float *values = g_new(float, tensor->count + 1);
        if (!fl_tensor_read(tensor, values, error)) {
            return false;
        }
        for (size_t k = 0; k < tensor->count; k++) {
            g_assert_true(isfinite(values[k]));
        }
        covered += tensor->count * fl_dtype_size(tensor->dtype);
    }
    g_assert_cmpuint(sizeof covered + covered, ==, size);
    return true;
}

static bool parse_safetensors(const uint8_t *bytes, size_t size) {
    g_auto(memory_file) file = memory_file_of(bytes, size);
    fl_tensors *tensors = fl_tensors_new();
    fl_error error = {0};
    uint64_t hash = 0;
    const bool read = fl_tensors_add_file(tensors, file.path, &hash, &error) &&
                      read_tensors(tensors, bytes, size, &error);
    fl_tensors_free(tensors);
    return read || refused(&error);
}

/* Some images remain, each with one of the model's classes. */
static bool parse_labels(const uint8_t *bytes, size_t size) {
    static const char *const images[] = {"a.png", "é b.JPEG", "x/c.jpg", "y/c.jpg", "7.png"};
    char *names[] = {"tench, Tinca tinca", "sea snake", "crane", "crane", "1", NULL};
    const fl_vit_config config = {.classes = G_N_ELEMENTS(names) - 1, .class_names = names};
    g_auto(memory_file) file = memory_file_of(bytes, size);
    fl_listing listing = fl_listing_new();
    listing.table = g_strdup(file.path);
    for (size_t i = 0; i < G_N_ELEMENTS(images); i++) {
        fl_listing_add(&listing, images[i]);
    }
    fl_classes classes = fl_classes_new(&config);
    json_auto_t *facts = json_object();
    fl_error error = {0};
    const bool read = fl_label_by_table(&classes, &listing, &(fl_context){.facts = facts}, &error);
    g_assert_cmpuint(listing.images->len, >, 0);
    for (guint i = 0; read && i < listing.images->len; i++) {
        const fl_image_file *image = listing.images->pdata[i];
        g_assert_true(image->label >= 0 && (size_t)image->label < config.classes);
    }
    fl_classes_clear(&classes);
    fl_listing_clear(&listing);
    return read || refused(&error);
}

/* Layers have names, and thresholds that a comparison can use. */
static bool parse_plan(const uint8_t *bytes, size_t size) {
    g_auto(memory_file) file = memory_file_of(bytes, size);
    fl_error error = {0};
    fl_plan *plan = fl_plan_read(file.path, &error);
    if (!plan) {
        return refused(&error);
    }
    g_assert_true(plan->layer_count > 0 && plan->model && plan->model_hash && plan->dtype &&
                  plan->device);
    g_assert_true(plan->protection == FL_DUPLICATE ||
                  (plan->checksums.tiles >= 1 && plan->checksums.tiles <= FL_MAX_TILES));
    for (size_t i = 0; i < plan->layer_count; i++) {
        const fl_threshold *threshold = &plan->layers[i].threshold;
        g_assert_true(plan->layers[i].name && isfinite(threshold->centre) &&
                      threshold->fixed >= 0 && threshold->relative >= 0 &&
                      threshold->input_gain >= 0);
    }
    fl_plan_free(plan);
    return true;
}

typedef struct {
    fl_setup setup; /* first, so that a callback can find the rest */
    GPtrArray *temporaries;
    size_t most_bytes;
    jmp_buf refusal;
} matrix_setup;

static void *add_temporary(fl_setup *setup, size_t bytes) {
    matrix_setup *state = (matrix_setup *)setup;
    g_assert_cmpuint(bytes, <=, state->most_bytes);
    void *memory = g_malloc0(bytes);
    g_ptr_array_add(state->temporaries, memory);
    return memory;
}

static void ignore_remark(fl_setup *setup G_GNUC_UNUSED, const char *sentence G_GNUC_UNUSED) {
}

G_GNUC_NORETURN static void refuse_matrix(fl_setup *setup, const char *format G_GNUC_UNUSED, ...) {
    longjmp(((matrix_setup *)setup)->refusal, 1);
}

/* Entries are in order and in range, the diagonal is all ones, and nothing outweighs it. */
static bool read_matrix(matrix_setup *state, const char *text, size_t size) {
    if (setjmp(state->refusal)) {
        return false;
    }
    const fl_sparse matrix = fl_read_matrix_market(&state->setup, text, size);
    size_t ones = 0;
    size_t lowest = 0;
    for (const fl_entry *entry = matrix.entries; entry < matrix.entries + matrix.count; entry++) {
        const size_t place = (size_t)entry->row * matrix.rows + (size_t)entry->column;
        g_assert_true((size_t)entry->row < matrix.rows && (size_t)entry->column < matrix.rows);
        g_assert_true(place >= lowest && fabs(entry->value) < 1 + 1e-9);
        ones += entry->row == entry->column && fabs(entry->value - 1) < 1e-9;
        lowest = place + 1;
    }
    g_assert_cmpuint(ones, ==, matrix.rows);
    return true;
}

/* Memory follows the file's size, not what the file announces. */
static bool parse_matrix_market(const uint8_t *bytes, size_t size) {
    g_autoptr(GString) text = g_string_new_len((const char *)bytes, (gssize)size);
    g_autoptr(GPtrArray) temporaries = g_ptr_array_new_with_free_func(g_free);
    matrix_setup state = {
        .setup = {.temporary = add_temporary, .remark = ignore_remark, .refuse = refuse_matrix},
        .temporaries = temporaries,
        .most_bytes = 64 * size + (16 << 20)};
    return read_matrix(&state, text->str, size);
}

enum {
    PREAMBLE_BYTES = 32,
    HEADER_SIZE_AT = 16,
    HEADER_CHECKSUM_AT = 24,
    USUAL_RECORD_BYTES = 76,
};

static void put_word(uint8_t *place, uint64_t word) {
    memcpy(place, &word, sizeof word);
}

/* Repairs the header's size and all checksums, as docs/results-file.md lays them out. They would
 * otherwise keep every change away from the code behind them. */
static void seal_journal(uint8_t *bytes, size_t size) {
    if (size < PREAMBLE_BYTES) {
        return;
    }
    json_error_t end;
    json_auto_t *header = json_loadb((const char *)bytes + PREAMBLE_BYTES, size - PREAMBLE_BYTES,
                                     JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL, &end);
    if (!header) {
        return;
    }
    const size_t length = (size_t)end.position;
    put_word(bytes + HEADER_SIZE_AT, length);
    put_word(bytes + HEADER_CHECKSUM_AT, XXH3_64bits(bytes + PREAMBLE_BYTES, length));
    const json_t *columns = json_object_get(json_object_get(header, "description"), "columns");
    const size_t record = USUAL_RECORD_BYTES + sizeof(uint64_t) * json_array_size(columns);
    const size_t checked = record - sizeof(uint64_t);
    for (size_t at = PREAMBLE_BYTES + length; at + record <= size; at += record) {
        put_word(bytes + at + checked, XXH3_64bits(bytes + at, checked));
    }
}

static bool count_trials(void *count, const fl_trial *trials G_GNUC_UNUSED, size_t more,
                         fl_error *error G_GNUC_UNUSED) {
    *(uint64_t *)count += more;
    return true;
}

/* The trials that were counted come back, in order, and each is possible in the run. */
static bool parse_journal(const uint8_t *bytes, size_t size) {
    g_autofree uint8_t *sealed = g_memdup2(bytes, size);
    seal_journal(sealed, size);
    g_auto(memory_file) file = memory_file_of(sealed, size);
    g_autoptr(fl_journal_file) journal = NULL;
    fl_error error = {0};
    if (!fl_journal_file_open(file.path, true, &journal, &error)) {
        return refused(&error);
    }
    if (!journal) {
        return false;
    }
    g_assert_true(fl_journal_file_scan(journal, &error));
    g_autoptr(fl_run) run = fl_journal_file_copy_run(journal);
    uint64_t count = 0;
    fl_unpacker unpacker = {file.path, run, count_trials, &count, 0, UINT64_MAX, 0};
    g_assert_true(fl_journal_file_rows(journal, 0, fl_unpack_rows, &unpacker, &error));
    g_assert_true(count == run->trial_count && count <= fl_run_shard_trials(run));
    return true;
}

const fuzz_target *fuzz_target_named(const char *name) {
    static const fuzz_target targets[] = {
        {"safetensors", parse_safetensors},
        {"labels", parse_labels},
        {"journal", parse_journal},
        {"matrix-market", parse_matrix_market},
        {"plan", parse_plan},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++) {
        if (g_strcmp0(targets[i].name, name) == 0) {
            return &targets[i];
        }
    }
    g_error("no fuzz target is named '%s'", name ?: "");
}
