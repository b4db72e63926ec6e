#include "qualify/drills/integers.h"
#include "qualify/host_memory.h"
#include "tests/cli/driver.h"

#include <stdlib.h>

SCRATCH_SUITE(part);

/* The limits are the formats' own, and for fp8 the 14 bits that Hopper's accumulator keeps. */
Test(part, integers_are_exact_in_any_order_at_a_gpus_sizes) {
    const struct {
        fl_dtype dtype;
        fl_dtype as_multiplied;
        int64_t accumulator;
    } types[] = {{FL_FP64, FL_FP64, 1LL << 53}, {FL_FP32, FL_FP32, 1 << 24},
                 {FL_TF32, FL_FP16, 1 << 24},   {FL_FP16, FL_FP16, 1 << 24},
                 {FL_BF16, FL_BF16, 1 << 24},   {FL_FP8, FL_FP8, 1 << 13},
                 {FL_INT8, FL_INT8, INT32_MAX}};
    enum {
        ROWS = 12,
        LONGEST = 12288
    };
    static int32_t x[ROWS * LONGEST];
    static int32_t w[ROWS * LONGEST];
    int64_t y[ROWS * ROWS];
    for (size_t i = 0; i < 3 * G_N_ELEMENTS(types); i++) {
        const size_t k = (size_t[]){32, 4096, LONGEST}[i % 3];
        const fl_dtype narrow = types[i / 3].as_multiplied;
        const fl_dtype result = fl_dtype_of_product(types[i / 3].dtype);
        fl_draw_integers(&(fl_integers){types[i / 3].dtype, k, ROWS, ROWS, x, w, y},
                         fl_random_stream(i, "test", 0));
        for (size_t j = 0; j < 2 * (size_t)ROWS; j++) {
            const int32_t *row = x + j / ROWS * k;
            const int32_t *column = w + j % ROWS * k;
            double sum = 0;
            int64_t magnitudes = 0;
            size_t terms = 0;
            for (size_t term = 0; term < k; term++) {
                const double product =
                    fl_dtype_decode(narrow, fl_dtype_encode(narrow, row[term])) *
                    fl_dtype_decode(narrow, fl_dtype_encode(narrow, column[term]));
                sum += product;
                magnitudes += llabs((int64_t)product);
                terms += product != 0;
            }
            cr_assert_eq(fl_dtype_decode(result, fl_dtype_encode(result, sum)), (double)y[j]);
            cr_assert(y[j] != 0 && magnitudes < types[i / 3].accumulator);
            cr_assert(j % 4 == 3 ? terms == 1 : terms >= MIN(k / 2, 512), "%zu terms", terms);
        }
    }
}

Test(part, available_memory_is_the_least_that_any_control_group_leaves) {
    write_file("proc/meminfo", "MemTotal: 9000 kB\nMemAvailable:    8000 kB\n");
    cr_expect_eq(fl_available_host_memory("."), 8192000);

    write_file("proc/self/cgroup", "0::/job/step\n");
    write_file("sys/fs/cgroup/job/step/memory.max", "max\n");
    write_file("sys/fs/cgroup/job/memory.max", "5000000\n");
    write_file("sys/fs/cgroup/job/memory.current", "3000000\n");
    write_file("sys/fs/cgroup/job/memory.stat", "active_file 7\ninactive_file 500000\n");
    cr_expect_eq(fl_available_host_memory("."), 2500000);

    write_file("proc/self/cgroup", "5:cpu:/\n4:memory:/outside/the/container\n0::/\n");
    write_file("sys/fs/cgroup/memory/memory.limit_in_bytes", "1000000\n");
    write_file("sys/fs/cgroup/memory/memory.usage_in_bytes", "400000\n");
    cr_expect_eq(fl_available_host_memory("."), 600000);
}
