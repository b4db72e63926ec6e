#include "reports/qualification/speeds.h"

#include "base/statistics.h"
#include "reports/qualification/members.h"

#include <math.h>

struct fl_yardstick {
    GHashTable *rates; /* a key to a GArray of doubles */
    bool slowest_core;
};

static char *key_of(const json_t *device, const json_t *test) {
    return g_strdup_printf("%s\n%.0f\n%s\n%s", fl_text_in(device, "name"),
                           fl_number_in(device, "multiprocessors"), fl_text_in(test, "name"),
                           fl_text_in(test, "size"));
}

static void add_rate(GHashTable *table, const json_t *device, const json_t *test) {
    const double rate = fl_number_in(test, "rate");
    g_autofree char *key = key_of(device, test);
    if (rate > 0 && !g_hash_table_contains(table, key)) {
        g_hash_table_insert(table, g_strdup(key), g_array_new(false, false, sizeof rate));
    }
    if (rate > 0) {
        g_array_append_val(g_hash_table_lookup(table, key), rate);
    }
}

/* Leaves the least rate, then the median. */
static void condense(G_GNUC_UNUSED void *key, void *value, G_GNUC_UNUSED void *context) {
    GArray *rates = value;
    const double median = fl_median((double *)rates->data, rates->len, 0.5).value;
    g_array_append_val(g_array_set_size(rates, 1), median);
}

fl_yardstick *fl_yardstick_new(const json_t *devices, const json_t *except, bool slowest_core) {
    fl_yardstick *yardstick = g_new(fl_yardstick, 1);
    *yardstick = (fl_yardstick){
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref),
        slowest_core};
    for (size_t i = 0; i < json_array_size(devices); i++) {
        const json_t *device = json_array_get(devices, i);
        FL_EACH(test, device == except ? NULL : device, "tests") {
            add_rate(yardstick->rates, device, test);
        }
    }
    g_hash_table_foreach(yardstick->rates, condense, NULL);
    return yardstick;
}

void fl_yardstick_free(fl_yardstick *yardstick) {
    g_hash_table_unref(yardstick->rates);
    g_free(yardstick);
}

double fl_test_speed(const fl_yardstick *yardstick, const json_t *device, const json_t *test) {
    g_autofree char *key = key_of(device, test);
    const GArray *rates = g_hash_table_lookup(yardstick->rates, key);
    const double rate = fl_number_in(test, "rate");
    const bool by_least = yardstick->slowest_core && fl_text_is(device, "kind", "core");
    return rates && rate > 0 ? rate / g_array_index(rates, double, by_least ? 0 : 1) : NAN;
}

double fl_device_speed(const fl_yardstick *yardstick, const json_t *device) {
    double logarithms = 0;
    double count = 0;
    FL_EACH(test, device, "tests") {
        const double speed = fl_test_speed(yardstick, device, test);
        if (fl_text_is(test, "family", "load") && isfinite(speed)) {
            logarithms += log(speed);
            count++;
        }
    }
    return count > 0 ? exp(logarithms / count) : NAN;
}
