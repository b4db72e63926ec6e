#include "cli/settings.h"

#include <string.h>

static void clear_setting(void *data) {
    fl_setting *setting = data;
    g_free(setting->name);
    g_free(setting->text);
}

static fl_setting *setting_at(const fl_layer *layer, guint index) {
    return &g_array_index(layer->settings, fl_setting, index);
}

fl_layer *fl_layer_new(const char *file, const char *directory) {
    fl_layer *layer = g_new(fl_layer, 1);
    *layer = (fl_layer){g_array_new(false, false, sizeof(fl_setting)), g_strdup(file),
                        g_strdup(directory)};
    g_array_set_clear_func(layer->settings, clear_setting);
    return layer;
}

void fl_layer_free(fl_layer *layer) {
    if (layer) {
        g_array_unref(layer->settings);
        g_free(layer->file);
        g_free(layer->directory);
        g_free(layer);
    }
}

void fl_layer_add(fl_layer *layer, const char *name, const char *text, int line) {
    const fl_setting setting = {g_strdup(name), g_strdup(text), line, false};
    g_array_append_val(layer->settings, setting);
}

const fl_setting *fl_layer_take(fl_layer *layer, const char *name) {
    const fl_setting *last = NULL;
    for (guint i = 0; i < layer->settings->len; i++) {
        if (strcmp(setting_at(layer, i)->name, name) == 0) {
            setting_at(layer, i)->used = true;
            last = setting_at(layer, i);
        }
    }
    return last;
}

bool fl_layer_locate(const fl_layer *layer, int line, fl_error *error) {
    if (layer->file) {
        fl_error_set(error, error->status, "%s, line %d: %s", layer->file, line, error->message);
    }
    return false;
}

bool fl_layer_refuse(const fl_layer *layer, fl_error *error, int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fl_error_set(error, FL_BAD_INPUT, "%s", message);
    return fl_layer_locate(layer, line, error);
}

/* No shell has expanded the tilde of a suite's path, or of --images=~/photographs. */
static char *absolute_path(const fl_layer *layer, const char *path) {
    if (g_str_has_prefix(path, "~/")) {
        return g_build_filename(g_get_home_dir(), path + 1, NULL);
    }
    return g_path_is_absolute(path) ? g_strdup(path)
                                    : g_build_filename(layer->directory, path, NULL);
}

/* `own` holds the names that this layer has set so far. */
static bool displace_rivals(fl_experiment *experiment, const fl_option *option, const json_t *own,
                            fl_error *error) {
    const char *name = NULL;
    json_t *value = NULL;
    void *next = NULL;
    json_object_foreach_safe(experiment->given, next, name, value) {
        const fl_option *rival = fl_experiment_option(experiment, name);
        if (rival == option || g_strcmp0(rival->group, option->group) != 0) {
            continue;
        }
        if (json_object_get(own, name) && !json_is_false(value)) {
            return fl_fail(error, FL_BAD_INPUT, "give only one of --%s and --%s", name,
                           option->name);
        }
        json_object_del(experiment->given, rival->name);
    }
    return true;
}

static bool apply_setting(const fl_layer *layer, const fl_setting *setting, const fl_option *option,
                          fl_experiment *experiment, json_t *own, fl_error *error) {
    const bool is_path = option->kind == FL_OPTION_PATH && setting->text && *setting->text;
    g_autofree char *path = is_path ? absolute_path(layer, setting->text) : NULL;
    if (json_object_get(own, option->name) && layer->file && option->kind != FL_OPTION_LIST) {
        return fl_fail(error, FL_BAD_INPUT, "'%s' takes one value, not a list", option->name);
    }
    json_object_set_new(own, option->name, json_true());
    if (!fl_experiment_set(experiment, option->name, path ? path : setting->text, error)) {
        return false;
    }
    return !option->group || json_is_false(json_object_get(experiment->given, option->name)) ||
           displace_rivals(experiment, option, own, error);
}

/* A list is added to, and so never replaced. */
static bool replaces(const fl_layer *layer, const fl_option *option) {
    for (guint i = 0; layer && option->kind != FL_OPTION_LIST && i < layer->settings->len; i++) {
        if (strcmp(setting_at(layer, i)->name, option->name) == 0) {
            return true;
        }
    }
    return false;
}

bool fl_layer_apply_defaults(fl_layer *defaults, const fl_layer *entry,
                             const fl_layer *command_line, fl_experiment *experiment,
                             fl_error *error) {
    json_auto_t *own = json_object();
    for (guint i = 0; i < defaults->settings->len; i++) {
        fl_setting *setting = setting_at(defaults, i);
        const fl_option *option = fl_experiment_option(experiment, setting->name);
        if (!option || !(option->commands & experiment->command)) {
            continue;
        }
        setting->used = true;
        if (!replaces(entry, option) && !replaces(command_line, option) &&
            !apply_setting(defaults, setting, option, experiment, own, error)) {
            return fl_layer_locate(defaults, setting->line, error);
        }
    }
    return true;
}

bool fl_layer_apply(fl_layer *layer, fl_experiment *experiment, fl_error *error) {
    return fl_layer_apply_defaults(layer, NULL, NULL, experiment, error);
}

const fl_setting *fl_layer_unused(const fl_layer *layer) {
    for (guint i = 0; i < layer->settings->len; i++) {
        if (!setting_at(layer, i)->used) {
            return setting_at(layer, i);
        }
    }
    return NULL;
}

bool fl_layer_check_used(const fl_layer *layer, const fl_experiment *experiment, fl_error *error) {
    const fl_setting *unused = fl_layer_unused(layer);
    if (!unused) {
        return true;
    }
    /* Setting it fails, and says whether the command or the workload lacks it. */
    g_autoptr(fl_experiment) scratch =
        fl_experiment_new(experiment->command, experiment->workload, NULL, experiment->own);
    fl_experiment_set(scratch, unused->name, unused->text, error);
    return fl_layer_locate(layer, unused->line, error);
}
