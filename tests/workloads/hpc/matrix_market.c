#include "harness/stepped/problem.h"
#include "tests/workloads/session.h"
#include "workloads/hpc/hpc.h"

#include <criterion/criterion.h>
#include <math.h>
#include <unistd.h>

#define BANNER "%%MatrixMarket matrix "

/* Returns the setting that names the file, which the caller removes. */
static char *write_matrix(const char *text) {
    g_autofree char *path = NULL;
    close(g_file_open_tmp("faultline-XXXXXX.mtx", &path, NULL));
    cr_assert(g_file_set_contents(path, text, -1, NULL));
    return g_strconcat("matrix=", path, NULL);
}

/* The matrix is tridiagonal, of order 3. */
static void expect_entries(const char *text, double upper, double lower) {
    g_autofree char *setting = write_matrix(text);
    json_auto_t *settings = json_pack("[s]", setting);
    const fl_problem_request request = {fl_hpc_kernel("cg"), .settings = settings,
                                        .memory_bytes = 1 << 20};
    fl_error error;
    g_autoptr(fl_problem) problem = fl_problem_new(&request, &error);
    unlink(strchr(setting, '=') + 1);
    cr_assert(problem, "%s: %s", text, error.message);
    const int32_t row_start[] = {0, 2, 5, 7};
    const int32_t columns[] = {0, 1, 0, 1, 2, 1, 2};
    const double values[] = {1, upper, upper, 1, lower, lower, 1};
    cr_assert_arr_eq(problem->start.arrays[0].data, row_start, sizeof row_start, "%s", text);
    cr_assert_arr_eq(problem->start.arrays[1].data, columns, sizeof columns, "%s", text);
    for (size_t k = 0; k < G_N_ELEMENTS(values); k++) {
        cr_expect_float_eq(fl_value_at(FL_FP64, problem->start.arrays[2].data, k), values[k],
                           1e-15);
    }
}

Test(matrix_market, every_usual_form_gives_the_same_matrix) {
    static const char *const forms[] = {
        BANNER "coordinate real symmetric\n3 3 5\n1 1 4\n2 1 -1\n2 2 16\n3 2 2\n3 3 1\n",
        "\xef\xbb\xbf" BANNER "Coordinate REAL Symmetric\r\n% made by hand\r\n%\r\n\r\n 3\t3 5 \r\n"
        "3 3 1.0D+00\r\n1 2 -1.\r\n% more\r\n2 2 1.6e1\r\n\r\n2 3 +2\r\n1 1 4",
        BANNER "coordinate integer general\n3 3 8\n1 1 4\n2 1 -1\n1 2 -1\n2 2 16\n3 2 2\n2 3 2\n"
               "3 3 1\n1 3 0\n\n",
        BANNER "array real symmetric\n3 3\n4\n-1\n0\n16\n2\n1\n",
        BANNER "array real general\n3 3\n4\n-1\n0\n-1\n16\n2\n0\n2\n1\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        expect_entries(forms[i], -1.0 / (2 * 4), 2.0 / (4 * 1));
    }
}

Test(matrix_market, a_pattern_is_its_laplacian_plus_the_identity) {
    expect_entries(BANNER "coordinate pattern symmetric\n3 3 3\n2 1\n3 2\n3 3\n", -1 / sqrt(2 * 3),
                   -1 / sqrt(3 * 2));
}

Test(matrix_market, bad_files_are_refused_with_their_cause) {
    static const char *const cases[][2] = {
        {"3 3 1\n1 1 1\n", "does not start like"},
        {BANNER "coordinate complex hermitian\n1 1 1\n1 1 1 0\n", "real, integer or pattern"},
        {BANNER "coordinate real general\n2 3 2\n1 1 1\n2 2 1\n", "must be square"},
        {BANNER "coordinate real symmetric\n2 2 3\n1 1 1\n2 2 1\n", "ends after 2 of its 3"},
        {BANNER "coordinate real symmetric\n1 1 1\n1 1 1\n1 1 1\n", "line 4"},
        {BANNER "coordinate real symmetric\n2 2 2\n0 0 1\n1 1 1\n", "from 1 to 2"},
        {BANNER "coordinate real symmetric\n1 1 1\n1 1 1,5\n", "line 3"},
        {BANNER "coordinate real symmetric\n1 1 1\n1 1 nan\n", "finite"},
        {BANNER "coordinate real symmetric\n9 9 900000000\n", "too short"},
        {BANNER "coordinate real symmetric\n2 2 4\n1 1 4\n2 2 4\n1 2 1\n2 1 1\n", "twice"},
        {BANNER "coordinate real general\n2 2 3\n1 1 4\n2 2 4\n1 2 1\n", "not symmetric"},
        {BANNER "coordinate real symmetric\n2 2 2\n1 1 1\n2 2 -1\n", "diagonal entry 2 is -1"},
        {BANNER "array real symmetric\n2 2\n1\n2\n1\n", "not positive definite"},
        /* Only the run can tell: the eigenvalues are 1.6, 1.6 and -0.2; then 3, 3 and 0. */
        {BANNER "array real symmetric\n3 3\n1\n-.6\n-.6\n1\n-.6\n1\n", "not positive definite"},
        {BANNER "array real symmetric\n3 3\n2\n-1\n-1\n2\n-1\n2\n", "not positive definite"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *setting = write_matrix(cases[i][0]);
        g_autofree char *options = g_strconcat("set=", setting, NULL);
        g_autoptr(test_session) session =
            test_open(&fl_hpc_workload, FL_COMMAND_VERIFY, "cg", options);
        unlink(strchr(setting, '=') + 1);
        bool passed = false;
        cr_assert(!session->workload ||
                      !fl_hpc_workload.verify(session->workload, &passed, &session->error),
                  "%s", cases[i][0]);
        cr_expect(session->error.status == FL_BAD_INPUT &&
                      strstr(session->error.message, cases[i][1]),
                  "%s: %s", cases[i][0], session->error.message);
    }
}

static void expect_no_false_alarm(const char *setting) {
    g_autofree char *options = g_strconcat("protect=invariant set=", setting, NULL);
    bool passed = false;
    test_close(test_verification(&fl_hpc_workload, "cg", options, &passed));
    cr_expect(passed, "%s", setting);
}

/* `band` runs from the diagonal outwards. */
static void expect_no_false_alarm_on_band(int order, const int *band, int width) {
    g_autoptr(GString) text = g_string_new(BANNER "coordinate integer symmetric\n");
    g_string_append_printf(text, "%d %d %d\n", order, order,
                           order * width - width * (width - 1) / 2);
    for (int k = 0; k < width; k++) {
        for (int column = 1; column + k <= order; column++) {
            g_string_append_printf(text, "%d %d %d\n", column + k, column, band[k]);
        }
    }
    g_autofree char *setting = write_matrix(text->str);
    expect_no_false_alarm(setting);
    unlink(strchr(setting, '=') + 1);
}

Test(matrix_market, rounding_raises_no_alarm_on_hard_systems) {
    expect_no_false_alarm_on_band(3000, (const int[]){2, -1}, 2);
    expect_no_false_alarm_on_band(200, (const int[]){6, -4, 1}, 3);
    expect_no_false_alarm("tolerance=1e-13");
}
