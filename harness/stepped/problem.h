/* A stepped kernel after its `setup`: its buffers, and their first contents. */
#pragma once

#include "base/dtype.h"
#include "base/error.h"
#include "harness/stepped/pages.h"
#include "include/faultline.h"

#include <glib.h>
#include <jansson.h>

/* Sets of fl_roles. */
enum {
    FL_INPUTS = 1 << FL_ROLE_INPUT,
    FL_RESULTS = 1 << FL_ROLE_RESULT,
    FL_SCRATCHES = 1 << FL_ROLE_SCRATCH,
    FL_CARRIED = 1 << FL_ROLE_STATE | FL_RESULTS,
    FL_LIVE = FL_INPUTS | FL_CARRIED,
    FL_INVARIANT_DATA = 1 << FL_ROLE_CHECKSUM,
};

typedef struct {
    char *name;
    size_t field; /* the offset of its pointer in the state */
    fl_dtype dtype;
    size_t count;
    size_t bytes;
    fl_role role;
} fl_buffer_spec;

/* A run between two steps, on the host. The pointers in `state` mean nothing. */
typedef struct {
    size_t step;
    void *state;
    fl_pages arrays[FL_MAX_BUFFERS]; /* of the buffers that it holds */
} fl_image;

typedef struct {
    const fl_kernel *kernel;
    bool large;
    uint64_t seed;
    const json_t *settings; /* an array of "NAME=VALUE"; may be NULL */
    size_t memory_bytes;    /* that the buffers may take */
} fl_problem_request;

typedef struct {
    const fl_kernel *kernel;
    fl_setup declared; /* for its costs and `check_every` */
    size_t buffer_count;
    fl_buffer_spec buffers[FL_MAX_BUFFERS];
    fl_image start;     /* read-only; the pointers in its state are to its arrays */
    json_t *parameters; /* every number that `setup` asked for, with its value */
    json_t *files;      /* the hash of every file that it read */
    json_t *remarks;
} fl_problem;

/* Runs the kernel's `setup`. Fails with FL_BAD_INPUT if that refuses, or leaves a setting unused.
 */
fl_problem *fl_problem_new(const fl_problem_request *request, fl_error *error);
void fl_problem_free(fl_problem *problem);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fl_problem, fl_problem_free)

bool fl_buffer_is(const fl_buffer_spec *buffer, unsigned roles);
size_t fl_problem_bytes(const fl_problem *problem, unsigned roles);

/* A buffer's pointer in a state. */
char *fl_buffer_in(const fl_buffer_spec *buffer, const void *state);
void fl_buffer_point(const fl_buffer_spec *buffer, void *state, const void *data);

/* The kernel's verification of the results that `state` points to, on the host. */
double fl_problem_verify(const fl_problem *problem, const void *state);

/* Whether a floating-point result that `state` points to holds a NaN or an infinity. */
bool fl_problem_has_non_finite(const fl_problem *problem, const void *state);

/* Frees an image's memory, and leaves it empty. */
void fl_image_clear(fl_image *image);
