/* A predictor as bytes: a line that names the format, a checksum, then a GVariant, which is read in
 * well under a millisecond. It holds numbers alone, and nothing of the libraries that made them. */
#pragma once

#include "predictor/model/predictor.h"

/* Where a file is expected, this word stands for what comes with Faultline. */
#define FL_BUILT_IN "built-in"

GBytes *fl_predictor_bytes(const fl_predictor *predictor);

/* Fails with FL_BAD_INPUT for other bytes, or damaged ones. */
fl_predictor *fl_predictor_parse(GBytes *bytes, fl_error *error);

/* From a file, or the embedded one if `path` is NULL. `hash`, unless NULL, gets a new string. */
fl_predictor *fl_predictor_load(const char *path, char **hash, fl_error *error);

/* Whether the file begins as a predictor of any version does. */
bool fl_is_predictor_file(const char *path);
