#include "reports/sentences.h"

#include "reports/entry_text.h"

#include <math.h>

fl_prose fl_prose_begin(void) {
    return (fl_prose){g_ptr_array_new_with_free_func(g_free), g_string_chunk_new(256)};
}

GPtrArray *fl_prose_end(fl_prose *prose) {
    g_string_chunk_free(prose->phrases);
    return prose->sentences;
}

void fl_prose_say(fl_prose *prose, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(prose->sentences, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

const char *fl_prose_value(fl_prose *prose, fl_estimate estimate, const char *unit) {
    if (isnan(estimate.value)) {
        return "unknown";
    }
    g_autoptr(GString) text = g_string_new(NULL);
    fl_append_readable(text, fl_estimate_entry(estimate), unit);
    g_string_replace(text, "<", "under", 1);
    g_string_replace(text, ">", "over", 1);
    return g_string_chunk_insert(prose->phrases, text->str);
}

const char *fl_prose_count(fl_prose *prose, uint64_t count, const char *noun) {
    g_autoptr(GString) text = g_string_new(NULL);
    fl_append_whole(text, fl_count_entry(count));
    for (gssize place = (gssize)text->len - 3; place > 0; place -= 3) {
        g_string_insert_c(text, place, ',');
    }
    if (noun) {
        g_string_append_printf(text, " %s%s", noun, count == 1 ? "" : "s");
    }
    return g_string_chunk_insert(prose->phrases, text->str);
}
