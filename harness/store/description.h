/* A run as JSON, the form in which both the journal and the results file describe it. */
#pragma once

#include "harness/store/run.h"

enum {
    FL_FORMAT_VERSION = 1
};

/* A new object with all but the run's id, facts, sites and cases. */
json_t *fl_description_of(const fl_run *run);

/* A new outline from such an object; NULL if the object is NULL or is not one. */
fl_run *fl_description_parse(json_t *description);

/* Fails, naming the file and both versions, unless this program reads that version. */
bool fl_check_format_version(const char *path, uint64_t version, fl_error *error);

/* A new string, or an array of strings from a NULL-terminated list; JSON's null for NULL. Bytes
 * that are not UTF-8 become U+FFFD. */
json_t *fl_json_text(const char *text);
json_t *fl_json_texts(char *const *texts);

/* XXH3's 128 bits, in hexadecimal. The order of an object's members has no effect. */
void fl_hash_bytes(const void *bytes, size_t size, char hash[FL_KEY_SIZE]);
void fl_hash_json(const json_t *value, char hash[FL_KEY_SIZE]);

/* The same of a build, as a new string: the program at `path` and its GPU libraries. */
json_t *fl_hash_program(const char *path);
