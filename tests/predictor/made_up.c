#include "tests/predictor/made_up.h"

#include "base/random.h"
#include "predictor/sources.h"

#include <criterion/criterion.h>
#include <math.h>

static fl_record *made_up_program(size_t number) {
    fl_random random = fl_random_stream(1, "program", number);
    double draws[5];
    for (size_t i = 0; i < G_N_ELEMENTS(draws); i++) {
        draws[i] = fl_random_unit(&random);
    }
    const double successes = round(290 + 400 * draws[0] + 20 * draws[3]);
    const double interruptions = round(90 + 100 * draws[1] + 20 * draws[4]);
    fl_record *record = fl_record_new();
    g_autofree char *name = g_strdup_printf("program%03zu", number);
    g_autofree char *family = g_strdup_printf("family%zu", number / 3);
    fl_record_set(record, FL_NAME, name);
    fl_record_set(record, FL_FAMILY, family);
    record->numbers[FL_TRIALS] = 1000;
    record->numbers[FL_EVENTS + FL_SUCCESS] = successes;
    record->numbers[FL_EVENTS + FL_INTERRUPTION] = interruptions;
    record->numbers[FL_EVENTS + FL_SDC] = 1000 - successes - interruptions;
    json_object_update_new(record->features,
                           json_pack("{sfsfsfsfsfsf}", "paris.cause", draws[0], "own.cause",
                                     draws[1], "paris.noise", draws[2], "paris.constant", 0.25,
                                     "estimate.success", successes / 1000 - 0.2 * draws[1],
                                     "estimate.interruption", interruptions / 1000));
    return record;
}

GPtrArray *made_up_programs(size_t first, size_t count) {
    GPtrArray *dataset = fl_dataset_new();
    for (size_t i = first; i < first + count; i++) {
        fl_dataset_add(dataset, made_up_program(i));
    }
    return dataset;
}

void write_programs(const char *path, const GPtrArray *dataset) {
    FILE *stream = fopen(path, "we");
    fl_error error;
    cr_assert(stream && fl_dataset_write_csv(dataset, stream, &error) && fclose(stream) == 0);
}

fl_study *study_of(const GPtrArray *dataset, const char *regressors, size_t jobs) {
    g_auto(GStrv) names = g_strsplit(regressors, ",", -1);
    fl_error error;
    fl_study *study = fl_conduct_study(
        &(fl_study_request){.dataset = dataset, .seed = 1, .jobs = jobs, .regressors = names},
        &error);
    cr_assert(study, "%s", error.message);
    return study;
}
