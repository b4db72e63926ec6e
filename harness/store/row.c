#include "harness/store/row.h"

_Static_assert(G_BYTE_ORDER == G_LITTLE_ENDIAN, "the journal holds rows as they lie in memory");

enum {
    TRIALS_A_VISIT = 512 /* unpacked, they stay in the cache */
};

size_t fl_row_size(const fl_run *run) {
    return sizeof(fl_row) + run->column_count * sizeof(fl_cell);
}

bool fl_trial_fits(const fl_run *run, const fl_trial *trial) {
    const fl_fault *fault = &trial->fault;
    return fault->trial < run->planned_trials &&
           fault->trial % run->shard.count == run->shard.index && fault->site < run->site_count &&
           run->sites[fault->site].share > 0 && fault->bit >= -1 && fault->bit < 64 &&
           trial->cause < FL_CAUSE_COUNT && trial->protected_cause < FL_CAUSE_COUNT;
}

void fl_row_pack(const fl_run *run, const fl_trial *trial, fl_row *row) {
    row->trial = trial->fault.trial;
    row->site = trial->fault.site;
    row->position = trial->fault.position;
    row->bit = trial->fault.bit;
    row->mask = trial->fault.mask;
    row->replaces = trial->fault.replaces;
    row->weight = trial->fault.weight;
    row->before = trial->before;
    row->after = trial->after;
    row->outcome = (uint8_t)fl_outcome_of(trial->cause);
    row->cause = trial->cause;
    row->protected_outcome = (uint8_t)fl_outcome_of(trial->protected_cause);
    row->protected_cause = trial->protected_cause;
    row->detected = trial->detected;
    for (size_t i = 0; i < run->column_count; i++) {
        row->cells[i] = trial->cells[i].bits;
    }
}

bool fl_row_unpack(const fl_run *run, const fl_row *row, fl_trial *trial) {
    trial->fault = (fl_fault){
        .trial = row->trial,
        .position = row->position,
        .mask = row->mask,
        .weight = row->weight,
        .site = row->site,
        .bit = row->bit,
        .replaces = row->replaces,
    };
    trial->before = row->before;
    trial->after = row->after;
    trial->cause = row->cause;
    trial->protected_cause = row->protected_cause;
    trial->detected = row->detected;
    for (size_t i = 0; i < FL_MAX_COLUMNS; i++) {
        trial->cells[i].bits = i < run->column_count ? row->cells[i] : 0;
    }
    return fl_trial_fits(run, trial);
}

static bool impossible(const char *path, const fl_run *run, fl_error *error) {
    return fl_fail(error, FL_BAD_INPUT, "%s is damaged: run %s has an impossible trial", path,
                   run->id);
}

bool fl_row_unpack_stored(const char *path, const fl_run *run, const void *row, fl_trial *trial,
                          fl_error *error) {
    return fl_row_unpack(run, row, trial) || impossible(path, run, error);
}

bool fl_unpack_rows(void *unpacker, const uint8_t *rows, size_t count, fl_error *error) {
    fl_unpacker *reader = unpacker;
    const size_t row_size = fl_row_size(reader->run);
    g_autofree fl_trial *trials = g_new(fl_trial, TRIALS_A_VISIT);
    size_t taken = 0;
    for (size_t i = 0; i < count; i++) {
        const fl_row *row = (const fl_row *)(rows + i * row_size);
        if (!fl_row_unpack(reader->run, row, &trials[taken]) || row->trial < reader->lowest) {
            return impossible(reader->path, reader->run, error);
        }
        reader->lowest = row->trial + 1;
        taken += row->trial >= reader->first && row->trial < reader->end;
        if (taken == TRIALS_A_VISIT || (taken > 0 && i + 1 == count)) {
            if (!reader->visit(reader->context, trials, taken, error)) {
                return false;
            }
            taken = 0;
        }
    }
    return true;
}
