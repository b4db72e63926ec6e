#include "cli/help.h"

#include <string.h>

static void free_section(void *pointer) {
    fl_help_section *section = pointer;
    g_free(section->families);
    g_ptr_array_unref(section->rows);
    g_free(section);
}

static bool has_name(const fl_option *table, const char *name) {
    while (table && table->name && strcmp(table->name, name) != 0) {
        table++;
    }
    return table && table->name;
}

static void add_rows(GPtrArray *rows, const fl_cli_command *command, const fl_option *table,
                     const fl_option *replacements) {
    for (const fl_option *option = table; option && option->name; option++) {
        if ((option->commands & (command->command | command->passes_on)) &&
            !has_name(replacements, option->name)) {
            g_ptr_array_add(rows, (void *)option);
        }
    }
}

/* All the families that have the table of `workload`; or NULL, unless it is the first of them. */
static char *families_with(const fl_workload *workload, const fl_workload *const *workloads) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const fl_workload *const *each = workloads; *each; each++) {
        /* One with no examples is a form of another, under a name that users never type. */
        if ((*each)->options != workload->options || !(*each)->examples->name) {
            continue;
        }
        if (names->len == 0 && *each != workload) {
            return NULL;
        }
        if (!g_ptr_array_find_with_equal_func(names, (*each)->family, g_str_equal, NULL)) {
            g_ptr_array_add(names, (void *)(*each)->family);
        }
    }
    g_ptr_array_add(names, NULL);
    return g_strjoinv(", ", (char **)names->pdata);
}

static void add_section(GPtrArray *sections, const char *families, GPtrArray *rows) {
    if (rows->len > 0) {
        const fl_help_section section = {g_strdup(families), g_ptr_array_ref(rows)};
        g_ptr_array_add(sections, g_memdup2(&section, sizeof section));
    }
}

GPtrArray *fl_help_sections(const fl_cli_command *command, const fl_workload *const *workloads) {
    GPtrArray *sections = g_ptr_array_new_with_free_func(free_section);
    g_autoptr(GPtrArray) general = g_ptr_array_new();
    add_rows(general, command, command->options, NULL);
    add_rows(general, command, fl_core_options, command->options);
    add_section(sections, NULL, general);
    for (const fl_workload *const *each = workloads; *each; each++) {
        g_autofree char *families = families_with(*each, workloads);
        g_autoptr(GPtrArray) rows = g_ptr_array_new();
        add_rows(rows, command, families ? (*each)->options : NULL, NULL);
        add_section(sections, families, rows);
    }
    return sections;
}

char *fl_help_text(const fl_option *option) {
    return option->fallback ? g_strdup_printf("%s (default: %s)", option->help, option->fallback)
                            : g_strdup(option->help);
}
