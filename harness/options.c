#include "harness/options.h"

#include "base/number.h"

#include <string.h>

fl_experiment *fl_experiment_new(fl_command command, const char *workload, char *const *arguments,
                                 const fl_option *own) {
    fl_experiment *experiment = g_new(fl_experiment, 1);
    *experiment = (fl_experiment){
        .command = command,
        .workload = g_strdup(workload),
        .arguments = g_strdupv((char **)arguments),
        .own = own,
        .given = json_object(),
        .directory = g_get_current_dir(),
    };
    return experiment;
}

void fl_experiment_free(fl_experiment *experiment) {
    if (experiment) {
        g_free(experiment->workload);
        g_strfreev(experiment->arguments);
        json_decref(experiment->given);
        g_free(experiment->directory);
        g_free(experiment);
    }
}

json_t *fl_experiment_to_json(const fl_experiment *experiment) {
    json_t *arguments = experiment->arguments ? json_array() : NULL;
    for (char **argument = experiment->arguments; argument && *argument; argument++) {
        json_array_append_new(arguments, json_string(*argument));
    }
    return json_pack("{sissso*soso*}", "command", experiment->command, "workload",
                     experiment->workload, "arguments", arguments, "given",
                     json_deep_copy(experiment->given), "directory",
                     json_string(experiment->directory));
}

fl_experiment *fl_experiment_from_json(const json_t *json) {
    const json_t *words = json_object_get(json, "arguments");
    g_autofree const char **arguments = g_new0(const char *, json_array_size(words) + 1);
    for (size_t i = 0; i < json_array_size(words); i++) {
        arguments[i] = json_string_value(json_array_get(words, i));
    }
    fl_experiment *experiment =
        fl_experiment_new((fl_command)json_integer_value(json_object_get(json, "command")),
                          json_string_value(json_object_get(json, "workload")),
                          words ? (char *const *)arguments : NULL, NULL);
    json_object_update(experiment->given, json_object_get(json, "given"));
    fl_experiment_move(experiment, json_string_value(json_object_get(json, "directory")));
    return experiment;
}

void fl_experiment_move(fl_experiment *experiment, const char *directory) {
    if (directory) {
        g_free(experiment->directory);
        experiment->directory = g_strdup(directory);
    }
}

static const fl_option *find_in(const fl_option *table, const char *name) {
    for (const fl_option *option = table; option && option->name; option++) {
        if (strcmp(option->name, name) == 0) {
            return option;
        }
    }
    return NULL;
}

const fl_option *fl_experiment_option(const fl_experiment *experiment, const char *name) {
    const fl_option *own = find_in(experiment->own, name);
    return own ? own : find_in(fl_core_options, name);
}

static int place_of_word(const fl_option *option, const char *text) {
    g_auto(GStrv) words = g_strsplit(option->argument, "|", -1);
    for (int i = 0; words[i]; i++) {
        if (strcmp(words[i], text) == 0) {
            return i;
        }
    }
    return -1;
}

static json_t *parse_flag(const char *text, fl_error *error) {
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (g_ascii_strcasecmp(text ? text : "true", words[i]) == 0) {
            return json_boolean(i % 2);
        }
    }
    fl_error_set(error, FL_BAD_INPUT, "expected true or false");
    return NULL;
}

static json_t *parse_count(const fl_option *option, const char *text, fl_error *error) {
    uint64_t count = 0;
    if (fl_parse_count(text, &count) && (double)count >= option->lowest &&
        (double)count <= option->highest) {
        return json_integer((json_int_t)count);
    }
    fl_error_set(error, FL_BAD_INPUT, "expected a whole number from %.15g to %.15g", option->lowest,
                 option->highest);
    return NULL;
}

static json_t *parse_real(const fl_option *option, const char *text, fl_error *error) {
    double real = 0;
    if (fl_parse_real(text, &real) && real > option->lowest && real < option->highest) {
        return json_real(real);
    }
    fl_error_set(error, FL_BAD_INPUT, "expected a number above %g and below %g", option->lowest,
                 option->highest);
    return NULL;
}

static json_t *parse_text(const fl_option *option, const char *text, fl_error *error) {
    if (option->kind == FL_OPTION_CHOICE && place_of_word(option, text) < 0) {
        fl_error_set(error, FL_BAD_INPUT, "expected one of %s", option->argument);
        return NULL;
    }
    if (option->check && !option->check(text, error)) {
        return NULL;
    }
    json_t *value = *text ? json_string(text) : NULL;
    if (!value) {
        fl_error_set(error, FL_BAD_INPUT, "expected %s, in UTF-8", option->argument);
    }
    return value;
}

static json_t *parse(const fl_option *option, const char *text, fl_error *error) {
    switch (option->kind) {
    case FL_OPTION_FLAG:
        return parse_flag(text, error);
    case FL_OPTION_COUNT:
        return parse_count(option, text ? text : "", error);
    case FL_OPTION_REAL:
        return parse_real(option, text ? text : "", error);
    default:
        return parse_text(option, text ? text : "", error);
    }
}

bool fl_experiment_set(fl_experiment *experiment, const char *name, const char *text,
                       fl_error *error) {
    const fl_option *option = fl_experiment_option(experiment, name);
    if (!option && experiment->workload) {
        return fl_fail(error, FL_BAD_INPUT, "%s has no option '%s'", experiment->workload, name);
    }
    if (!option || !(option->commands & experiment->command)) {
        return fl_fail(error, FL_BAD_INPUT, "this command has no option '%s'", name);
    }
    json_t *value = parse(option, text, error);
    if (!value) {
        return fl_fail(error, FL_BAD_INPUT, "bad value '%s' for --%s: %s", text ? text : "", name,
                       error->message);
    }
    if (option->kind != FL_OPTION_LIST) {
        json_object_set_new(experiment->given, name, value);
        return true;
    }
    if (!json_object_get(experiment->given, name)) {
        json_object_set_new(experiment->given, name, json_array());
    }
    json_array_append_new(json_object_get(experiment->given, name), value);
    return true;
}

static const fl_option *known_option(const fl_experiment *experiment, const char *name) {
    const fl_option *option = fl_experiment_option(experiment, name);
    g_assert(option);
    return option;
}

/* A new reference, or NULL if the option is neither set nor has a default. */
static json_t *value_of(const fl_experiment *experiment, const char *name) {
    const fl_option *option = known_option(experiment, name);
    json_t *given = json_object_get(experiment->given, name);
    if (given) {
        return json_incref(given);
    }
    if (option->kind == FL_OPTION_FLAG) {
        return json_false();
    }
    fl_error unused;
    return option->fallback ? parse(option, option->fallback, &unused) : NULL;
}

json_t *fl_experiment_values(const fl_experiment *experiment, bool keyed_only) {
    json_t *values = json_object();
    const fl_option *const tables[] = {fl_core_options, experiment->own};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        for (const fl_option *option = tables[i]; option && option->name; option++) {
            if (option->commands & experiment->command && (option->keyed || !keyed_only)) {
                json_auto_t *value = value_of(experiment, option->name);
                if (value) {
                    json_object_set(values, option->name, value);
                }
            }
        }
    }
    return values;
}

bool fl_option_given(const fl_experiment *experiment, const char *name) {
    return json_object_get(experiment->given, known_option(experiment, name)->name) != NULL;
}

bool fl_option_flag(const fl_experiment *experiment, const char *name) {
    json_auto_t *value = value_of(experiment, name);
    return json_is_true(value);
}

uint64_t fl_option_count(const fl_experiment *experiment, const char *name) {
    json_auto_t *value = value_of(experiment, name);
    return (uint64_t)json_integer_value(value);
}

double fl_option_real(const fl_experiment *experiment, const char *name) {
    json_auto_t *value = value_of(experiment, name);
    return json_number_value(value);
}

const char *fl_option_text(const fl_experiment *experiment, const char *name) {
    const char *given = json_string_value(json_object_get(experiment->given, name));
    return given ? given : known_option(experiment, name)->fallback;
}

bool fl_option_is(const fl_experiment *experiment, const char *name, const char *word) {
    return g_strcmp0(fl_option_text(experiment, name), word) == 0;
}

unsigned fl_option_choice(const fl_experiment *experiment, const char *name) {
    return (unsigned)place_of_word(known_option(experiment, name),
                                   fl_option_text(experiment, name));
}

const json_t *fl_option_list(const fl_experiment *experiment, const char *name) {
    return json_object_get(experiment->given, known_option(experiment, name)->name);
}
