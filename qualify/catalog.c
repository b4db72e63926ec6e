#include "qualify/catalog.h"

#include <string.h>

bool fl_test_is_product(const fl_test *test) {
    return test->open == fl_open_exact || test->open == fl_open_load;
}

static void add(GArray *tests, fl_test test) {
    const bool is_product = fl_test_is_product(&test);
    g_snprintf(test.name, sizeof test.name, "%s%s%s%s%s", test.family, is_product ? "-" : "",
               is_product ? fl_dtype_name(test.dtype) : "", test.member ? "-" : "",
               test.member ?: "");
    g_array_append_val(tests, test);
}

/* bf16 is what most of these devices will spend their lives on, so it gets the longest load. */
static void add_products(GArray *tests, fl_test test) {
    static const fl_dtype types[] = {FL_FP64, FL_FP32, FL_TF32, FL_INT8, FL_FP8, FL_FP16, FL_BF16};
    static const char *const shapes[] = {"square", "transformer"};
    const double weight = test.weight;
    test.unit = "op/s";
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        for (size_t j = 0; j < G_N_ELEMENTS(shapes); j++) {
            test.dtype = types[i];
            test.member = shapes[j];
            test.weight = test.open == fl_open_load && types[i] == FL_BF16 ? 3 * weight : weight;
            add(tests, test);
        }
    }
}

GArray *fl_catalog(void) {
    static const char *const directions[] = {"upload", "download"};
    static const char *const kernels[] = {"cg",    "stencil", "fft", "lu",
                                          "nbody", "kmeans",  "bfs", "blackscholes"};
    GArray *tests = g_array_new(false, false, sizeof(fl_test));
    add_products(tests, (fl_test){.family = "exact", .weight = 1.5, .open = fl_open_exact});
    for (size_t i = 0; i < G_N_ELEMENTS(directions); i++) {
        add(tests, (fl_test){.family = "transfer",
                             .weight = 1,
                             .unit = "B/s",
                             .member = directions[i],
                             .open = fl_open_transfer});
    }
    add(tests, (fl_test){.family = "memory", .weight = 14, .unit = "B/s", .open = fl_open_memory});
    for (size_t i = 0; i < G_N_ELEMENTS(kernels); i++) {
        add(tests,
            (fl_test){.family = "hpc", .weight = 0.75, .member = kernels[i], .open = fl_open_hpc});
    }
    add_products(tests, (fl_test){.family = "load", .weight = 3, .open = fl_open_load});
    /* Last, while the device is hot: this is the test that can name a multiprocessor. */
    add(tests, (fl_test){.family = "known-answer", .weight = 3, .open = fl_open_known_answer});
    return tests;
}

bool fl_test_is_chosen(const fl_test *test, const char *patterns) {
    g_auto(GStrv) globs = g_strsplit(patterns ?: "*", ",", -1);
    for (char **glob = globs; *glob; glob++) {
        if (g_pattern_match_simple(g_strstrip(*glob), test->name) ||
            strcmp(*glob, test->family) == 0) {
            return true;
        }
    }
    return false;
}

bool fl_check_test_patterns(const char *patterns, fl_error *error) {
    g_autoptr(GArray) tests = fl_catalog();
    g_auto(GStrv) globs = g_strsplit(patterns, ",", -1);
    for (char **glob = globs; *glob; glob++) {
        size_t i = 0;
        while (i < tests->len && !fl_test_is_chosen(&g_array_index(tests, fl_test, i), *glob)) {
            i++;
        }
        if (i == tests->len) {
            return fl_fail(error, FL_BAD_INPUT,
                           "no test matches '%s'; the families are exact, load, memory, transfer, "
                           "hpc and known-answer, with names such as load-bf16-square and hpc-cg",
                           *glob);
        }
    }
    return true;
}
