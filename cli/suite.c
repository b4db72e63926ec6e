#include "cli/suite.h"

#include "cli/command.h"
#include "predictor/train.h"

#include <string.h>

static int first_line(const fl_layer *layer) {
    return g_array_index(layer->settings, fl_setting, 0).line;
}

/* Options such as -o are about the run as a whole. */
static bool refuse_run_options(const fl_layer *layer, fl_error *error) {
    for (guint i = 0; i < layer->settings->len; i++) {
        const fl_setting *setting = &g_array_index(layer->settings, fl_setting, i);
        const fl_option *option = fl_experiment_option(&(fl_experiment){0}, setting->name);
        if (option && option->commands & FL_COMMAND_RUN && strcmp(option->name, "workload") != 0) {
            return fl_layer_refuse(layer, error, setting->line, "--%s belongs on the command line",
                                   option->name);
        }
    }
    return true;
}

static const fl_cli_command *find_entry_command(fl_layer *entry, fl_layer *defaults,
                                                fl_error *error) {
    const fl_setting *fallback = fl_layer_take(defaults, "command");
    const fl_setting *own = fl_layer_take(entry, "command");
    const fl_setting *named = own ? own : fallback;
    const fl_cli_command *command = named ? fl_find_command(named->text) : NULL;
    if (command && command->command & (FL_WORKLOAD_COMMANDS | FL_COMMAND_TRAIN)) {
        return command;
    }
    fl_layer_refuse(entry, error, named ? named->line : first_line(entry),
                    "an entry needs a 'command' of verify, inject, bench, predict or train");
    return NULL;
}

/* The words of one of the layer's lists, as a new vector; or NULL. */
static char **words_of(fl_layer *layer, const char *key) {
    if (!fl_layer_take(layer, key)) {
        return NULL;
    }
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (guint i = 0; i < layer->settings->len; i++) {
        const fl_setting *setting = &g_array_index(layer->settings, fl_setting, i);
        if (strcmp(setting->name, key) == 0) {
            g_strv_builder_add(words, setting->text);
        }
    }
    return g_strv_builder_end(words);
}

/* With no options yet. The first of the layers that names a workload or a program decides. */
static fl_experiment *begin_experiment(fl_command command, fl_layer *const layers[3],
                                       const fl_workload *const *workloads, fl_error *error) {
    for (size_t i = 0; i < 3; i++) {
        g_auto(GStrv) program = words_of(layers[i], "program");
        const fl_setting *named = fl_layer_take(layers[i], "workload");
        if (named && program) {
            fl_layer_refuse(layers[i], error, named->line,
                            "give only one of 'workload' and 'program'");
            return NULL;
        }
        if (!named && !program) {
            continue;
        }
        const char *name = named ? named->text : "--";
        const fl_workload *workload = fl_find_workload(workloads, name, error);
        if (!workload) {
            fl_layer_locate(layers[i], named ? named->line : first_line(layers[i]), error);
            return NULL;
        }
        fl_experiment *experiment = fl_experiment_new(command, name, program, workload->options);
        fl_experiment_move(experiment, layers[i]->directory);
        return experiment;
    }
    fl_layer_refuse(layers[0], error, first_line(layers[0]),
                    "this entry names no workload: give one with --workload");
    return NULL;
}

/* `data` stands for the command's operands. An entry stores its tables, and writes no file. */
static fl_experiment *begin_training(fl_layer *entry, fl_error *error) {
    const fl_setting *file = fl_layer_take(entry, "export") ?: fl_layer_take(entry, "results");
    if (file) {
        fl_layer_refuse(entry, error, file->line, "--%s is not for a suite", file->name);
        return NULL;
    }
    g_auto(GStrv) data = words_of(entry, "data");
    fl_experiment *experiment =
        fl_experiment_new(FL_COMMAND_TRAIN, FL_TRAIN_WORKLOAD, data, fl_train_options);
    fl_experiment_move(experiment, entry->directory);
    return experiment;
}

static fl_experiment *make_entry(fl_layer *entry, fl_layer *defaults, fl_layer *command_line,
                                 const fl_workload *const *workloads, fl_error *error) {
    const fl_cli_command *command = find_entry_command(entry, defaults, error);
    if (!command || !refuse_run_options(entry, error)) {
        return NULL;
    }
    g_autoptr(fl_experiment) experiment =
        command->command == FL_COMMAND_TRAIN
            ? begin_training(entry, error)
            : begin_experiment(command->command, (fl_layer *[]){entry, command_line, defaults},
                               workloads, error);
    const bool made =
        experiment && fl_layer_apply_defaults(defaults, entry, command_line, experiment, error) &&
        fl_layer_apply(entry, experiment, error) && fl_layer_check_used(entry, experiment, error) &&
        fl_layer_apply(command_line, experiment, error);
    return made ? g_steal_pointer(&experiment) : NULL;
}

static bool check_taken(const fl_layer *layer, fl_error *error) {
    const fl_setting *unused = fl_layer_unused(layer);
    if (!unused) {
        return true;
    }
    return fl_layer_refuse(layer, error, unused->line,
                           "no entry of the suite takes the option '%s'", unused->name);
}

static void free_experiment(void *experiment) {
    fl_experiment_free(experiment);
}

GPtrArray *fl_suite_experiments(fl_suite *suite, fl_layer *command_line,
                                const fl_workload *const *workloads, fl_error *error) {
    if (!refuse_run_options(suite->defaults, error)) {
        return NULL;
    }
    /* Parsing it for `run` itself did not use it; and a default may be overridden everywhere. */
    for (guint i = 0; i < command_line->settings->len; i++) {
        fl_setting *setting = &g_array_index(command_line->settings, fl_setting, i);
        setting->used = setting->used && strcmp(setting->name, "workload") != 0;
    }
    fl_layer_take(suite->defaults, "workload");
    fl_layer_take(suite->defaults, "program");
    g_autoptr(GPtrArray) experiments = g_ptr_array_new_with_free_func(free_experiment);
    for (guint i = 0; i < suite->entries->len; i++) {
        fl_experiment *experiment =
            make_entry(suite->entries->pdata[i], suite->defaults, command_line, workloads, error);
        if (!experiment) {
            return NULL;
        }
        g_ptr_array_add(experiments, experiment);
    }
    const bool valid = check_taken(suite->defaults, error) && check_taken(command_line, error);
    return valid ? g_steal_pointer(&experiments) : NULL;
}
