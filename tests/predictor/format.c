/* The sample of format 1, which every later version must open. It was trained on programs whose
 * success rate is 0.2 + 0.4 a, and whose interruption rate is 0.1 + 0.2 b. */
#include "predictor/file.h"

#include <criterion/criterion.h>
#include <string.h>

#define SAMPLE FL_SOURCE_DIR "/tests/fixtures/format-1/predictor.model"

Test(format, a_predictor_of_version_1_gives_the_rates_that_it_learned) {
    fl_error error;
    g_autoptr(fl_predictor) predictor = fl_predictor_load(SAMPLE, NULL, &error);
    cr_assert(predictor, "%s", error.message);
    cr_expect_eq(predictor->programs, 20);
    json_auto_t *features = json_pack("{sfsf}", "a", 0.5, "b", 0.25);
    fl_prediction found;
    cr_assert(fl_method_predict(predictor->methods[FL_ALL_FEATURES], features, &found, &error));
    cr_expect_float_eq(found.rates.of[FL_SUCCESS], 0.4, 1e-6);
    cr_expect_float_eq(found.rates.of[FL_INTERRUPTION], 0.15, 1e-6);
    cr_expect_float_eq(found.rates.of[FL_SDC], 0.45, 1e-6);
}

Test(format, a_newer_predictor_is_refused_by_its_version) {
    char *data = NULL;
    gsize size = 0;
    cr_assert(g_file_get_contents(SAMPLE, &data, &size, NULL));
    data[strlen("Faultline predictor ")] = '7';
    g_autoptr(GBytes) bytes = g_bytes_new_take(data, size);
    fl_error error;
    cr_assert_null(fl_predictor_parse(bytes, &error));
    cr_expect_not_null(strstr(error.message, "format version 7"), "%s", error.message);
}
