#include "base/csv.h"
#include "base/number.h"
#include "predictor/sources.h"
#include "reports/render.h"

#include <math.h>
#include <string.h>

enum {
    FIXED_COUNT = FL_TEXT_COUNT + FL_NUMBER_COUNT /* any other column is a feature */
};

static const char *const fixed_names[FIXED_COUNT] = {
    "name",
    "suite",
    "family",
    "version",
    "input",
    "criterion",
    "optimisation",
    "instructions",
    "operand_bits",
    "trials",
    "success",
    "sdc",
    "interruption",
    "native_seconds",
    "trace_seconds",
    "predict_seconds",
    "fast_trials",
    "trial_seconds",
    "naive_trials",
    "naive_trial_seconds",
    "exhaustive_seconds",
};

static size_t fixed_place(const char *heading) {
    size_t place = 0;
    while (place < FIXED_COUNT && strcmp(fixed_names[place], heading) != 0) {
        place++;
    }
    return place;
}

static bool has_heading(GPtrArray *headings, const char *name) {
    return g_ptr_array_find_with_equal_func(headings, name, g_str_equal, NULL);
}

/* The first row with a name and trials, in lower case; titles may stand above it. Or NULL. */
static GPtrArray *find_headings(fl_csv_reader *rows) {
    while (fl_csv_reader_next(rows)) {
        g_autoptr(GPtrArray) headings = g_ptr_array_new_with_free_func(g_free);
        for (guint i = 0; i < rows->cells->len; i++) {
            g_ptr_array_add(headings,
                            g_strdelimit(g_ascii_strdown(rows->cells->pdata[i], -1), " ", '_'));
        }
        if (has_heading(headings, "name") && has_heading(headings, "trials")) {
            return g_steal_pointer(&headings);
        }
    }
    return NULL;
}

static bool check_headings(const GPtrArray *headings, fl_error *error) {
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < headings->len; i++) {
        const char *heading = headings->pdata[i];
        if (*heading && !g_hash_table_add(seen, (char *)heading)) {
            return fl_fail(error, FL_BAD_INPUT, "two columns are named '%s'", heading);
        }
    }
    return headings->len <= FIXED_COUNT + FL_MAX_FEATURES ||
           fl_fail(error, FL_BAD_INPUT, "there are more than %d features", FL_MAX_FEATURES);
}

/* Remarks, such as "checked", are no features: their column gets no heading, and is not read. */
static void drop_remarks(GPtrArray *headings, const fl_csv_reader *rows) {
    g_autofree bool *is_read = g_new0(bool, headings->len);
    g_auto(fl_csv_reader) ahead = fl_csv_reader_start(rows->rest, rows->separator);
    while (fl_csv_reader_next(&ahead)) {
        for (guint i = 0; i < MIN(ahead.cells->len, headings->len); i++) {
            is_read[i] |= strspn(ahead.cells->pdata[i], "0123456789+-.") > 0;
        }
    }
    for (guint i = 0; i < headings->len; i++) {
        if (!is_read[i] && fixed_place(headings->pdata[i]) == FIXED_COUNT) {
            g_clear_pointer(&headings->pdata[i], g_free);
        }
    }
}

static bool read_cell(fl_record *record, const char *heading, const char *cell, fl_error *error) {
    const size_t place = fixed_place(heading);
    if (place < FL_TEXT_COUNT) {
        /* The apostrophe that kept a spreadsheet from running it. */
        fl_record_set(record, (fl_record_text)place,
                      cell + (cell[0] == '\'' && cell[1] && strchr("=+-@", cell[1])));
        return true;
    }
    if (!*heading) {
        return fl_fail(error, FL_BAD_INPUT, "'%s' is in a column with no name", cell);
    }
    double number = 0;
    if (!fl_parse_real(cell, &number) || fabs(number) > 1e30 ||
        (place < FIXED_COUNT && number < 0)) {
        return fl_fail(error, FL_BAD_INPUT,
                       "%s is '%s'; expected a number such as 1500 or 0.25, with no separators",
                       heading, cell);
    }
    if (place < FIXED_COUNT) {
        record->numbers[place - FL_TEXT_COUNT] = number;
    } else {
        json_object_set_new(record->features, heading, json_real(number));
    }
    return true;
}

static bool check_record(const fl_record *record, fl_error *error) {
    const double *events = record->numbers + FL_EVENTS;
    const double trials = record->numbers[FL_TRIALS];
    const double total = events[FL_SUCCESS] + events[FL_SDC] + events[FL_INTERRUPTION];
    if (!*record->texts[FL_NAME]) {
        return fl_fail(error, FL_BAD_INPUT, "the program has no name");
    }
    if (g_regex_match_simple("^(grand )?totals?:?$", record->texts[FL_NAME], G_REGEX_CASELESS, 0)) {
        return fl_fail(error, FL_BAD_INPUT, "a total is no program: remove this row, or rename it");
    }
    if (!(isnan(trials) && isnan(total)) && (total != trials || trials != floor(trials))) {
        return fl_fail(error, FL_BAD_INPUT,
                       "success, sdc and interruption must be counts that add up to the trials");
    }
    return !(trials < FL_FEWEST_TRIALS) ||
           fl_fail(error, FL_BAD_INPUT, "a label needs at least %d trials", FL_FEWEST_TRIALS);
}

static bool read_row(GPtrArray *dataset, const GPtrArray *headings, const GPtrArray *cells,
                     fl_error *error) {
    g_autoptr(fl_record) record = fl_record_new();
    for (guint i = 0; i < cells->len; i++) {
        const char *cell = cells->pdata[i];
        const char *heading = i < headings->len ? headings->pdata[i] : "";
        if (*cell && heading && !read_cell(record, heading, cell, error)) {
            return false;
        }
    }
    if (!check_record(record, error)) {
        return false;
    }
    fl_dataset_add(dataset, g_steal_pointer(&record));
    return fl_dataset_check_size(dataset, error);
}

bool fl_dataset_parse_csv(GPtrArray *dataset, const char *text, fl_error *error) {
    for (const char *separator = ",;\t"; *separator; separator++) {
        g_auto(fl_csv_reader) rows = fl_csv_reader_start(text, *separator);
        g_autoptr(GPtrArray) headings = find_headings(&rows);
        if (!headings) {
            continue;
        }
        bool well = check_headings(headings, error);
        drop_remarks(headings, &rows);
        while (well && fl_csv_reader_next(&rows)) {
            well = read_row(dataset, headings, rows.cells, error);
        }
        return well || fl_fail(error, FL_BAD_INPUT, "line %zu: %s", rows.line, error->message);
    }
    return fl_fail(error, FL_BAD_INPUT,
                   "this is neither a results file nor CSV with the columns 'name' and 'trials'");
}

static fl_entry number_entry(double number) {
    return number == floor(number) && fabs(number) < 0x1p53 ? fl_integer_entry((int64_t)number)
                                                            : fl_real_entry(number);
}

bool fl_dataset_write_csv(const GPtrArray *dataset, FILE *stream, fl_error *error) {
    g_autoptr(GPtrArray) features = fl_dataset_features(dataset, false);
    g_autoptr(fl_table) table = fl_table_new("programs", "Programs");
    for (size_t i = 0; i < FIXED_COUNT + features->len; i++) {
        const char *name = i < FIXED_COUNT ? fixed_names[i] : features->pdata[i - FIXED_COUNT];
        fl_table_add_columns(table, &(fl_table_column){.name = name}, 1);
    }
    for (guint row = 0; row < dataset->len; row++) {
        const fl_record *record = dataset->pdata[row];
        for (size_t i = 0; i < FL_TEXT_COUNT; i++) {
            fl_table_add(table, fl_text_entry(record->texts[i]));
        }
        for (size_t i = 0; i < FL_NUMBER_COUNT; i++) {
            fl_table_add(table, number_entry(record->numbers[i]));
        }
        for (guint i = 0; i < features->len; i++) {
            const json_t *value = json_object_get(record->features, features->pdata[i]);
            fl_table_add(table, number_entry(value ? json_number_value(value) : NAN));
        }
    }
    g_autoptr(GPtrArray) tables = g_ptr_array_new();
    g_ptr_array_add(tables, table);
    return fl_render_csv(tables, stream, error);
}
