#include "reports/qualification/rows.h"

#include "harness/store/run.h"
#include "reports/qualification/members.h"
#include "reports/qualification/speeds.h"

#include <math.h>

static const json_t *node_of(const GPtrArray *runs, size_t index) {
    return ((const fl_run *)runs->pdata[index])->facts;
}

/* Shallow copies, which also say where they are from. */
static json_t *all_devices(const GPtrArray *runs) {
    json_t *devices = json_array();
    for (size_t i = 0; i < runs->len; i++) {
        const fl_run *run = runs->pdata[i];
        FL_EACH(device, run->facts, "devices") {
            json_t *copy = json_pack(
                "{ss ss ss ss}", "run", run->id, "host", fl_text_in(run->facts, "host"), "started",
                fl_text_in(run->provenance, "time"), "device", fl_text_in(device, "id"));
            json_object_update(copy, device);
            json_array_append_new(devices, copy);
        }
    }
    return devices;
}

static int best_first(const void *left, const void *right) {
    const double ours = fl_number_in(*(json_t *const *)left, "speed_of_fleet");
    const double theirs = fl_number_in(*(json_t *const *)right, "speed_of_fleet");
    const int graver =
        (int)fl_verdict_in(*(json_t *const *)left) - (int)fl_verdict_in(*(json_t *const *)right);
    return graver ?: (ours < theirs) - (ours > theirs);
}

static void set_count(json_t *row, const char *name, double count) {
    json_object_set_new(row, name, fabs(count) < 0x1p63 ? json_integer((json_int_t)count) : NULL);
}

static json_t *device_rows(const GPtrArray *runs) {
    json_t *rows = all_devices(runs);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        set_count(row, "peak_temperature_c", fl_largest_sample(row, "temperature_c"));
        set_count(row, "peak_power_w", fl_largest_sample(row, "power_w"));
        FL_EACH(test, row, "tests") {
            if (fl_text_is(test, "name", "load-bf16-square")) {
                json_object_set(row, "bf16_rate", json_object_get(test, "rate"));
            }
        }
        json_object_set(
            row, "reason",
            json_object_get(json_array_get(json_object_get(row, "reasons"), 0), "kind"));
    }
    return rows;
}

json_t *fl_device_rows(const GPtrArray *runs) {
    json_auto_t *rows = device_rows(runs);
    return fl_gravest_first(rows);
}

json_t *fl_fleet_rows(const GPtrArray *runs) {
    json_auto_t *rows = device_rows(runs);
    g_autoptr(fl_yardstick) fleet = fl_yardstick_new(rows, NULL, false);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        json_object_set_new(row, "speed_of_fleet", json_real(fl_device_speed(fleet, row)));
    }
    /* A node that lacks devices has no row that would show it. */
    for (size_t i = 0; i < runs->len; i++) {
        const fl_run *run = runs->pdata[i];
        FL_EACH(reason, run->facts, "reasons") {
            json_array_append_new(rows, json_pack("{ss ss ss ss ss ss}", "run", run->id, "host",
                                                  fl_text_in(run->facts, "host"), "started",
                                                  fl_text_in(run->provenance, "time"), "device",
                                                  "node", "verdict", fl_text_in(reason, "verdict"),
                                                  "reason", fl_text_in(reason, "kind")));
        }
    }
    json_t *ranked = fl_sorted(rows, best_first);
    for (size_t i = 0; i < json_array_size(ranked); i++) {
        set_count(json_array_get(ranked, i), "rank", (double)i + 1);
    }
    return ranked;
}

static void add_to_family(json_t *row, const json_t *test) {
    static const char *const counts[] = {"steps",
                                         "wrong_words",
                                         "single_bit_planted",
                                         "single_bit_caught",
                                         "multi_bit_planted",
                                         "multi_bit_caught"};
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        set_count(row, counts[i], fl_number_in(row, counts[i]) + fl_number_in(test, counts[i]));
    }
    set_count(row, "tests", fl_number_in(row, "tests") + 1);
    set_count(row, "passed", fl_number_in(row, "passed") + fl_text_is(test, "result", "pass"));
    json_object_set_new(row, "seconds",
                        json_real(fl_number_in(row, "seconds") + fl_number_in(test, "seconds")));
}

static json_t *values_of(json_t *object) {
    json_t *values = json_array();
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(object, name, value) {
        json_array_append(values, value);
    }
    return values;
}

/* The object under `key`, which starts with `key` as its member `name`. */
static json_t *group_of(json_t *groups, const char *name, const char *key) {
    if (!json_object_get(groups, key)) {
        json_object_set_new(groups, key, json_pack("{ss}", name, key));
    }
    return json_object_get(groups, key);
}

json_t *fl_summary_rows(const GPtrArray *runs) {
    json_auto_t *families = json_object();
    for (size_t i = 0; i < runs->len; i++) {
        FL_EACH(device, node_of(runs, i), "devices") {
            FL_EACH(test, device, "tests") {
                if (!fl_text_is(test, "result", "unsupported") &&
                    !fl_text_is(test, "result", "left out")) {
                    add_to_family(group_of(families, "family", fl_text_in(test, "family")), test);
                }
            }
        }
    }
    return values_of(families);
}

static void add_reasons(json_t *rows, const json_t *record, const char *host, const char *device) {
    FL_EACH(reason, record, "reasons") {
        json_t *row = json_pack("{ss ss}", "host", host, "device", device);
        json_object_update(row, reason);
        json_array_append_new(rows, row);
    }
}

json_t *fl_finding_rows(const GPtrArray *runs) {
    json_auto_t *rows = json_array();
    json_auto_t *notes = json_array();
    for (size_t i = 0; i < runs->len; i++) {
        const char *host = fl_text_in(node_of(runs, i), "host");
        add_reasons(rows, node_of(runs, i), host, "node");
        FL_EACH(device, node_of(runs, i), "devices") {
            add_reasons(rows, device, host, fl_text_in(device, "id"));
            FL_EACH(note, device, "notes") {
                json_array_append_new(notes, json_pack("{ss ss ss sO}", "host", host, "device",
                                                       fl_text_in(device, "id"), "verdict", "note",
                                                       "text", note));
            }
        }
    }
    json_t *findings = fl_gravest_first(rows);
    json_array_extend(findings, notes);
    return findings;
}

json_t *fl_untested_rows(const GPtrArray *runs) {
    json_auto_t *devices = all_devices(runs);
    json_auto_t *groups = json_object();
    for (size_t i = 0; i < json_array_size(devices); i++) {
        const json_t *device = json_array_get(devices, i);
        FL_EACH(sentence, device, "not_tested") {
            json_t *row = group_of(groups, "text", json_string_value(sentence) ?: "");
            const size_t count = (size_t)fl_number_in(row, "count") + 1;
            set_count(row, "count", (double)count);
            json_object_set_new(row, "devices",
                                count == json_array_size(devices) ? json_string("all")
                                : count == 1 && runs->len == 1
                                    ? json_string(fl_text_in(device, "id"))
                                    : json_sprintf("%zu of %zu", count, json_array_size(devices)));
        }
    }
    return values_of(groups);
}

json_t *fl_item_rows(const GPtrArray *runs, const char *list) {
    json_t *rows = json_array();
    for (size_t i = 0; i < runs->len; i++) {
        FL_EACH(device, node_of(runs, i), "devices") {
            FL_EACH(item, device, list) {
                json_t *row = json_pack("{ss ss}", "host", fl_text_in(node_of(runs, i), "host"),
                                        "device", fl_text_in(device, "id"));
                json_object_update(row, item);
                json_array_append_new(rows, row);
            }
        }
    }
    return rows;
}
