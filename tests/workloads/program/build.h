/* Builds the programs that tests inject into, and reads their trials. */
#pragma once

#include "tests/cli/driver.h"

/* A scratch folder, in which the driver runs `faultline` and the compilers are on the path. */
#define PROGRAM_SUITE(name) TestSuite(name, .init = enter_program_scratch, .fini = leave_scratch)
void enter_program_scratch(void);

/* Runs a shell command, which must succeed, and returns its standard output. */
char *shell_output(const char *command);
void shell(const char *command);

/* Writes `source` as p.c, and builds it as ./p with the usual headers included. */
void build(const char *options, const char *source);

/* The trials of the latest run in results.h5, each an object of its columns' texts. */
json_t *latest_trials(void);

/* How many of them have this text in this column. */
size_t count_where(json_t *trials, const char *column, const char *value);

/* Runs `faultline inject ARGUMENTS`, and checks the exact rates. */
void expect_rates(const char *arguments, double sdc, double interruption);
