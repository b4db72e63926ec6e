/* A program's source text, stored with its campaign so that a report needs no other file. */
#pragma once

#include "workloads/program/catalog.h"

/* Sets the fact "sources": each file's label to its text. It leaves out system headers, files that
 * are missing or large, and files changed since the build, whose lines may have moved. */
void fl_record_sources(fl_context *context, const fl_catalog *catalog);
