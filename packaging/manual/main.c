/* Usage: write-manual man|bash|zsh TEMPLATE OUTPUT. The build runs it. */
#include "packaging/manual/manual.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    const char *marker; /* the template's line that the generated text replaces */
    void (*write)(GString *text);
} forms[] = {
    {"man", ".\\\" GENERATED\n", fl_write_man_page},
    {"bash", "# GENERATED\n", fl_write_bash_completion},
    {"zsh", "# GENERATED\n", fl_write_zsh_completion},
};

static bool fill(size_t form, const char *template, const char *output, GError **failure) {
    g_autofree char *contents = NULL;
    if (!g_file_get_contents(template, &contents, NULL, failure)) {
        return false;
    }
    g_autoptr(GString) generated = g_string_new("");
    forms[form].write(generated);
    g_autoptr(GString) text = g_string_new(contents);
    g_string_replace(text, "@VERSION@", FL_VERSION, 0);
    g_string_replace(text, forms[form].marker, generated->str, 1);
    return g_file_set_contents(output, text->str, -1, failure);
}

int main(int count, char **arguments) {
    g_autoptr(GError) failure = NULL;
    for (size_t i = 0; count == 4 && i < G_N_ELEMENTS(forms); i++) {
        if (strcmp(arguments[1], forms[i].name) == 0 &&
            fill(i, arguments[2], arguments[3], &failure)) {
            return 0;
        }
    }
    fprintf(stderr, "%s\n",
            failure ? failure->message : "Usage: write-manual man|bash|zsh TEMPLATE OUTPUT");
    return 1;
}
