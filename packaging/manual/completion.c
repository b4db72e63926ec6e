/* Shell completion. The workload is not known, so an option offers the words of all its rows. */
#include "cli/help.h"
#include "packaging/manual/manual.h"
#include "workloads/list.h"
#include "workloads/suites/suites.h"

#include <string.h>

typedef struct {
    const fl_option *option; /* the first row of its name */
    GString *words;          /* each followed by a space */
} offer;

static void free_offer(void *pointer) {
    g_string_free(((offer *)pointer)->words, true);
    g_free(pointer);
}

/* Keeps what can be typed as it stands: cuda of cuda[:N], and model: of model:OWNER/NAME. */
static void add_word(GString *words, const char *pattern) {
    const int length = (int)strspn(pattern, "abcdefghijklmnopqrstuvwxyz0123456789:/_-");
    g_autofree char *word = g_strdup_printf(" %.*s ", length, pattern);
    g_autofree char *known = g_strconcat(" ", words->str, NULL);
    if (g_ascii_isalnum(*pattern) && length > 0 && !strstr(known, word)) {
        g_string_append(words, word + 1);
    }
}

static gboolean is_named(const void *offered, const void *name) {
    return strcmp(((const offer *)offered)->option->name, name) == 0;
}

static void add_offer(GPtrArray *offers, const fl_option *option) {
    guint place = 0;
    if (!g_ptr_array_find_with_equal_func(offers, option->name, is_named, &place)) {
        const offer fresh = {option, g_string_new("")};
        place = offers->len;
        g_ptr_array_add(offers, g_memdup2(&fresh, sizeof fresh));
    }
    g_auto(GStrv) choices = g_strsplit(option->argument ? option->argument : "", "|", -1);
    for (char **choice = choices; *choice; choice++) {
        add_word(((offer *)offers->pdata[place])->words, *choice);
    }
}

static GPtrArray *offers_of(const fl_cli_command *command) {
    GPtrArray *offers = g_ptr_array_new_with_free_func(free_offer);
    g_autoptr(GPtrArray) sections = fl_help_sections(command, fl_workloads);
    for (guint i = 0; i < sections->len; i++) {
        const fl_help_section *section = sections->pdata[i];
        for (guint j = 0; j < section->rows->len; j++) {
            add_offer(offers, section->rows->pdata[j]);
        }
    }
    return offers;
}

/* The names that an operand or a value may have, by what the help calls it. */
static void add_names(GString *words, const char *placeholder) {
    const bool of_workloads = placeholder && strstr(placeholder, "WORKLOAD");
    const bool of_suites = placeholder && strstr(placeholder, "SUITE");
    for (const fl_workload *const *each = fl_workloads; of_workloads && *each; each++) {
        for (const fl_example *example = (*each)->examples; example->name; example++) {
            add_word(words, example->name);
        }
    }
    for (const fl_built_in_suite *suite = fl_built_in_suites; of_suites && suite->name; suite++) {
        add_word(words, suite->name);
    }
}

/* "folders", "files" or "". */
static const char *paths_of(const fl_option *option) {
    if (strcmp(option->argument, "DIR") == 0) {
        return "folders";
    }
    const bool is_path =
        option->kind == FL_OPTION_PATH ||
        g_regex_match_simple("FILE|RESULTS|SUITE|WORKLOAD", option->argument, 0, 0);
    return is_path ? "files" : "";
}

static void write_bash_command(GString *text, const fl_cli_command *command) {
    g_autoptr(GPtrArray) offers = offers_of(command);
    g_autoptr(GString) names = g_string_new("--help");
    for (guint i = 0; i < offers->len; i++) {
        const offer *offered = offers->pdata[i];
        const fl_option *option = offered->option;
        g_string_append_printf(names, " --%s", option->name);
        if (option->kind == FL_OPTION_FLAG) {
            continue;
        }
        add_names(offered->words, option->argument);
        g_string_append_printf(text, "    '%s --%s'", command->name, option->name);
        if (option->letter) {
            g_string_append_printf(text, " | '%s -%c'", command->name, option->letter);
        }
        g_string_append_printf(text, ") choices='%s' paths='%s' ;;\n", offered->words->str,
                               paths_of(option));
    }
    g_autoptr(GString) operands = g_string_new("");
    add_names(operands, command->operands);
    g_string_append_printf(text, "    '%s options') choices='%s' ;;\n", command->name, names->str);
    g_string_append_printf(text, "    '%s operands') choices='%s' paths=files ;;\n", command->name,
                           operands->str);
}

void fl_write_bash_completion(GString *text) {
    g_autoptr(GString) names = g_string_new("--help --version");
    for (const fl_cli_command *const *command = fl_cli_commands; *command; command++) {
        write_bash_command(text, *command);
        g_string_append_printf(names, " %s", (*command)->name);
    }
    g_string_append_printf(text, "    commands) choices='%s' ;;\n", names->str);
}

/* Appends one quoted word for zsh, from a format whose arguments are escaped already. */
G_GNUC_PRINTF(2, 3) static void append_quoted(GString *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *word = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *quoted = g_shell_quote(word);
    g_string_append_printf(text, "        %s\n", quoted);
}

/* For _arguments, to which brackets and colons are syntax. */
static char *escape(const char *words) {
    g_autoptr(GRegex) special = g_regex_new("[][:\\\\]", 0, 0, NULL);
    return g_regex_replace(special, words, -1, 0, "\\\\\\0", 0, NULL);
}

static char *zsh_action(const char *words, const char *paths) {
    g_autofree char *escaped = escape(words);
    return g_strdup_printf("_faultline_offer \"%s\" %s", paths, escaped);
}

static void write_zsh_option(GString *text, const offer *offered) {
    const fl_option *option = offered->option;
    g_autofree char *help = escape(option->help);
    if (option->kind == FL_OPTION_FLAG) {
        append_quoted(text, "--%s[%s]", option->name, help);
        return;
    }
    add_names(offered->words, option->argument);
    g_autofree char *argument = escape(option->argument);
    g_autofree char *action = zsh_action(offered->words->str, paths_of(option));
    const char *repeats = option->kind == FL_OPTION_LIST ? "*" : "";
    append_quoted(text, "%s--%s=[%s]:%s: %s", repeats, option->name, help, argument, action);
    if (option->letter) {
        append_quoted(text, "%s-%c+[%s]:%s: %s", repeats, option->letter, help, argument, action);
    }
}

void fl_write_zsh_completion(GString *text) {
    for (const fl_cli_command *const *command = fl_cli_commands; *command; command++) {
        g_string_append_printf(text, "    %s) specifications=(\n", (*command)->name);
        g_autoptr(GPtrArray) offers = offers_of(*command);
        for (guint i = 0; i < offers->len; i++) {
            write_zsh_option(text, offers->pdata[i]);
        }
        g_autoptr(GString) operands = g_string_new("");
        add_names(operands, (*command)->operands);
        g_autofree char *action = zsh_action(operands->str, "files");
        append_quoted(text, "*:operand: %s", action);
        g_string_append(text, "    ) ;;\n");
    }
    g_string_append(text, "    commands) specifications=(\n");
    for (const fl_cli_command *const *command = fl_cli_commands; *command; command++) {
        append_quoted(text, "%s:%s", (*command)->name, (*command)->summary);
    }
    g_string_append(text, "    ) ;;\n");
}
