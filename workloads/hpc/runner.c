/* faultline-kernel: one run of a stepped kernel, as a program for instruction faults.
 *
 *   faultline-kernel LIBRARY SYMBOL small|large SEED finite|any [NAME=VALUE...]
 *
 * `finite` says that the fault-free result is finite, so that any other is wrong.
 *
 * LIBRARY was built with faultline-cc, and is loaded twice. The steps run in the copy that the
 * compiler's runtime knows. Set-up and verification run in a copy that has a namespace of its own,
 * where the runtime cannot be seen, so no fault falls in them. A traced run verifies in the first
 * copy, to show how strict the verification is. */
#include "compiler/protocol.h"
#include "harness/stepped/problem.h"
#include "harness/stepped/spread.h"
#include "workloads/hpc/instructions.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

#pragma weak fl_runtime_end_faults

enum {
    LIBRARY = 1,
    SYMBOL,
    PRESET,
    SEED,
    RESULTS,
    SETTINGS
};

static const fl_kernel *load(Lmid_t space, char **argv) {
    void *library = dlmopen(space, argv[LIBRARY], RTLD_NOW | RTLD_LOCAL);
    const fl_kernel *kernel = library ? dlsym(library, argv[SYMBOL]) : NULL;
    if (!kernel) {
        fprintf(stderr, "%s\n", dlerror());
    }
    return kernel;
}

/* The first contents stay read-only, for verification. */
static bool copy_buffers(const fl_problem *problem, fl_image *working) {
    working->state = g_memdup2(problem->start.state, problem->kernel->state_bytes);
    for (size_t i = 0; i < problem->buffer_count; i++) {
        const fl_buffer_spec *buffer = &problem->buffers[i];
        fl_pages *array = &working->arrays[i];
        if (fl_buffer_is(buffer, FL_LIVE | FL_SCRATCHES)) {
            if (!fl_pages_map(array, buffer->bytes, i, false)) {
                return false;
            }
            memcpy(array->data, problem->start.arrays[i].data, buffer->bytes);
        }
        fl_buffer_point(buffer, working->state, array->data);
    }
    return true;
}

/* The hash tells an identical result from a tolerated one. */
static void report(const fl_problem *problem, const void *state, bool must_be_finite) {
    uint64_t hash = 0;
    for (size_t i = 0; i < problem->buffer_count; i++) {
        const fl_buffer_spec *buffer = &problem->buffers[i];
        if (fl_buffer_is(buffer, FL_RESULTS)) {
            hash = XXH3_64bits_withSeed(fl_buffer_in(buffer, state), buffer->bytes, hash);
        }
    }
    printf("result %016" PRIx64 "\n", hash);
    if (must_be_finite && fl_problem_has_non_finite(problem, state)) {
        printf("the result holds nan or inf\n");
    } else if (fl_problem_verify(problem, state) <= 1) {
        printf(FL_RUNNER_PASSED "\n");
    } else {
        printf("the error is over the tolerance\n");
    }
}

static fl_status run_steps(const fl_problem *problem, const fl_kernel *stepping,
                           bool must_be_finite) {
    fl_image working = {0};
    fl_stepper run = {.spread = fl_spread_serially};
    const bool copied = copy_buffers(problem, &working);
    while (copied && stepping->step(&run, working.state)) {
        run.step++;
    }
    if (copied && !run.stopped) {
        fl_problem judged = *problem;
        if (fl_runtime_end_faults && fl_runtime_end_faults()) {
            judged.kernel = stepping;
        }
        report(&judged, working.state, must_be_finite);
    } else {
        fprintf(stderr, "%s\n", copied ? run.stopped : "out of memory");
    }
    fl_image_clear(&working);
    return copied && !run.stopped ? FL_OK : FL_CANNOT_RUN;
}

int main(int argc, char **argv) {
    if (argc < SETTINGS) {
        fprintf(stderr, "`faultline inject --fault-in instruction` runs this program\n");
        return FL_BAD_INPUT;
    }
    const fl_kernel *stepping = load(LM_ID_BASE, argv);
    const fl_kernel *untouched = stepping ? load(LM_ID_NEWLM, argv) : NULL;
    if (!untouched) {
        return FL_CANNOT_RUN;
    }
    json_auto_t *settings = json_array();
    for (int i = SETTINGS; i < argc; i++) {
        json_array_append_new(settings, json_string(argv[i]));
    }
    const fl_problem_request request = {untouched, strcmp(argv[PRESET], "large") == 0,
                                        g_ascii_strtoull(argv[SEED], NULL, 10), settings, SIZE_MAX};
    fl_error error;
    g_autoptr(fl_problem) problem = fl_problem_new(&request, &error);
    if (!problem) {
        fprintf(stderr, "%s\n", error.message);
    }
    const bool must_be_finite = strcmp(argv[RESULTS], "finite") == 0;
    return (int)(problem ? run_steps(problem, stepping, must_be_finite) : error.status);
}
