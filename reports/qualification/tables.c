#include "reports/qualification/tables.h"

#include "reports/entry_json.h"
#include "reports/qualification/members.h"
#include "reports/qualification/rows.h"

#include <string.h>

static const fl_table_column device_columns[] = {
    {.name = "host"},
    {.name = "device"},
    {.name = "verdict"},
    {.name = "name"},
    {.name = "uuid", .heading = "UUID"},
    {.name = "serial"},
    {.name = "driver"},
    {.name = "bf16_rate", .heading = "bf16", .unit = "op/s"},
    {.name = "speed_of_peers", .heading = "of peers", .unit = "%"},
    {.name = "speed_of_reference", .heading = "of reference", .unit = "%"},
    {.name = "peak_temperature_c", .heading = "peak °C"},
    {.name = "peak_power_w", .heading = "peak W"},
    {0},
};

static const fl_table_column fleet_columns[] = {
    {.name = "rank"},
    {.name = "host"},
    {.name = "device"},
    {.name = "verdict"},
    {.name = "reason"},
    {.name = "speed_of_fleet", .heading = "speed", .unit = "%"},
    {.name = "bf16_rate", .heading = "bf16", .unit = "op/s"},
    {.name = "peak_temperature_c", .heading = "peak °C"},
    {.name = "name"},
    {.name = "uuid", .heading = "UUID"},
    {.name = "serial"},
    {.name = "driver"},
    {.name = "run"},
    {.name = "started"},
    {0},
};

static const fl_table_column summary_columns[] = {
    {.name = "family"},
    {.name = "tests"},
    {.name = "passed"},
    {.name = "steps", .heading = "results checked"},
    {.name = "seconds", .heading = "time", .unit = "s"},
    {.name = "wrong_words", .heading = "wrong words"},
    {.name = "single_bit_planted", .heading = "1-bit planted"},
    {.name = "single_bit_caught", .heading = "caught"},
    {.name = "multi_bit_planted", .heading = "multi-bit planted"},
    {.name = "multi_bit_caught", .heading = "caught"},
    {0},
};

static const fl_table_column finding_columns[] = {
    {.name = "host"},
    {.name = "device"},
    {.name = "verdict"},
    {.name = "text", .heading = "finding"},
    {0},
};

static const fl_table_column untested_columns[] = {
    {.name = "devices"}, {.name = "text", .heading = "what"}, {0}};

static const fl_table_column test_columns[] = {
    {.name = "host"},
    {.name = "device"},
    {.name = "name", .heading = "test"},
    {.name = "size"},
    {.name = "result"},
    {.name = "steps", .heading = "results checked"},
    {.name = "seconds", .heading = "time", .unit = "s"},
    {.name = "rate"},
    {.name = "unit"},
    {.name = "speed_of_peers", .heading = "of peers", .unit = "%"},
    {.name = "speed_of_reference", .heading = "of reference", .unit = "%"},
    {.name = "wrong_words", .heading = "wrong words"},
    {.name = "single_bit_planted", .heading = "1-bit planted"},
    {.name = "single_bit_caught", .heading = "caught"},
    {.name = "multi_bit_planted", .heading = "multi-bit planted"},
    {.name = "multi_bit_caught", .heading = "caught"},
    {0},
};

#define PLAIN(member)                                                                              \
    { .name = (member) }

static const fl_table_column error_columns[] = {
    PLAIN("host"),        PLAIN("device"),
    PLAIN("test"),        PLAIN("seed"),
    PLAIN("step"),        PLAIN("kind"),
    PLAIN("buffer"),      PLAIN("element"),
    PLAIN("row"),         PLAIN("column"),
    PLAIN("expected"),    PLAIN("actual"),
    PLAIN("bit"),         PLAIN("sm"),
    PLAIN("unit"),        PLAIN("wrong_words"),
    PLAIN("persistence"), PLAIN("wrong_replays"),
    PLAIN("command"),     {0},
};

static const fl_table_column telemetry_columns[] = {
    PLAIN("host"),
    PLAIN("device"),
    PLAIN("seconds"),
    PLAIN("temperature_c"),
    PLAIN("power_w"),
    PLAIN("sm_mhz"),
    PLAIN("memory_mhz"),
    PLAIN("throttling"),
    PLAIN("corrected"),
    PLAIN("uncorrected"),
    PLAIN("remapped_corrected"),
    PLAIN("remapped_uncorrected"),
    PLAIN("remap_pending"),
    PLAIN("remap_failed"),
    PLAIN("processes"),
    {0},
};

typedef struct {
    const char *name;
    const char *title;
    const fl_table_column *columns;
    fl_row_maker *make_rows; /* NULL for the devices' array of this name */
} table_kind;

static const table_kind kinds[] = {
    {"fleet", "The fleet, ranked", fleet_columns, fl_fleet_rows},
    {"devices", "Devices", device_columns, fl_device_rows},
    {"summary", "Tests, and the faults planted in them", summary_columns, fl_summary_rows},
    {"findings", "Findings", finding_columns, fl_finding_rows},
    {"untested", "Not tested", untested_columns, fl_untested_rows},
    {"tests", "Tests", test_columns, NULL},
    {"errors", "Errors", error_columns, NULL},
    {"telemetry", "Telemetry", telemetry_columns, NULL},
};

static bool any_has(const json_t *rows, const char *name) {
    for (size_t i = 0; i < json_array_size(rows); i++) {
        if (json_object_get(json_array_get(rows, i), name)) {
            return true;
        }
    }
    return false;
}

static fl_table *build(const table_kind *kind, const GPtrArray *runs, bool for_people) {
    json_auto_t *rows = kind->make_rows ? kind->make_rows(runs) : fl_item_rows(runs, kind->name);
    fl_table *table = fl_table_new(kind->name, kind->title);
    for (const fl_table_column *column = kind->columns; column->name; column++) {
        const bool idle =
            !any_has(rows, column->name) || (runs->len == 1 && strcmp(column->name, "host") == 0);
        if (!for_people || !idle || json_array_size(rows) == 0) {
            fl_table_add_columns(table, column, 1);
        }
    }
    for (size_t row = 0; row < json_array_size(rows); row++) {
        for (size_t i = 0; i < table->columns->len; i++) {
            const char *name = fl_table_column_at(table, i)->name;
            fl_table_add(table,
                         fl_entry_from_json(json_object_get(json_array_get(rows, row), name)));
        }
    }
    if (kind->make_rows == fl_fleet_rows) {
        fl_table_note(table,
                      "Speed is that of the load tests, against the median of like devices.");
    }
    return table;
}

fl_table *fl_qualification_table(const GPtrArray *runs, const char *name, bool for_people,
                                 fl_error *error) {
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (strcmp(kinds[i].name, name) == 0) {
            return build(&kinds[i], runs, for_people);
        }
        g_string_append_printf(names, "%s, ", kinds[i].name);
    }
    fl_error_set(error, FL_BAD_INPUT, "a qualification has no table '%s'; choose from %sruns", name,
                 names->str);
    return NULL;
}

fl_verdict fl_qualification_verdict(const GPtrArray *runs) {
    fl_verdict gravest = FL_PASS;
    for (size_t i = 0; i < runs->len; i++) {
        gravest = MAX(gravest, fl_verdict_in(((const fl_run *)runs->pdata[i])->facts));
    }
    return gravest;
}

char *fl_qualification_headline(const GPtrArray *runs) {
    size_t counts[FL_FAIL + 1] = {0};
    for (size_t i = 0; i < runs->len; i++) {
        FL_EACH(device, ((const fl_run *)runs->pdata[i])->facts, "devices") {
            counts[fl_verdict_in(device)]++;
        }
    }
    g_autofree char *verdict = g_ascii_strup(fl_verdict_name(fl_qualification_verdict(runs)), -1);
    g_autofree char *subject =
        runs->len > 1 ? g_strdup_printf("%u qualifications", runs->len)
                      : g_strdup(fl_text_in(((const fl_run *)runs->pdata[0])->facts, "host"));
    return g_strdup_printf("%s: %s. Devices: %zu passed, %zu failed, %zu inconclusive.", subject,
                           verdict, counts[FL_PASS], counts[FL_FAIL], counts[FL_INCONCLUSIVE]);
}
