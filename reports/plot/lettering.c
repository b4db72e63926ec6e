#include "reports/plot/lettering.h"

#include "base/text.h"
#include "reports/markup.h"

#include <string.h>

static double character_width(const char *at) {
    if (strchr(" ijlftr.,:;'|!/()[]I-", *at)) {
        return 0.3 * FL_TICK_SIZE;
    }
    if (strchr("mwMW%@", *at) || g_unichar_iswide(g_utf8_get_char(at))) {
        return 0.92 * FL_TICK_SIZE;
    }
    return (g_ascii_isupper(*at) || *at == '&' ? 0.7 : 0.57) * FL_TICK_SIZE;
}

double fl_lettering_width(const char *text) {
    g_autofree char *printable = fl_printable(text);
    double width = 0;
    for (const char *next = printable; *next; next = g_utf8_next_char(next)) {
        width += character_width(next);
    }
    return width;
}

double fl_tick_width(const fl_tick *tick) {
    return fl_lettering_width(tick->text) + 0.9 * fl_lettering_width(tick->exponent) +
           fl_lettering_width(tick->suffix);
}

char *fl_shorten(const char *text, double room) {
    g_autofree char *printable = fl_printable(text);
    if (fl_lettering_width(printable) <= room) {
        return g_steal_pointer(&printable);
    }
    /* Paths and layers differ at their ends, so the tail gets two thirds. */
    const char *head = printable;
    const char *tail = printable + strlen(printable);
    double used = 2 * FL_TICK_SIZE;
    for (size_t i = 0; used < room && head < tail; i++) {
        if (i % 3 == 0) {
            used += character_width(head);
            head = g_utf8_next_char(head);
        } else {
            tail = g_utf8_prev_char(tail);
            used += character_width(tail);
        }
    }
    return g_strdup_printf("%.*s\u2026%s", (int)(head - printable), printable, tail);
}

/* Not every converter to PDF knows dominant-baseline, so the baseline is moved by hand. */
static void begin_text(FILE *stream, double x, double y, const char *attributes) {
    fprintf(stream, "<text x=\"%.1f\" y=\"%.1f\" %s>", x, y + 0.35 * FL_TICK_SIZE, attributes);
}

void fl_draw_text(FILE *stream, double x, double y, const char *attributes, const char *text) {
    begin_text(stream, x, y, attributes);
    fl_write_markup_text(stream, text);
    fputs("</text>\n", stream);
}

void fl_draw_label(FILE *stream, double x, double y, const char *label) {
    begin_text(stream, x, y, "text-anchor=\"middle\" font-size=\"11\"");
    const bool is_symbol = g_ascii_isupper(label[0]) && label[1] == '_';
    const int length = is_symbol ? (int)strspn(label + 2, G_CSET_a_2_z) : 0;
    if (is_symbol) {
        fprintf(stream,
                "<tspan font-style=\"italic\">%c</tspan><tspan dy=\"2.5\" "
                "font-size=\"8.5\">%.*s</tspan>",
                label[0], length, label + 2);
    }
    fprintf(stream, "<tspan dy=\"%g\">", is_symbol ? -2.5 : 0);
    fl_write_markup_text(stream, label + (is_symbol ? 2 + length : 0));
    fputs("</tspan></text>\n", stream);
}

static void write_number(FILE *stream, const char *digits) {
    fprintf(stream, "%s%s", *digits == '-' ? "\u2212" : "", digits + (*digits == '-'));
}

void fl_draw_tick_text(FILE *stream, double x, double y, const char *attributes,
                       const fl_tick *tick) {
    const bool is_micro = g_str_has_prefix(tick->suffix, " u");
    begin_text(stream, x, y, attributes);
    write_number(stream, tick->text);
    if (*tick->exponent) {
        fputs("<tspan dy=\"-4\" font-size=\"8\">", stream);
        write_number(stream, tick->exponent);
        fputs("</tspan>", stream);
    }
    fprintf(stream, "<tspan dy=\"%d\">%s", *tick->exponent ? 4 : 0, is_micro ? " \u00b5" : "");
    fl_write_markup_text(stream, tick->suffix + (is_micro ? 2 : 0));
    fputs("</tspan></text>\n", stream);
}
