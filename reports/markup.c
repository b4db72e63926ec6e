#include "reports/markup.h"

#include "base/text.h"

#include <glib.h>
#include <string.h>

static void write_printable(FILE *stream, const char *text) {
    for (const char *next = text; *next; next = g_utf8_next_char(next)) {
        const gunichar character = g_utf8_get_char(next);
        if (strchr("<>&\"'", *next)) {
            fprintf(stream, "&#%u;", character);
        } else if (character == 0xfffe || character == 0xffff) { /* XML forbids them */
            fprintf(stream, "\\u%04x", character);
        } else {
            fwrite(next, 1, (size_t)(g_utf8_next_char(next) - next), stream);
        }
    }
}

void fl_write_markup_text(FILE *stream, const char *text) {
    while (*text) {
        const size_t length = strcspn(text, "\n\t");
        g_autofree char *piece = g_strndup(text, length);
        g_autofree char *printable = fl_printable(piece);
        write_printable(stream, printable);
        text += length;
        if (*text) {
            fputc(*text++, stream);
        }
    }
}

void fl_write_attribute(FILE *stream, const char *name, const char *value) {
    if (value) {
        fprintf(stream, " %s=\"", name);
        fl_write_markup_text(stream, value);
        fputc('"', stream);
    }
}
