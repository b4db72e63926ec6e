/* The names and types of the results file, shared by its reader and its writer. */
#pragma once

#include "harness/store/row.h"

#include <hdf5.h>

#define FL_FORMAT_NAME "faultline results"

/* Any HDF5 identifier, for g_auto. */
typedef hid_t fl_hid;
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(fl_hid, H5Idec_ref, H5I_INVALID_HID)

enum {
    FL_CHUNK_ROWS = 8192
};

/* A row of "samples". */
typedef struct {
    uint32_t case_index;
    fl_pair pair;
} fl_sample_row;

/* Starts the library, quietly. It comes before any other use of HDF5. */
void fl_hdf5_start(void);

/* These give new identifiers. The types describe memory: a `char *`, an fl_run_site, an fl_case,
 * an fl_sample_row and an fl_row. The last is invalid if two columns share a name. */
hid_t fl_hdf5_file_access(void);
hid_t fl_hdf5_text_type(void);
hid_t fl_hdf5_site_type(void);
hid_t fl_hdf5_case_type(void);
hid_t fl_hdf5_sample_type(void);
hid_t fl_hdf5_trial_type(const fl_run *run);

/* A new selection of `count` rows of a one-dimensional dataset. */
hid_t fl_hdf5_select_rows(hid_t dataset, hsize_t first, hsize_t count);
