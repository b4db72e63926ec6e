#include "harness/store/differences.h"

#include "base/json.h"

#include <string.h>

bool fl_same_member(const json_t *first, const json_t *second, const char *name) {
    const json_t *one = json_object_get(first, name);
    const json_t *other = json_object_get(second, name);
    return one == other || json_equal(one, other);
}

static char *value_text(const json_t *value) {
    if (!value || json_is_string(value)) {
        return g_strdup(value ? json_string_value(value) : "not given");
    }
    return json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(12));
}

static bool is_path(const json_t *value) {
    return json_is_string(value) && g_path_is_absolute(json_string_value(value));
}

void fl_add_option_differences(GPtrArray *phrases, const fl_run *first, const fl_run *second) {
    static const char *const incidental[] = {"device", "jobs",    "output", "json",
                                             "shard",  "against", NULL};
    json_auto_t *both = fl_json_union(first->options, second->options);
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(both, name, value) {
        const json_t *one = json_object_get(first->options, name);
        const json_t *other = json_object_get(second->options, name);
        if (!json_equal(one, other) && !g_strv_contains(incidental, name) &&
            !(is_path(one) && is_path(other))) {
            g_autofree char *before = value_text(one);
            g_autofree char *after = value_text(other);
            g_ptr_array_add(phrases, g_strdup_printf("--%s (%s, then %s)", name, before, after));
        }
    }
}

/* A new object. Faultline's own files are named from its root, since each build has another. */
static json_t *inputs_of(const fl_run *run) {
    json_t *inputs = json_object();
    const char *name = NULL;
    json_t *hash = NULL;
    json_object_foreach(json_object_get(run->provenance, "inputs"), name, hash) {
        json_object_set(inputs, g_strrstr(name, "lib/faultline/") ?: name, hash);
    }
    return inputs;
}

void fl_add_provenance_differences(GPtrArray *phrases, const fl_run *first, const fl_run *second) {
    json_auto_t *one = inputs_of(first);
    json_auto_t *other = inputs_of(second);
    json_auto_t *both = fl_json_union(one, other);
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(both, name, value) {
        if (!fl_same_member(one, other, name)) {
            g_ptr_array_add(phrases, g_strdup_printf("the input '%s'", name));
        }
    }
    if (!fl_same_member(first->provenance, second->provenance, "binary")) {
        g_ptr_array_add(phrases, g_strdup("the faultline binary"));
    }
    if (strcmp(fl_run_device_model(first), fl_run_device_model(second)) != 0) {
        g_ptr_array_add(phrases,
                        g_strdup_printf("the device (%s, then %s)", fl_run_device_model(first),
                                        fl_run_device_model(second)));
    } else if (!fl_same_member(first->provenance, second->provenance, "libraries")) {
        g_autofree char *before = value_text(json_object_get(first->provenance, "libraries"));
        g_autofree char *after = value_text(json_object_get(second->provenance, "libraries"));
        g_ptr_array_add(phrases, g_strdup_printf("the libraries (%s, then %s)", before, after));
    }
}

bool fl_same_workload(const fl_run *first, const fl_run *second) {
    const bool same_arguments = first->arguments && second->arguments
                                    ? g_strv_equal((const char *const *)first->arguments,
                                                   (const char *const *)second->arguments)
                                    : first->arguments == second->arguments;
    return first->command == second->command && strcmp(first->workload, second->workload) == 0 &&
           same_arguments;
}

bool fl_same_sites(const fl_run *first, const fl_run *second) {
    bool same = first->site_count == second->site_count;
    for (size_t i = 0; same && i < first->site_count; i++) {
        const fl_run_site *one = &first->sites[i];
        const fl_run_site *other = &second->sites[i];
        same = strcmp(one->name, other->name) == 0 && one->population == other->population &&
               one->share == other->share && one->dtype == other->dtype;
    }
    return same;
}

char *fl_join_phrases(const GPtrArray *phrases, const char *separator) {
    GString *joined = g_string_new(NULL);
    for (guint i = 0; i < phrases->len; i++) {
        g_string_append_printf(joined, "%s%s", i ? separator : "", (const char *)phrases->pdata[i]);
    }
    return g_string_free(joined, FALSE);
}
