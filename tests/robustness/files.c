/* Folders that cannot be written, and results files that are not ours or not whole. */
#include "tests/robustness/program.h"

#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

PROGRAM_SUITE(files);

/* The programs that this process starts are then bound by permissions, even as root. */
static void obey_permissions(void) {
    if (geteuid() == 0 && prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE) != 0) {
        cr_skip_test("root cannot give up its power over permissions here");
    }
}

static void expect_contents(const char *path, GBytes *expected) {
    g_autoptr(GBytes) bytes = read_bytes(path);
    cr_expect(g_bytes_equal(bytes, expected), "%s has changed", path);
}

Test(files, a_read_only_folder_can_be_read_from_and_refuses_writers) {
    obey_permissions();
    g_autoptr(GBytes) before = read_bytes(FIXTURES "format-1/results.h5");
    copy_file(FIXTURES "format-1/results.h5", "archive/results.h5");
    cr_assert_eq(chmod("archive", 0500), 0);
    expect_message(3, VERIFY_KERNEL "-o archive/results.h5", "Permission denied");
    expect_message(3, "report archive/results.h5 -o archive/report.md", "Permission denied");
    g_free(output_of(0, "report archive/results.h5"));
    expect_files("archive", "results.h5 ");
    expect_contents("archive/results.h5", before);
    chmod("archive", 0700);
}

Test(files, a_read_only_results_file_is_not_replaced) {
    obey_permissions();
    g_autoptr(GBytes) before = read_bytes(FIXTURES "format-1/results.h5");
    copy_file(FIXTURES "format-1/results.h5", "archive/results.h5");
    cr_assert_eq(chmod("archive/results.h5", 0400), 0);
    expect_message(3, VERIFY_KERNEL "-o archive/results.h5", "Permission denied");
    expect_files("archive", "results.h5 ");
    expect_contents("archive/results.h5", before);
}

static void expect_all_to_refuse(const char *words) {
    static const char *const commands[] = {
        "verify cg -o bad/results.h5",     "report bad/results.h5",
        "replay bad/results.h5 0",         "plan bad/results.h5 -o bad/plan.json",
        "compare good.h5 bad/results.h5",  "merge good.h5 bad/results.h5 -o bad/merged.h5",
        "merge good.h5 -o bad/results.h5",
    };
    g_autoptr(GBytes) before = read_bytes("bad/results.h5");
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        expect_message(2, commands[i], words);
    }
    expect_files("bad", "results.h5 ");
    expect_contents("bad/results.h5", before);
}

Test(files, every_command_refuses_a_cut_or_foreign_results_file_and_leaves_it_alone) {
    copy_file(FIXTURES "format-1/results.h5", "good.h5");
    write_file("bad/results.h5", "my thesis");
    expect_all_to_refuse("not a Faultline results file");
    copy_file("good.h5", "bad/results.h5");
    cr_assert_eq(truncate("bad/results.h5", 5000), 0);
    expect_all_to_refuse("damaged or cut short");
}
