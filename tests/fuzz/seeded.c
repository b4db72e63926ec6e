/* The fuzz targets on a fixed series of changed seeds. The targets hold the properties. */
#include "base/random.h"
#include "tests/fuzz/targets.h"

#include <criterion/criterion.h>
#include <glib.h>
#include <string.h>

static void mutate(GString *bytes, fl_random *random) {
    static const char *const words[] = {"-1", "0", "1e999", "4294967296", "9223372036854775807",
                                        "\"", ",", "\n",    "[]",         "null"};
    const size_t place = fl_random_below(random, bytes->len);
    const size_t span = 1 + fl_random_below(random, MIN(bytes->len - place, 24));
    const char *word = words[fl_random_below(random, G_N_ELEMENTS(words))];
    const size_t number = place + strcspn(bytes->str + place, "0123456789");
    switch (fl_random_below(random, 6)) {
    case 0:
        bytes->str[place] = (char)(bytes->str[place] ^ 1 << fl_random_below(random, 8));
        break;
    case 1:
        g_string_erase(bytes, (gssize)place, (gssize)span);
        break;
    case 2:
        g_string_insert_len(bytes, (gssize)fl_random_below(random, bytes->len), bytes->str + place,
                            (gssize)span);
        break;
    case 3:
        g_string_truncate(bytes, place);
        break;
    case 4:
        g_string_overwrite(bytes, place, word);
        break;
    default:
        g_string_erase(bytes, (gssize)number, (gssize)strspn(bytes->str + number, "0123456789"));
        g_string_insert(bytes, (gssize)number, word);
    }
}

static void exercise(const char *name, uint64_t rounds_a_seed) {
    const fuzz_target *target = fuzz_target_named(name);
    g_autofree char *folder = g_build_filename(FL_SOURCE_DIR, "tests/fuzz/seeds", name, NULL);
    g_autoptr(GDir) seeds = g_dir_open(folder, 0, NULL);
    size_t verdicts[2] = {0, 0};
    for (const char *file = NULL; (file = g_dir_read_name(seeds));) {
        g_autofree char *path = g_build_filename(folder, file, NULL);
        g_autofree char *seed = NULL;
        size_t size = 0;
        cr_assert(g_file_get_contents(path, &seed, &size, NULL));
        cr_expect(target->parse((const uint8_t *)seed, size), "%s is refused", path);
        for (uint64_t round = 0; round < rounds_a_seed; round++) {
            fl_random random = fl_random_stream(1, file, round);
            g_autoptr(GString) bytes = g_string_new_len(seed, (gssize)size);
            for (uint64_t change = 0; change <= round % 3 && bytes->len > 0; change++) {
                mutate(bytes, &random);
            }
            verdicts[target->parse((const uint8_t *)bytes->str, bytes->len)]++;
        }
    }
    cr_expect(verdicts[false] > 0 && verdicts[true] > 0, "%zu refused and %zu accepted",
              verdicts[false], verdicts[true]);
}

Test(fuzz, any_safetensors_file_is_refused_or_covered_by_finite_tensors) {
    exercise("safetensors", 1500);
}

Test(fuzz, any_table_is_refused_or_gives_classes_of_the_model) {
    exercise("labels", 300);
}

Test(fuzz, any_journal_is_passed_over_or_gives_possible_trials_in_order) {
    exercise("journal", 100);
}

Test(fuzz, any_matrix_is_refused_or_has_a_unit_diagonal_in_bounded_memory) {
    exercise("matrix-market", 1000);
}

Test(fuzz, any_plan_is_refused_or_has_usable_thresholds) {
    exercise("plan", 300);
}
