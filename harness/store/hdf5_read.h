/* Reading the finished runs of a results file. */
#pragma once

#include "harness/store/row.h"

typedef struct fl_hdf5_file fl_hdf5_file;

/* A file that is missing or empty opens, and has no runs. */
fl_hdf5_file *fl_hdf5_open(const char *path, fl_error *error);
void fl_hdf5_close(fl_hdf5_file *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fl_hdf5_file, fl_hdf5_close)

/* A new array that owns an outline (fl_run *) of every run, in the order of their ids. */
GPtrArray *fl_hdf5_outlines(fl_hdf5_file *file, fl_error *error);

/* The run with this UUID among such outlines, or NULL. */
const fl_run *fl_find_uuid(const GPtrArray *outlines, const char *uuid);

/* The new, whole description of a run that the file has. */
fl_run *fl_hdf5_load(fl_hdf5_file *file, const char *id, fl_error *error);

/* Fills `rows` with `count` of a run's rows, from the one at place `first`. */
bool fl_hdf5_read_rows(fl_hdf5_file *file, const fl_run *run, uint64_t first, size_t count,
                       uint8_t *rows, fl_error *error);

/* Streams a run's rows, from trial `first` or somewhat before it. */
bool fl_hdf5_rows(fl_hdf5_file *file, const fl_run *run, uint64_t first, fl_row_visitor visit,
                  void *context, fl_error *error);
