#include "tests/robustness/program.h"

PROGRAM_SUITE(locales);

/* Turkish has a decimal comma, and there the small letter of I is not i. */
static void build_turkish(void) {
    int status = 0;
    if (!g_spawn_command_line_sync("localedef -i tr_TR -f ISO-8859-9 ./tr_TR", NULL, NULL, &status,
                                   NULL) ||
        status != 0) {
        cr_skip_test("localedef needs the package 'locales'");
    }
    g_setenv("LOCPATH", g_getenv("SCRATCH"), true);
    g_setenv("LSAN_OPTIONS", "detect_leaks=0", true); /* glibc's newlocale leaks a copy of it */
}

static char *results_in(const char *locale) {
    g_setenv("LC_ALL", locale, true);
    g_autofree char *arguments = g_strconcat("run études/suite.yaml -o ", locale, ".h5", NULL);
    json_auto_t *result = json_of(0, arguments);
    cr_expect_str_eq(text(result, "entries.0.images.0.file"), "ÎLE à.PNG");
    g_autofree char *report =
        g_strconcat("report --table trials --format csv --run 2 ", locale, ".h5", NULL);
    return output_of(0, report);
}

static void expect_as_in_utf8(const char *locale) {
    copy_file("images/a.png", "études/données/ÎLE à.PNG");
    write_file("études/données/LABELS.CSV", "IMAGE;LABEL\nîle à.png;DISC\n");
    write_file("études/ré.mtx", "%%MATRIXMARKET MATRIX ARRAY REAL SYMMETRIC\n2 2\n2.5\n0.5\n1.5\n");
    write_file(
        "études/suite.yaml",
        "defaults: {device: cpu, j: 1}\n"
        "entries:\n"
        "- {command: verify, workload: 'model:../model', images: données}\n"
        "- {command: inject, workload: cg, n: 2.5e1, set: [matrix=ré.mtx, tolerance=0.001]}\n");
    g_autofree char *expected = results_in("C.UTF-8");
    g_autofree char *found = results_in(locale);
    cr_expect_str_eq(found, expected);
}

Test(locales, accented_names_work_in_plain_c) {
    expect_as_in_utf8("C");
}

Test(locales, a_count_with_a_point_between_its_thousands_is_not_taken_as_a_smaller_one) {
    expect_message(2, "inject cg -n 100.000", "bad value '100.000' for --trials");
    expect_message(2, VERIFY_KERNEL "--set iterations=100.000", "expected a whole number");
}

Test(locales, a_suite_in_a_folder_named_in_latin_1_reads_no_file_from_elsewhere) {
    write_file("caf\xe9/suite.yaml", "entries: [{command: verify, workload: 'model:./model'}]");
    expect_message(2, "run caf*/suite.yaml", "is not UTF-8: rename it");
}

Test(locales, a_decimal_comma_and_a_dotless_i_change_nothing) {
    build_turkish();
    expect_as_in_utf8("tr_TR");
}
