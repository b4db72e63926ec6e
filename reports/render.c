#include "reports/render.h"

#include <errno.h>
#include <string.h>

fl_renderer *fl_find_renderer(const char *format) {
    static const struct {
        const char *name;
        fl_renderer *render;
    } formats[] = {
        {"text", fl_render_text}, {"md", fl_render_markdown}, {"latex", fl_render_latex},
        {"csv", fl_render_csv},   {"json", fl_render_json},   {"html", fl_render_html},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (strcmp(formats[i].name, format) == 0) {
            return formats[i].render;
        }
    }
    return NULL;
}

bool fl_check_stream(FILE *stream, fl_error *error) {
    return !ferror(stream) ||
           fl_fail(error, FL_CANNOT_RUN, "cannot write the report: %s", g_strerror(errno));
}
