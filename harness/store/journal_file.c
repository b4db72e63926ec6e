#include "harness/store/journal_file.h"

#include "base/file.h"
#include "harness/store/description.h"
#include "harness/store/files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#define MAGIC "FLJOURNL"

typedef struct {
    char magic[8];
    uint64_t version;
    uint64_t size; /* of the JSON that follows */
    uint64_t checksum;
} preamble;

/* Follows each row. */
typedef struct __attribute__((packed)) {
    double seconds;
    uint64_t checksum; /* of the row and the seconds */
} trailer;

/* Rows are put in order a window at a time. Each trial has a slot, its place in its shard, and a
 * window is a run of slots. Trials arrive nearly in order, so a window's records lie close. */
enum {
    WINDOW_SLOTS = 1 << 17,
    RECORDS_A_READ = 4096
};

typedef struct {
    uint64_t first; /* record */
    uint64_t end;   /* 0 if the window is empty */
} window;

struct fl_journal_file {
    char *path;
    int descriptor;
    bool writable;
    json_t *header;
    fl_run *run;
    off_t start; /* of the records */
    size_t row_size;
    size_t record_size;
    uint8_t *done; /* a bit for each slot */
    window *windows;
    size_t window_count;
};

bool fl_journal_file_create(const char *results, const char *path, const fl_run *run,
                            fl_error *error) {
    json_t *sites = json_array();
    for (size_t i = 0; i < run->site_count; i++) {
        const fl_run_site *site = &run->sites[i];
        json_array_append_new(sites,
                              json_pack("[s, I, f, i]", site->name, (json_int_t)site->population,
                                        site->share, (int)site->dtype));
    }
    json_auto_t *header = json_pack("{s:o, s:O, s:o}", "description", fl_description_of(run),
                                    "facts", run->facts, "sites", sites);
    g_autofree char *text = json_dumps(header, JSON_COMPACT);
    const size_t size = strlen(text);
    const preamble front = {MAGIC, FL_FORMAT_VERSION, size, XXH3_64bits(text, size)};
    g_autoptr(GString) bytes = g_string_new_len((const char *)&front, sizeof front);
    g_string_append(bytes, text);
    return fl_write_companion(results, path, bytes->str, bytes->len, error);
}

static bool parse_site(fl_run_site *site, json_t *described) {
    const char *name = NULL;
    json_int_t population = 0;
    double share = 0;
    int dtype = 0;
    if (json_unpack(described, "[s, I, F, i]", &name, &population, &share, &dtype) != 0 ||
        dtype < 0 || dtype >= FL_DTYPE_COUNT) {
        return false;
    }
    *site = (fl_run_site){g_strdup(name), (uint64_t)population, share, (fl_dtype)dtype};
    return true;
}

static fl_run *parse_header(json_t *header) {
    g_autoptr(fl_run) run = fl_description_parse(json_object_get(header, "description"));
    json_t *facts = json_object_get(header, "facts");
    json_t *sites = json_object_get(header, "sites");
    if (!run || !json_is_object(facts)) {
        return NULL;
    }
    json_object_update(run->facts, facts);
    run->site_count = json_array_size(sites);
    run->sites = g_new0(fl_run_site, run->site_count);
    for (size_t i = 0; i < run->site_count; i++) {
        if (!parse_site(&run->sites[i], json_array_get(sites, i))) {
            return NULL;
        }
    }
    run->finished = false;
    run->trial_count = 0;
    g_snprintf(run->id, sizeof run->id, "unfinished-%.8s", run->uuid);
    return g_steal_pointer(&run);
}

static bool cannot_read(const fl_journal_file *file, fl_error *error) {
    return fl_fail(error, FL_CANNOT_RUN, "cannot read %s: %s", file->path, g_strerror(errno));
}

/* Leaves `file->run` NULL if the header is not sound. */
static bool read_header(fl_journal_file *file, fl_error *error) {
    struct stat status;
    preamble front;
    if (fstat(file->descriptor, &status) != 0) {
        return cannot_read(file, error);
    }
    if (!fl_read_at(file->descriptor, &front, sizeof front, 0)) {
        return errno == ENODATA || cannot_read(file, error);
    }
    if (memcmp(front.magic, MAGIC, sizeof front.magic) != 0) {
        return true;
    }
    if (!fl_check_format_version(file->path, front.version, error)) {
        return false;
    }
    if (front.size > (uint64_t)status.st_size - sizeof front) {
        return true;
    }
    g_autofree char *text = g_malloc(front.size);
    if (!fl_read_at(file->descriptor, text, front.size, sizeof front)) {
        return cannot_read(file, error);
    }
    if (XXH3_64bits(text, front.size) == front.checksum) {
        file->header = json_loadb(text, front.size, JSON_ALLOW_NUL, NULL);
        file->run = parse_header(file->header);
        file->start = (off_t)(sizeof front + front.size);
    }
    return true;
}

bool fl_journal_file_open(const char *path, bool writable, fl_journal_file **file,
                          fl_error *error) {
    *file = NULL;
    g_autoptr(fl_journal_file) opened = g_new0(fl_journal_file, 1);
    opened->path = g_strdup(path);
    opened->writable = writable;
    opened->descriptor = open(path, (writable ? O_RDWR : O_RDONLY) | O_CLOEXEC | O_NONBLOCK);
    if (opened->descriptor < 0) {
        return errno == ENOENT || cannot_read(opened, error);
    }
    if (!read_header(opened, error)) {
        return false;
    }
    if (opened->run) {
        opened->row_size = fl_row_size(opened->run);
        opened->record_size = opened->row_size + sizeof(trailer);
        *file = g_steal_pointer(&opened);
    }
    return true;
}

void fl_journal_file_close(fl_journal_file *file) {
    if (!file) {
        return;
    }
    if (file->descriptor >= 0) {
        close(file->descriptor);
    }
    json_decref(file->header);
    fl_run_free(file->run);
    g_free(file->path);
    g_free(file->done);
    g_free(file->windows);
    g_free(file);
}

const fl_run *fl_journal_file_run(const fl_journal_file *file) {
    return file->run;
}

fl_run *fl_journal_file_copy_run(const fl_journal_file *file) {
    fl_run *run = parse_header(file->header);
    run->trial_count = file->run->trial_count;
    run->trial_seconds = file->run->trial_seconds;
    return run;
}

static off_t record_offset(const fl_journal_file *file, uint64_t record) {
    return file->start + (off_t)(record * file->record_size);
}

static uint64_t record_checksum(const fl_journal_file *file, const uint8_t *record) {
    return XXH3_64bits(record, file->row_size + offsetof(trailer, checksum));
}

static bool slot_is_done(const fl_journal_file *file, uint64_t slot) {
    return file->done[slot / 8] >> (slot % 8) & 1;
}

bool fl_journal_file_has(const fl_journal_file *file, uint64_t trial) {
    const fl_shard shard = file->run->shard;
    return trial < file->run->planned_trials && trial % shard.count == shard.index &&
           slot_is_done(file, trial / shard.count);
}

/* Notes that the next record holds this trial. */
static void count_record(fl_journal_file *file, uint64_t trial, double seconds) {
    const uint64_t slot = trial / file->run->shard.count;
    window *span = &file->windows[slot / WINDOW_SLOTS];
    file->done[slot / 8] |= (uint8_t)(1U << (slot % 8));
    if (span->end == 0) {
        span->first = file->run->trial_count;
    }
    span->end = ++file->run->trial_count;
    file->run->trial_seconds = seconds;
}

static bool accept_record(fl_journal_file *file, const uint8_t *record) {
    const trailer *tail = (const trailer *)(record + file->row_size);
    fl_trial trial;
    if (tail->checksum != record_checksum(file, record) ||
        !fl_row_unpack(file->run, (const fl_row *)record, &trial) ||
        fl_journal_file_has(file, trial.fault.trial)) {
        return false;
    }
    count_record(file, trial.fault.trial, tail->seconds);
    return true;
}

static bool scan_records(fl_journal_file *file, fl_error *error) {
    const size_t size = RECORDS_A_READ * file->record_size;
    g_autofree uint8_t *records = g_malloc(size);
    for (;;) {
        const ssize_t got = TEMP_FAILURE_RETRY(
            pread(file->descriptor, records, size, record_offset(file, file->run->trial_count)));
        if (got < 0) {
            return cannot_read(file, error);
        }
        const size_t count = (size_t)got / file->record_size;
        size_t sound = 0;
        while (sound < count && accept_record(file, records + sound * file->record_size)) {
            sound++;
        }
        if (count == 0 || sound < count) {
            return true;
        }
    }
}

bool fl_journal_file_scan(fl_journal_file *file, fl_error *error) {
    const uint64_t slots = fl_run_shard_trials(file->run);
    file->window_count = slots / WINDOW_SLOTS + 1;
    file->windows = g_new0(window, file->window_count);
    file->done = g_malloc0(file->window_count * (WINDOW_SLOTS / 8));
    if (!scan_records(file, error)) {
        return false;
    }
    if (file->writable &&
        ftruncate(file->descriptor, record_offset(file, file->run->trial_count)) != 0) {
        return fl_cannot_write(file->path, error);
    }
    return true;
}

bool fl_journal_file_append(fl_journal_file *file, const fl_trial *trials, size_t count,
                            double seconds, fl_error *error) {
    for (size_t i = 0; i < count; i++) {
        if (!fl_trial_fits(file->run, &trials[i])) {
            return fl_fail(error, FL_CANNOT_RUN,
                           "the record of trial %" PRIu64 " cannot be of this run: its number, "
                           "site, bit or cause is out of range",
                           trials[i].fault.trial);
        }
    }
    const off_t offset = record_offset(file, file->run->trial_count);
    g_autofree uint8_t *records = g_malloc_n(count, file->record_size);
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        if (fl_journal_file_has(file, trials[i].fault.trial)) {
            continue;
        }
        uint8_t *record = records + size;
        trailer *tail = (trailer *)(record + file->row_size);
        fl_row_pack(file->run, &trials[i], (fl_row *)record);
        tail->seconds = seconds;
        tail->checksum = record_checksum(file, record);
        count_record(file, trials[i].fault.trial, seconds);
        size += file->record_size;
    }
    return fl_write_at(file->descriptor, records, size, offset) ||
           fl_cannot_write(file->path, error);
}

bool fl_journal_file_sync(fl_journal_file *file, fl_error *error) {
    return fdatasync(file->descriptor) == 0 || fl_cannot_write(file->path, error);
}

/* Puts each row of a window at its slot's place in `rows`. */
static bool gather_window(const fl_journal_file *file, size_t index, uint8_t *rows,
                          fl_error *error) {
    const window span = file->windows[index];
    g_autofree uint8_t *records = g_malloc_n(RECORDS_A_READ, file->record_size);
    for (uint64_t next = span.first; next < span.end; next += RECORDS_A_READ) {
        const size_t count = MIN(RECORDS_A_READ, span.end - next);
        if (!fl_read_at(file->descriptor, records, count * file->record_size,
                        record_offset(file, next))) {
            return cannot_read(file, error);
        }
        for (size_t i = 0; i < count; i++) {
            const uint8_t *record = records + i * file->record_size;
            const uint64_t slot = ((const fl_row *)record)->trial / file->run->shard.count;
            if (slot / WINDOW_SLOTS != index) {
                continue;
            }
            if (((const trailer *)(record + file->row_size))->checksum !=
                record_checksum(file, record)) {
                return fl_fail(error, FL_CANNOT_RUN, "%s changed on disk; repeat the command",
                               file->path);
            }
            memcpy(rows + slot % WINDOW_SLOTS * file->row_size, record, file->row_size);
        }
    }
    return true;
}

/* Closes the gaps that missing trials leave in a gathered window, and counts its rows. */
static size_t close_gaps(const fl_journal_file *file, size_t index, uint8_t *rows) {
    size_t count = 0;
    for (size_t place = 0; place < WINDOW_SLOTS; place++) {
        if (slot_is_done(file, index * WINDOW_SLOTS + place)) {
            memmove(rows + count++ * file->row_size, rows + place * file->row_size, file->row_size);
        }
    }
    return count;
}

bool fl_journal_file_rows(const fl_journal_file *file, uint64_t first, fl_row_visitor visit,
                          void *context, fl_error *error) {
    g_autofree uint8_t *rows = g_malloc_n(WINDOW_SLOTS, file->row_size);
    for (size_t i = first / file->run->shard.count / WINDOW_SLOTS; i < file->window_count; i++) {
        if (file->windows[i].end > 0 && (!gather_window(file, i, rows, error) ||
                                         !visit(context, rows, close_gaps(file, i, rows), error))) {
            return false;
        }
    }
    return true;
}
