#include "tests/reports/markup.h"

#include <criterion/criterion.h>
#include <string.h>

static void take_element(GMarkupParseContext *parser G_GNUC_UNUSED, const char *name,
                         const char **names, const char **values, void *outline,
                         GError **error G_GNUC_UNUSED) {
    g_string_append_printf(outline, "\n%s", name);
    for (size_t i = 0; names[i]; i++) {
        g_string_append_printf(outline, " %s=%s", names[i], values[i]);
    }
}

static void take_text(GMarkupParseContext *parser G_GNUC_UNUSED, const char *text, size_t length,
                      void *outline, GError **error G_GNUC_UNUSED) {
    if (strspn(text, " \n") < length) {
        g_string_append_printf(outline, ":%.*s", (int)length, text);
    }
}

char *outline_of(const char *xml) {
    static const GMarkupParser handlers = {.start_element = take_element, .text = take_text};
    GString *outline = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(GMarkupParseContext) parser = g_markup_parse_context_new(&handlers, 0, outline, NULL);
    cr_assert(g_markup_parse_context_parse(parser, xml, -1, &error) &&
                  g_markup_parse_context_end_parse(parser, &error),
              "%s", error->message);
    return g_string_free(outline, FALSE);
}
