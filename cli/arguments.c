#include "cli/arguments.h"

#include "cli/help.h"

#include <argp.h>
#include <string.h>

enum {
    FIRST_LONG_KEY = 256 /* argp's keys below this are letters */
};

/* The workload is not known until the line is parsed, so argp gets every workload's options. */
typedef struct {
    fl_invocation *invocation;
    GArray *rows;     /* of struct argp_option */
    GPtrArray *texts; /* that the rows point to */
} parser_state;

static const char *keep_text(parser_state *parser, char *text) {
    g_ptr_array_add(parser->texts, text);
    return text;
}

static void add_rows(parser_state *parser, const fl_help_section *section) {
    if (section->families) {
        const struct argp_option heading = {
            .doc = keep_text(parser, g_strdup_printf("For %s workloads:", section->families))};
        g_array_append_val(parser->rows, heading);
    }
    for (guint i = 0; i < section->rows->len; i++) {
        const fl_option *option = section->rows->pdata[i];
        const struct argp_option row = {
            .name = option->name,
            .key = option->letter ? option->letter : FIRST_LONG_KEY + (int)parser->rows->len,
            .arg = option->kind == FL_OPTION_FLAG ? NULL : option->argument,
            .doc = keep_text(parser, fl_help_text(option)),
        };
        g_array_append_val(parser->rows, row);
    }
}

static error_t take_word(int key, char *text, struct argp_state *state) {
    const parser_state *parser = state->input;
    if (key == ARGP_KEY_ARG) {
        g_ptr_array_add(parser->invocation->operands, text);
        return 0;
    }
    if (key == 'h') {
        argp_state_help(state, stdout, ARGP_HELP_STD_HELP);
    }
    for (guint i = 0; i < parser->rows->len; i++) {
        const struct argp_option *row = &g_array_index(parser->rows, struct argp_option, i);
        if (row->name && row->key == key) {
            fl_layer_add(parser->invocation->layer, row->name, text, 0);
            return 0;
        }
    }
    return ARGP_ERR_UNKNOWN;
}

static void run_argp(const fl_cli_command *command, fl_invocation *invocation, guint word_count) {
    g_autoptr(GArray) rows = g_array_new(true, true, sizeof(struct argp_option));
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    parser_state parser = {invocation, rows, texts};
    const struct argp_option short_help = {.key = 'h', .flags = OPTION_HIDDEN};
    g_array_append_val(rows, short_help);
    g_autoptr(GPtrArray) sections = fl_help_sections(command, invocation->console->host.workloads);
    for (guint i = 0; i < sections->len; i++) {
        add_rows(&parser, sections->pdata[i]);
    }
    /* A copy, as argp reorders it. The command's name stands where the program's would. */
    g_autofree char **words = g_new0(char *, word_count + 1);
    memcpy(words, invocation->command_line + 1, word_count * sizeof *words);
    g_autofree char *title = g_strconcat("faultline ", command->name, NULL);
    words[0] = title;
    const struct argp grammar = {.options = (void *)rows->data,
                                 .parser = take_word,
                                 .args_doc = command->operands,
                                 .doc = command->summary};
    argp_err_exit_status = FL_BAD_INPUT;
    argp_parse(&grammar, (int)word_count, words, ARGP_IN_ORDER, NULL, &parser);
}

static bool make_experiment(const fl_cli_command *command, fl_invocation *invocation,
                            fl_error *error) {
    const char *name = invocation->program ? "--" : invocation->operands->pdata[0];
    bool valid = g_utf8_validate(name, -1, NULL);
    for (char **word = invocation->program; word && *word; word++) {
        valid = valid && g_utf8_validate(*word, -1, NULL);
    }
    if (!valid) {
        return fl_fail(error, FL_BAD_INPUT, "a workload's name and arguments must be UTF-8");
    }
    const fl_workload *workload =
        fl_find_workload(invocation->console->host.workloads, name, error);
    if (workload) {
        invocation->options =
            fl_experiment_new(command->command, name, invocation->program, workload->options);
    }
    return workload != NULL;
}

bool fl_parse_arguments(const fl_cli_command *command, fl_invocation *invocation, fl_error *error) {
    g_autofree char *directory = g_get_current_dir();
    invocation->layer = fl_layer_new(NULL, directory);
    invocation->operands = g_ptr_array_new();
    const bool takes_workload = command->command & FL_WORKLOAD_COMMANDS;
    char **words = invocation->command_line + 1;
    guint count = 0;
    while (words[count] && !(takes_workload && strcmp(words[count], "--") == 0)) {
        count++;
    }
    invocation->program = words[count] && words[count + 1] ? words + count + 1 : NULL;
    run_argp(command, invocation, count);

    const guint operands = invocation->operands->len + (invocation->program != NULL);
    if (operands < command->fewest_operands || operands > command->most_operands) {
        g_auto(GStrv) forms = g_strsplit(command->operands, "\n", -1);
        g_autofree char *expected = g_strjoinv(" or ", forms);
        return fl_fail(error, FL_BAD_INPUT, "too %s arguments: `faultline %s` takes %s",
                       operands < command->fewest_operands ? "few" : "many", command->name,
                       expected);
    }
    if (!takes_workload) {
        invocation->options = fl_experiment_new(command->command, NULL, NULL, command->options);
    } else if (!make_experiment(command, invocation, error)) {
        return false;
    }
    return fl_layer_apply(invocation->layer, invocation->options, error) &&
           (command->passes_on ||
            fl_layer_check_used(invocation->layer, invocation->options, error));
}

void fl_invocation_clear(fl_invocation *invocation) {
    g_ptr_array_unref(invocation->operands);
    fl_layer_free(invocation->layer);
    fl_experiment_free(invocation->options);
}
