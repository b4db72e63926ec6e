/* Runs the toy program as a user would, each test in a scratch folder of its own. Commands go
 * through the shell, with `toy-faultline` on the path; $PROGRAM names another. */
#pragma once

#include <criterion/criterion.h>
#include <glib.h>
#include <jansson.h>

#define SCRATCH_SUITE(name) TestSuite(name, .init = enter_scratch, .fini = leave_scratch)
void enter_scratch(void);
void leave_scratch(void);

void write_file(const char *path, const char *text);

/* Checks the names in a folder against a regular expression. They are sorted, hidden ones included,
 * and each is followed by a space. */
void expect_files(const char *folder, const char *pattern);

/* Checks the exit status of `toy-faultline ARGUMENTS`, and returns its standard output. */
char *output_of(int status, const char *arguments);

/* The same with --json, which must print one object and nothing else. */
json_t *json_of(int status, const char *arguments);

/* Checks the exit status, and that standard error holds `words`. */
void expect_message(int status, const char *arguments, const char *words);

/* The trials table of a results file, as CSV. */
char *trials_of(const char *path);

/* A member by its path, such as "rates.sdc.low" or "results.0.seconds"; it must exist. */
json_t *member(json_t *object, const char *path);
double number(json_t *object, const char *path);
const char *text(json_t *object, const char *path);

/* A shell command that runs behind the test, in a process group of its own. */
typedef struct {
    GPid pid;
    FILE *messages; /* its standard error */
} background;

background start(const char *command);

/* Reads standard error up to a line with these words, and returns what follows them there. */
char *await_message(const background *process, const char *words);

/* Returns the wait status. */
int await_end(background *process);
