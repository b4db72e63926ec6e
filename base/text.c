#include "base/text.h"

#include <glib.h>
#include <stdbool.h>

static bool moves_the_cursor(gunichar character) {
    const GUnicodeType type = g_unichar_type(character);
    const bool reverses_text = (character >= 0x202a && character <= 0x202e) ||
                               (character >= 0x2066 && character <= 0x2069);
    return type == G_UNICODE_CONTROL || type == G_UNICODE_LINE_SEPARATOR ||
           type == G_UNICODE_PARAGRAPH_SEPARATOR || reverses_text;
}

char *fl_printable(const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *safe = g_string_new(NULL);
    for (const char *next = valid; *next; next = g_utf8_next_char(next)) {
        const gunichar character = g_utf8_get_char(next);
        if (moves_the_cursor(character)) {
            g_string_append_printf(safe, character < 0x100 ? "\\x%02x" : "\\u%04x", character);
        } else {
            g_string_append_unichar(safe, character);
        }
    }
    return g_string_free(safe, FALSE);
}
