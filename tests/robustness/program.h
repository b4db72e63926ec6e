/* The real program, in a scratch folder that holds ./model and ./images: the trained fixture, and
 * one picture. */
#pragma once

#include "tests/cli/driver.h"

#define FIXTURES FL_SOURCE_DIR "/tests/fixtures/"
#define VERIFY_MODEL "verify model:./model --images images --device cpu -j 1 "
#define VERIFY_KERNEL "verify cg --device cpu -j 1 "

#define PROGRAM_SUITE(name) TestSuite(name, .init = enter_with_program, .fini = leave_scratch)
void enter_with_program(void);

GBytes *read_bytes(const char *path);
void write_bytes(const char *path, const void *bytes, size_t size);
void copy_file(const char *from, const char *to);
