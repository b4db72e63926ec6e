/* The tutorial's kernel, as `nvcc -x cu` reads it. */
#include "examples/decay.c" // NOLINT(bugprone-suspicious-include)
