#include "reports/html/page.h"

#include "reports/entry_text.h"
#include "reports/markup.h"
#include "reports/plot/svg.h"
#include "reports/render.h"
#include "reports/shown_rows.h"

#include <math.h>

enum {
    LONG_TEXT = 60 /* characters; a wider column wraps */
};

static const unsigned char style[] = {
#include "page.css.inc"
};

static const unsigned char script[] = {
#include "page.js.inc"
};

/* Browsers then run our one script and load nothing, whatever the page holds. */
static void write_policy(FILE *stream) {
    uint8_t digest[32];
    size_t size = sizeof digest;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, script, sizeof script - 1);
    g_checksum_get_digest(checksum, digest, &size);
    g_autofree char *hash = g_base64_encode(digest, size);
    fprintf(stream,
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
            "style-src 'unsafe-inline'; script-src 'sha256-%s'\">\n",
            hash);
}

void fl_html_begin(FILE *stream, const char *title) {
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n",
          stream);
    write_policy(stream);
    fl_html_element(stream, "title", NULL, "%s", title);
    fprintf(stream, "<style>\n%s</style>\n</head>\n<body>\n<main>\n", style);
}

bool fl_html_end(FILE *stream, fl_error *error) {
    fprintf(stream, "</main>\n<script>%s</script>\n</body>\n</html>\n", script);
    return fl_check_stream(stream, error);
}

void fl_html_element(FILE *stream, const char *tag, const char *classes, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fprintf(stream, "<%s", tag);
    fl_write_attribute(stream, "class", classes);
    fputc('>', stream);
    fl_write_markup_text(stream, text);
    fprintf(stream, "</%s>\n", tag);
}

void fl_html_term(FILE *stream, const char *term, const char *description) {
    if (description) {
        fl_html_element(stream, "dt", NULL, "%s", term);
        fl_html_element(stream, "dd", NULL, "%s", description);
    }
}

/* What the entry is sorted by; NaN if by its text. */
static double sort_key(fl_entry entry) {
    switch (entry.kind) {
    case FL_ENTRY_INTEGER:
        return (double)entry.integer;
    case FL_ENTRY_BITS:
        return (double)entry.bits;
    case FL_ENTRY_REAL:
        return entry.real;
    case FL_ENTRY_ESTIMATE:
        return entry.estimate.value;
    default:
        return NAN;
    }
}

typedef struct {
    FILE *stream;
    const fl_table *table;
    const fl_table_shape *shape;
} grid;

static bool write_row(void *context, const fl_entry *row, fl_error *error) {
    const grid *rows = context;
    g_autoptr(GString) key = g_string_new(NULL);
    fputs("<tr>", rows->stream);
    for (size_t i = 0; i < rows->table->columns->len; i++) {
        g_autofree char *text = fl_shown_entry(rows->table, row, i);
        const char *classes = rows->shape->widths[i] > LONG_TEXT ? "text long" : "text";
        fputs("<td", rows->stream);
        fl_write_attribute(rows->stream, "class", rows->shape->numeric[i] ? NULL : classes);
        if (!isnan(sort_key(row[i]))) {
            g_string_truncate(key, 0);
            fl_append_exact(key, fmax(fmin(sort_key(row[i]), G_MAXDOUBLE), -G_MAXDOUBLE));
            fl_write_attribute(rows->stream, "data-key", key->str);
        }
        fputc('>', rows->stream);
        fl_write_markup_text(rows->stream, text);
        fputs("</td>", rows->stream);
    }
    fputs("</tr>\n", rows->stream);
    return fl_check_stream(rows->stream, error);
}

bool fl_html_rows(FILE *stream, const fl_table *table, fl_error *error) {
    g_auto(fl_table_shape) shape = {0};
    if (!fl_measure_table(table, &shape, error)) {
        return false;
    }
    fputs("<div class=\"scroll\"><table class=\"sortable\">\n<thead><tr>\n", stream);
    for (size_t i = 0; i < table->columns->len; i++) {
        fl_html_element(stream, "th", shape.numeric[i] ? NULL : "text", "%s",
                        fl_table_heading(table, i));
    }
    fputs("</tr></thead>\n<tbody>\n", stream);
    if (!fl_table_shown_rows(table, write_row, &(grid){stream, table, &shape}, error)) {
        return false;
    }
    fputs("</tbody>\n</table></div>\n", stream);
    g_autofree char *omission = fl_omission_note(&shape);
    if (omission) {
        fl_html_element(stream, "p", "caption", "%s", omission);
    }
    return true;
}

bool fl_html_table(FILE *stream, const fl_table *table, fl_error *error) {
    fl_html_element(stream, "h3", NULL, "%s", table->title);
    if (table->caption) {
        fl_html_element(stream, "p", "caption", "%s", table->caption);
    }
    for (size_t i = 0; i < table->notes->len; i++) {
        fl_html_element(stream, "p", "note", "%s", (const char *)table->notes->pdata[i]);
    }
    return fl_html_rows(stream, table, error);
}

void fl_html_figure(FILE *stream, const fl_figure *figure) {
    fputs(figure->plots->len > 1 ? "<figure class=\"panels\">\n" : "<figure>\n", stream);
    if (*figure->title) {
        fl_html_element(stream, "h4", NULL, "%s", figure->title);
    }
    for (guint i = 0; i < figure->plots->len; i++) {
        const fl_plot *plot = figure->plots->pdata[i];
        fl_write_inline_svg(plot, *figure->title ? figure->title : plot->title, stream);
    }
    fl_html_element(stream, "figcaption", NULL, "%s", figure->caption->str);
    fputs("</figure>\n", stream);
}

bool fl_render_html(const GPtrArray *tables, FILE *stream, fl_error *error) {
    fl_html_begin(stream, ((const fl_table *)tables->pdata[0])->title);
    for (guint i = 0; i < tables->len; i++) {
        if (!fl_html_table(stream, tables->pdata[i], error)) {
            return false;
        }
    }
    return fl_html_end(stream, error);
}
