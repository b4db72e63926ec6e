#include "harness/store/hdf5_layout.h"

void fl_hdf5_start(void) {
    /* The library's exit handler crashes on a file whose writing failed. */
    H5dont_atexit();
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

hid_t fl_hdf5_file_access(void) {
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    /* The 1.8 format has checksums on its metadata, and every reader in use knows it. */
    H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18);
    /* A file is never changed under its own name, so readers need no lock. */
    H5Pset_file_locking(access, false, true);
    /* Room for a few chunks of the widest rows. */
    H5Pset_cache(access, 0, 521, (size_t)4 << 20, 1);
    return access;
}

hid_t fl_hdf5_text_type(void) {
    const hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, H5T_VARIABLE);
    H5Tset_cset(type, H5T_CSET_UTF8);
    return type;
}

hid_t fl_hdf5_site_type(void) {
    g_auto(fl_hid) text = fl_hdf5_text_type();
    g_auto(fl_hid) dtype = H5Tenum_create(H5T_NATIVE_UINT);
    for (fl_dtype value = 0; value < FL_DTYPE_COUNT; value++) {
        H5Tenum_insert(dtype, fl_dtype_name(value), &value);
    }
    const hid_t type = H5Tcreate(H5T_COMPOUND, sizeof(fl_run_site));
    H5Tinsert(type, "name", offsetof(fl_run_site, name), text);
    H5Tinsert(type, "population", offsetof(fl_run_site, population), H5T_NATIVE_UINT64);
    H5Tinsert(type, "share", offsetof(fl_run_site, share), H5T_NATIVE_DOUBLE);
    H5Tinsert(type, "dtype", offsetof(fl_run_site, dtype), dtype);
    return type;
}

hid_t fl_hdf5_case_type(void) {
    g_auto(fl_hid) text = fl_hdf5_text_type();
    const hid_t real = H5T_NATIVE_DOUBLE;
    const hid_t type = H5Tcreate(H5T_COMPOUND, sizeof(fl_case));
    H5Tinsert(type, "name", offsetof(fl_case, name), text);
    H5Tinsert(type, "operations", offsetof(fl_case, operations), real);
    H5Tinsert(type, "bytes", offsetof(fl_case, bytes), real);
    H5Tinsert(type, "protection_operations", offsetof(fl_case, protection_operations), real);
    H5Tinsert(type, "protection_bytes", offsetof(fl_case, protection_bytes), real);
    return type;
}

hid_t fl_hdf5_sample_type(void) {
    const hid_t type = H5Tcreate(H5T_COMPOUND, sizeof(fl_sample_row));
    H5Tinsert(type, "case", offsetof(fl_sample_row, case_index), H5T_NATIVE_UINT32);
    H5Tinsert(type, "plain", offsetof(fl_sample_row, pair.plain), H5T_NATIVE_DOUBLE);
    H5Tinsert(type, "protected", offsetof(fl_sample_row, pair.protected), H5T_NATIVE_DOUBLE);
    return type;
}

/* The enumeration that h5py reads as a Boolean. */
static hid_t flag_type(void) {
    const hid_t type = H5Tenum_create(H5T_NATIVE_INT8);
    H5Tenum_insert(type, "FALSE", &(int8_t){0});
    H5Tenum_insert(type, "TRUE", &(int8_t){1});
    return type;
}

static hid_t fixed_columns(size_t row_size) {
    g_auto(fl_hid) flag = flag_type();
    g_auto(fl_hid) outcome = H5Tenum_create(H5T_NATIVE_UINT8);
    for (unsigned value = 0; value < FL_OUTCOME_COUNT; value++) {
        H5Tenum_insert(outcome, fl_outcome_name(value), &(uint8_t){(uint8_t)value});
    }
    g_auto(fl_hid) cause = H5Tenum_create(H5T_NATIVE_UINT8);
    for (unsigned value = 0; value < FL_CAUSE_COUNT; value++) {
        H5Tenum_insert(cause, fl_cause_name(value), &(uint8_t){(uint8_t)value});
    }
    const hid_t type = H5Tcreate(H5T_COMPOUND, row_size);
    H5Tinsert(type, "trial", offsetof(fl_row, trial), H5T_NATIVE_UINT64);
    H5Tinsert(type, "site", offsetof(fl_row, site), H5T_NATIVE_UINT32);
    H5Tinsert(type, "position", offsetof(fl_row, position), H5T_NATIVE_UINT64);
    H5Tinsert(type, "bit", offsetof(fl_row, bit), H5T_NATIVE_INT16);
    H5Tinsert(type, "mask", offsetof(fl_row, mask), H5T_NATIVE_UINT64);
    H5Tinsert(type, "replaces", offsetof(fl_row, replaces), flag);
    H5Tinsert(type, "weight", offsetof(fl_row, weight), H5T_NATIVE_DOUBLE);
    H5Tinsert(type, "before", offsetof(fl_row, before), H5T_NATIVE_UINT64);
    H5Tinsert(type, "after", offsetof(fl_row, after), H5T_NATIVE_UINT64);
    H5Tinsert(type, "outcome", offsetof(fl_row, outcome), outcome);
    H5Tinsert(type, "cause", offsetof(fl_row, cause), cause);
    H5Tinsert(type, "protected_outcome", offsetof(fl_row, protected_outcome), outcome);
    H5Tinsert(type, "protected_cause", offsetof(fl_row, protected_cause), cause);
    H5Tinsert(type, "detected", offsetof(fl_row, detected), flag);
    return type;
}

hid_t fl_hdf5_trial_type(const fl_run *run) {
    const hid_t cell_types[] = {
        [FL_COLUMN_INTEGER] = H5T_NATIVE_INT64,
        [FL_COLUMN_REAL] = H5T_NATIVE_DOUBLE,
        [FL_COLUMN_BITS] = H5T_NATIVE_UINT64,
    };
    const hid_t type = fixed_columns(fl_row_size(run));
    for (size_t i = 0; i < run->column_count; i++) {
        if (H5Tinsert(type, run->columns[i].name, sizeof(fl_row) + i * sizeof(fl_cell),
                      cell_types[run->columns[i].type]) < 0) {
            H5Tclose(type);
            return H5I_INVALID_HID;
        }
    }
    return type;
}

hid_t fl_hdf5_select_rows(hid_t dataset, hsize_t first, hsize_t count) {
    const hid_t space = H5Dget_space(dataset);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, &first, NULL, &count, NULL);
    return space;
}
