/* Writing the records of a node and of its devices. */
#pragma once

#include "reports/qualification/members.h"

/* A new record of a device that has done nothing yet. */
json_t *fl_device_record_new(const char *id, const char *kind);

/* The device's record of this test, borrowed; or NULL. */
json_t *fl_record_test(const json_t *device, const char *name);

/* Adds a sentence to the record's "reasons". `kind` is a word for programs. */
void fl_add_reason(json_t *record, fl_verdict verdict, const char *kind, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* Adds a sentence to the array `list`, such as "notes". */
void fl_add_sentence(json_t *record, const char *list, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
