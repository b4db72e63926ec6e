/* The man page names each command, then describes each option once, with the commands that take
 * it. */
#include "cli/help.h"
#include "packaging/manual/manual.h"
#include "workloads/list.h"

#include <string.h>

typedef struct {
    const fl_option *option;
    char *families; /* empty for an option of no one workload */
    GString *commands;
} entry;

static void free_entry(void *pointer) {
    entry *described = pointer;
    g_free(described->families);
    g_string_free(described->commands, true);
    g_free(described);
}

/* Appends `words` so that roff prints them as they are, and then `markup`. */
static void append(GString *text, const char *words, const char *markup) {
    g_autoptr(GString) escaped = g_string_new(words);
    g_string_replace(escaped, "\\", "\\e", 0);
    g_string_replace(escaped, "-", "\\-", 0);
    g_string_replace(escaped, "'", "\\(aq", 0);
    g_string_replace(escaped, "`", "\\(ga", 0);
    g_string_append_printf(text, "%s%s%s", *words == '.' ? "\\&" : "", escaped->str, markup);
}

static void write_command(GString *text, const fl_cli_command *command) {
    g_auto(GStrv) forms = g_strsplit(command->operands ? command->operands : "", "\n", -1);
    g_autofree char *operands = g_strjoinv(" | ", forms);
    g_string_append_printf(text, ".TP\n\\fB%s\\fR \\fI", command->name);
    append(text, operands, "\\fR\n");
    append(text, command->summary, "\n");
}

static gboolean describes(const void *described, const void *option) {
    return ((const entry *)described)->option == option;
}

static void note_option(GPtrArray *entries, const fl_option *option, const char *families,
                        const char *command) {
    guint place = 0;
    if (g_ptr_array_find_with_equal_func(entries, option, describes, &place)) {
        g_string_append_printf(((entry *)entries->pdata[place])->commands, ", %s", command);
    } else {
        const entry fresh = {option, g_strdup(families ? families : ""), g_string_new(command)};
        g_ptr_array_add(entries, g_memdup2(&fresh, sizeof fresh));
    }
}

static void note_options(GPtrArray *entries, const fl_cli_command *command) {
    g_autoptr(GPtrArray) sections = fl_help_sections(command, fl_workloads);
    for (guint i = 0; i < sections->len; i++) {
        const fl_help_section *section = sections->pdata[i];
        for (guint j = 0; j < section->rows->len; j++) {
            note_option(entries, section->rows->pdata[j], section->families, command->name);
        }
    }
}

static int by_families_and_name(const void *left, const void *right) {
    const entry *a = *(entry *const *)left;
    const entry *b = *(entry *const *)right;
    const int order = strcmp(a->families, b->families);
    return order ? order : strcmp(a->option->name, b->option->name);
}

static void write_option(GString *text, const entry *described) {
    const fl_option *option = described->option;
    g_string_append(text, ".TP\n");
    if (option->letter) {
        g_string_append_printf(text, "\\fB\\-%c\\fR, ", option->letter);
    }
    g_string_append(text, "\\fB\\-\\-");
    append(text, option->name, "\\fR");
    if (option->kind != FL_OPTION_FLAG) {
        g_string_append(text, " \\fI");
        append(text, option->argument, "\\fR");
    }
    g_string_append_c(text, '\n');
    g_autofree char *help = fl_help_text(option);
    append(text, help, ".\n");
    g_string_append_printf(text, "For %s.\n", described->commands->str);
}

void fl_write_man_page(GString *text) {
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(free_entry);
    g_string_append(text, ".SH COMMANDS\n");
    for (const fl_cli_command *const *command = fl_cli_commands; *command; command++) {
        write_command(text, *command);
        note_options(entries, *command);
    }
    g_ptr_array_sort(entries, by_families_and_name);
    g_string_append(text, ".SH OPTIONS\n");
    const char *families = "";
    for (guint i = 0; i < entries->len; i++) {
        const entry *described = entries->pdata[i];
        if (strcmp(described->families, families) != 0) {
            families = described->families;
            g_string_append(text, ".SS For ");
            append(text, families, " workloads\n");
        }
        write_option(text, described);
    }
}
