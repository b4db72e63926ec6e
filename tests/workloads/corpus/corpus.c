#include "workloads/corpus/corpus.h"

#include "tests/cli/driver.h"
#include "workloads/suites/suites.h"

#include <string.h>

static void enter_with_the_real_program(void) {
    enter_scratch();
    g_setenv("PROGRAM", FL_BINARY_DIR "/bin/faultline", true);
}

TestSuite(corpus, .init = enter_with_the_real_program, .fini = leave_scratch);

Test(corpus, the_suite_labels_each_of_the_hundred_programs_once) {
    const fl_built_in_suite *suite = fl_built_in_suites;
    while (strcmp(suite->name, "corpus") != 0) {
        suite++;
    }
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (const fl_corpus_program *each = fl_corpus_programs; each->name; each++) {
        g_autofree char *entry = g_strdup_printf("\"corpus:%s\"", each->name);
        cr_expect(strstr(suite->text, entry), "the suite lacks %s", entry);
        cr_expect(g_hash_table_add(names, (char *)each->name), "two are named %s", each->name);
    }
    g_auto(GStrv) pieces = g_strsplit(suite->text, "\"corpus:", -1);
    cr_expect_eq(g_hash_table_size(names), 100);
    cr_expect_eq(g_strv_length(pieces), 101);
}

Test(corpus, every_program_verifies_with_no_fault_and_has_the_intended_size,
     .disabled = !HAS_ALL_PROGRAMS) {
    g_autoptr(GString) suite = g_string_new("entries:\n");
    for (const fl_corpus_program *each = fl_corpus_programs; each->name; each++) {
        g_string_append_printf(suite, "- {command: verify, workload: 'corpus:%s'}\n", each->name);
    }
    write_file("all.yaml", suite->str);
    json_auto_t *result = json_of(0, "run all.yaml");
    for (size_t i = 0; fl_corpus_programs[i].name; i++) {
        json_t *entry = json_array_get(member(result, "entries"), i);
        const double instructions = number(entry, "instructions");
        cr_expect(json_is_true(member(entry, "passed")), "%s", fl_corpus_programs[i].name);
        cr_expect(instructions > 2e5 && instructions < 3e6, "%s executes %g instructions",
                  fl_corpus_programs[i].name, instructions);
    }
}

/* Heapsort prints only its verdict, and exits 1 if that is a failure. */
Test(corpus, a_failed_verification_is_an_sdc_and_a_crash_an_interruption) {
    json_auto_t *result = json_of(0, "inject corpus:heapsort -n 100 -j 1");
    cr_expect_str_eq(text(result, "family"), "sorting");
    g_autofree char *trials = trials_of("results.h5");
    cr_expect(strstr(trials, "sdc,wrong_result"));
    cr_expect(strstr(trials, "interruption,crash"));
    cr_expect_not(strstr(trials, "exit_status"));
    g_autofree char *replayed = output_of(0, "replay results.h5 7");
    cr_expect(strstr(replayed, "reproduced"), "%s", replayed);
}

/* Its verification is loose, and it prints many digits. */
Test(corpus, printed_results_are_compared_unless_the_user_ignores_them,
     .disabled = !HAS_ALL_PROGRAMS) {
    json_auto_t *compared = json_of(0, "inject corpus:spring_chain -n 150 -j 1");
    json_auto_t *ignored = json_of(0, "inject corpus:spring_chain -n 150 -j 1 --ignore '[0-9]'");
    cr_expect_gt(number(compared, "rates.sdc.value"), number(ignored, "rates.sdc.value"));
    cr_expect_gt(number(ignored, "rates.sdc.value"), 0);
    cr_expect(strstr(text(ignored, "criterion"), "ignoring"));
}

Test(corpus, a_pattern_of_the_user_is_required_as_well) {
    g_free(output_of(1, "verify corpus:heapsort --pass absent"));
}

Test(corpus, an_unknown_name_is_refused_and_list_gives_the_known_ones) {
    expect_message(2, "verify corpus:heap", "there is no workload 'corpus:heap'");
    g_autofree char *offer = output_of(0, "list");
    for (const fl_corpus_program *each = fl_corpus_programs; each->name; each++) {
        cr_expect(strstr(offer, each->name), "%s is not listed", each->name);
    }
}
