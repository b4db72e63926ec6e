#include "reports/entry_json.h"
#include "reports/entry_text.h"
#include "reports/html/page.h"
#include "reports/html/report.h"

#include <string.h>

static void append_value(GString *text, const json_t *value) {
    const fl_entry entry = fl_entry_from_json(value);
    if (entry.kind == FL_ENTRY_REAL) {
        fl_append_exact(text, entry.real);
    } else if (entry.kind != FL_ENTRY_EMPTY) {
        fl_append_readable(text, entry, NULL);
    } else {
        g_autofree char *dumped = json_dumps(value, JSON_ENCODE_ANY);
        g_string_append(text, dumped ?: "");
    }
}

/* As a shell would take it back. */
static char *command_line(const json_t *words) {
    GString *line = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(words); i++) {
        const char *word = json_string_value(json_array_get(words, i)) ?: "";
        const bool is_plain =
            *word && !word[strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+=/.,:@%")];
        g_autofree char *quoted = is_plain ? g_strdup(word) : g_shell_quote(word);
        g_string_append_printf(line, "%s%s", i > 0 ? " " : "", quoted);
    }
    return g_string_free(line, FALSE);
}

static void write_member(FILE *stream, const char *name, json_t *value) {
    g_autoptr(GString) text = g_string_new(NULL);
    const char *key = NULL;
    json_t *member = NULL;
    json_object_foreach(value, key, member) {
        g_string_append_printf(text, "%s%s: ", text->len ? "; " : "", key);
        append_value(text, member);
    }
    if (!json_is_object(value) && !json_is_null(value)) {
        append_value(text, value);
    }
    g_autofree char *term = g_strdelimit(g_strdup(name), "_", ' ');
    fl_html_term(stream, term, text->len ? text->str : NULL);
}

void fl_html_provenance(FILE *stream, const fl_run *run) {
    g_autofree char *line = command_line(json_object_get(run->provenance, "command_line"));
    fputs("<details><summary>Provenance</summary>\n<dl>\n", stream);
    fl_html_term(stream, "command line", *line ? line : NULL);
    fl_html_term(stream, "suite", run->suite);
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(run->provenance, name, value) {
        if (strcmp(name, "command_line") != 0) {
            write_member(stream, name, value);
        }
    }
    write_member(stream, "options", run->options);
    fl_html_term(stream, "key", run->key);
    fl_html_term(stream, "uuid", run->uuid);
    fputs("</dl>\n</details>\n", stream);
}
