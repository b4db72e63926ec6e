/* A qualification's documents, from an array of loaded runs (fl_run *). */
#pragma once

#include "base/error.h"

#include <glib.h>
#include <stdio.h>

/* A suite for each device: its verdict, then a case for each test. */
bool fl_write_qualification_junit(const GPtrArray *runs, FILE *stream, fl_error *error);

/* One printed page, of one run. */
bool fl_write_certificate(const GPtrArray *runs, FILE *stream, fl_error *error);
