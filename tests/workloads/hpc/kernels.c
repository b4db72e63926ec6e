/* The kernels and their verifications. The `device` suite also runs on the stand-in and on GPUs. */
#include "harness/stepped/machine.h"
#include "tests/workloads/hpc/tiny.h"
#include "tests/workloads/session.h"
#include "workloads/hpc/hpc.h"

#include <complex.h>
#include <criterion/criterion.h>
#include <math.h>

/* A kernel's small preset, run to its end on the CPU. */
typedef struct {
    fl_problem *problem;
    fl_device *device;
    fl_machine machine;
} solved;

static solved solve(const char *name, int threads) {
    fl_error error;
    const fl_problem_request request = {fl_hpc_kernel(name), .seed = 7, .memory_bytes = 1 << 30};
    solved run = {fl_problem_new(&request, &error), fl_device_open("cpu", threads, &error), {0}};
    cr_assert(run.problem && run.device &&
              fl_machine_open(&run.machine, run.problem, run.device, FL_UNGUARDED, false, &error));
    cr_assert_eq(fl_machine_finish(&run.machine, false), FL_FINISHED);
    return run;
}

static void forget(solved *run) {
    fl_machine_close(&run->machine);
    fl_problem_free(run->problem);
    run->device->ops->close(run->device);
}

static const void *array_in(const solved *run, const void *state, const char *name) {
    size_t i = 0;
    while (strcmp(run->problem->buffers[i].name, name) != 0) {
        i++;
    }
    return fl_buffer_in(&run->problem->buffers[i], state);
}

Test(device, every_kernel_verifies_and_raises_no_false_alarm) {
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(tiny); i++) {
        g_autofree char *options = g_strdup_printf("%s seed=%zu protect=%s", tiny[i / 2].settings,
                                                   i, i % 2 ? "invariant" : "duplicate");
        bool passed = false;
        test_close(test_verification(&fl_hpc_workload, tiny[i / 2].name, options, &passed));
        cr_expect(passed, "%s %s", tiny[i / 2].name, options);
    }
}

Test(verification, rejects_one_wrong_element_and_nan_in_every_result) {
    for (size_t i = 0; i < G_N_ELEMENTS(tiny); i++) {
        solved run = solve(tiny[i].name, 1);
        void *state = run.machine.primary->state;
        cr_expect_leq(fl_problem_verify(run.problem, state), 1, "%s", tiny[i].name);
        for (size_t k = 0; k < run.problem->buffer_count; k++) {
            const fl_buffer_spec *buffer = &run.problem->buffers[k];
            for (size_t plant = 0; fl_buffer_is(buffer, FL_RESULTS) && plant < 4; plant++) {
                char *data = fl_buffer_in(buffer, state);
                const size_t at = plant % 2 ? buffer->count - 1 : 0;
                const uint64_t bits = fl_bits_at(buffer->dtype, data, at);
                const double wrong = fl_dtype_decode(buffer->dtype, bits) + 3;
                const double worst = fl_dtype_is_integer(buffer->dtype) ? -1e9 : NAN;
                fl_set_bits_at(buffer->dtype, data, at,
                               fl_dtype_encode(buffer->dtype, plant < 2 ? wrong : worst));
                cr_expect(!(fl_problem_verify(run.problem, state) <= 1),
                          "%s accepts a wrong %s[%zu]", tiny[i].name, buffer->name, at);
                fl_set_bits_at(buffer->dtype, data, at, bits);
            }
        }
        forget(&run);
    }
}

Test(verification, nbody_rejects_its_first_state_and_reversed_velocities) {
    solved run = solve("nbody", 1);
    const void *state = run.machine.primary->state;
    cr_expect_gt(fl_problem_verify(run.problem, run.problem->start.state), 1);
    float *velocity = (float *)array_in(&run, state, "velocity");
    for (size_t i = 0; i < run.problem->buffers[1].count; i += 5) {
        velocity[i] = -velocity[i];
        cr_expect(fabsf(velocity[i]) < 0.003 || fl_problem_verify(run.problem, state) > 1);
        velocity[i] = -velocity[i];
    }
    forget(&run);
}

Test(kernels, no_bit_depends_on_the_number_of_threads) {
    for (size_t i = 0; i < G_N_ELEMENTS(tiny); i++) {
        solved alone = solve(tiny[i].name, 1);
        solved shared = solve(tiny[i].name, 3);
        cr_expect(fl_instances_agree(alone.machine.primary, shared.machine.primary), "%s",
                  tiny[i].name);
        forget(&alone);
        forget(&shared);
    }
}

Test(kernels, the_fft_is_the_sum_that_defines_it) {
    solved run = solve("fft", 1);
    const size_t n = run.problem->buffers[0].count;
    const double *signal[] = {array_in(&run, run.problem->start.state, "real"),
                              array_in(&run, run.problem->start.state, "imaginary")};
    const double *spectrum[] = {array_in(&run, run.machine.primary->state, "real"),
                                array_in(&run, run.machine.primary->state, "imaginary")};
    for (size_t k = 1; k < n; k = 5 * k + 2) {
        double complex sum = 0;
        for (size_t j = 0; j < n; j++) {
            const double angle = -2 * M_PI * (double)(j * k % n) / (double)n;
            sum += (signal[0][j] + I * signal[1][j]) * cexp(I * angle);
        }
        cr_expect_lt(cabs(sum - (spectrum[0][k] + I * spectrum[1][k])), 1e-12);
    }
    forget(&run);
}

Test(kernels, bad_settings_are_refused_by_name) {
    static const char *const cases[][3] = {
        {"cg", "set=size=3", "settings are: matrix, n, tolerance, iterations"},
        {"cg", "set=n=2.5", "whole number from 2 to 400"},
        {"cg", "set=matrix=@", "not a regular file"},
        {"fft", "set=n=512", "power of 4"},
        {"lu", "set=n=100", "multiple of 32"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(test_session) session =
            test_open(&fl_hpc_workload, FL_COMMAND_VERIFY, cases[i][0], cases[i][1]);
        cr_assert(!session->workload && session->error.status == FL_BAD_INPUT);
        cr_expect(strstr(session->error.message, cases[i][2]), "%s", session->error.message);
    }
}
