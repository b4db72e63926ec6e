/* Runs faulty-faultline, which is faulty.c's program, at the smallest sizes. */
#pragma once

#include "tests/cli/driver.h"

#include <stdint.h>
#include <string.h>

#define QUALIFY_SUITE(name) TestSuite(name, .init = prepare, .fini = leave_scratch)
void prepare(void);

/* Where there is one, sets the environment for so many of the stand-in's devices, with their NVML;
 * and otherwise skips the test. */
void use_stand_in(const char *count);

/* The first two cores that this process may use, as "cpu:N"; NULL if there is no such. New. */
char *core_name(unsigned place);

/* The JSON of `qualify` with this defect and these arguments, after checking its exit status. */
json_t *qualify(int status, const char *defect, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#define expect_text(object, path, wanted) cr_expect_str_eq(text(object, path), wanted)
#define expect_words(whole, words) cr_expect(strstr(whole, words), "no '%s' in: %s", words, whole)
