#include "predictor/sources.h"
#include "tests/cli/driver.h"
#include "tests/predictor/made_up.h"

#include <math.h>

#define HEADER "name,suite,instructions,trials,success,sdc,interruption,share\n"

SCRATCH_SUITE(data);

static GPtrArray *parse(const char *text) {
    GPtrArray *dataset = fl_dataset_new();
    fl_error error;
    cr_assert(fl_dataset_parse_csv(dataset, text, &error), "%s", error.message);
    return dataset;
}

static double share_of(const fl_record *record) {
    return json_number_value(json_object_get(record->features, "share"));
}

Test(data, csv_keeps_every_bit_and_text_that_looks_like_a_formula) {
    g_autoptr(GPtrArray) dataset = made_up_programs(0, 5);
    fl_record_set(dataset->pdata[0], FL_INPUT, "-n 3, \"é\"; =1");
    write_programs("programs.csv", dataset);
    g_autoptr(GPtrArray) read = fl_dataset_new();
    fl_error error;
    cr_assert(fl_dataset_read(read, "programs.csv", NULL, &error), "%s", error.message);
    g_autofree char *before = fl_dataset_hash(dataset);
    g_autofree char *after = fl_dataset_hash(read);
    cr_expect_str_eq(before, after);
    cr_expect_str_eq(((fl_record *)read->pdata[0])->texts[FL_INPUT], "-n 3, \"é\"; =1");
}

Test(data, a_spreadsheets_title_semicolons_capitals_and_remarks_change_nothing) {
    g_autoptr(GPtrArray) dataset = parse("Our programs;;\r\n\r\nShare;Name;Trials;SDC;Success;"
                                         "Interruption;Note;\r\n0.5;a;100;20;70;10;ok;\r\n;;;\r\n");
    cr_assert_eq(dataset->len, 1);
    cr_expect(fl_record_rate(dataset->pdata[0], FL_SDC) == 0.2 &&
              share_of(dataset->pdata[0]) == 0.5);
}

Test(data, a_bad_row_is_refused_with_its_line_and_cause) {
    static const char *const cases[][2] = {
        {HEADER "a,,,100,70,20,11,0.5\n", "line 2: success, sdc and interruption must be counts"},
        {HEADER "a,,,100,0.7,0.2,0.1,0.5\n",
         "line 2: success, sdc and interruption must be counts"},
        {HEADER "\na,,,100,70,20,10,\"0,5\"\n", "line 3: share is '0,5'"},
        {HEADER "a,,,100,70,20,10,0,5\n", "line 2: '5' is in a column with no name"},
        {HEADER "a,,,100,120,-30,10,0.5\n", "line 2: sdc is '-30'"},
        {HEADER "a,,,10,7,2,1,0.5\n", "at least 100 trials"},
        {HEADER "Total,,,100,70,20,10,0.5\n", "a total is no program"},
        {HEADER ",,,100,70,20,10,0.5\n", "no name"},
        {"name,trials,x,X\n", "two columns are named 'x'"},
        {"hello\n", "neither a results file nor CSV"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GPtrArray) dataset = fl_dataset_new();
        fl_error error;
        cr_assert(!fl_dataset_parse_csv(dataset, cases[i][0], &error));
        cr_expect(strstr(error.message, cases[i][1]), "%s", error.message);
    }
}

Test(data, later_features_join_the_label_of_the_same_work_and_trials_are_never_pooled) {
    g_autoptr(GPtrArray) dataset = parse(HEADER "lu,one,1000,200,100,60,40,0.1\n"
                                                "lu,two,1080,100,10,10,80,0.2\n"
                                                "lu,one,1000,100,100,0,0,0.3\n"
                                                "lu,,1070,,,,,0.4\n"
                                                "lu,,2000,,,,,0.5\n");
    cr_assert_eq(dataset->len, 3);
    cr_expect(fl_record_rate(dataset->pdata[0], FL_SUCCESS) == 0.5 &&
              share_of(dataset->pdata[0]) == 0.3);
    cr_expect(fl_record_rate(dataset->pdata[1], FL_SUCCESS) == 0.1 &&
              share_of(dataset->pdata[1]) == 0.4);
    cr_expect(!fl_record_is_labelled(dataset->pdata[2]));
}
