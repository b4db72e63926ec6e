#include "workloads/vit/input/labels.h"

#include "base/csv.h"
#include "base/file.h"
#include "workloads/vit/input/images.h"

enum {
    MAX_TABLE_BYTES = 128 << 20,
    MAX_LINE_BYTES = 1 << 20,
    SAMPLE_ROWS = 200, /* that decide the separator, and among which the first image's must be */
    MAX_CELL_BYTES = 4096, /* of a path or a label */
    NO_COLUMN = -1,
};

typedef struct {
    const fl_classes *classes;
    GPtrArray *images;
    fl_names files;
    fl_error *error;

    GPtrArray *cells;  /* of the current row */
    GPtrArray *header; /* the last row of two cells or more above the first image's */
    int file_column;
    int label_column;
    size_t columns;
} table;

static const char *cell_at(const GPtrArray *cells, int column) {
    return (unsigned)column < cells->len ? cells->pdata[column] : "";
}

static void index_files(table *state) {
    for (int i = 0; (unsigned)i < state->images->len; i++) {
        const char *name = ((const fl_image_file *)state->images->pdata[i])->name;
        const char *slash = strrchr(name, '/');
        const char *base = slash ? slash + 1 : name;
        fl_names_add(&state->files, name, i);
        fl_names_add_alias(&state->files, base, i);
        if (fl_has_image_ending(base)) {
            g_autofree char *stem = g_strndup(base, (size_t)(strrchr(base, '.') - base));
            fl_names_add_alias(&state->files, stem, i);
        }
    }
}

/* A path may start above the folder, as those that scripts write do. */
static int find_file(const table *state, const char *cell) {
    if (strlen(cell) > MAX_CELL_BYTES) {
        return FL_NAME_UNKNOWN;
    }
    g_autofree char *path = g_strdelimit(g_strdup(cell), "\\", '/');
    int index = fl_names_find(&state->files, path);
    for (char *slash = strchr(path, '/'); slash && index == FL_NAME_UNKNOWN;
         slash = strchr(slash + 1, '/')) {
        index = fl_names_find(&state->files, slash + 1);
        /* cats/1.jpg is not dogs/1.jpg. */
        if (index >= 0 && !strchr(slash + 1, '/') &&
            strchr(((const fl_image_file *)state->images->pdata[index])->name, '/')) {
            return FL_NAME_UNKNOWN;
        }
    }
    return index;
}

static size_t score_separator(const table *state, const char *text, char separator) {
    g_auto(fl_csv_reader) rows = fl_csv_reader_start(text, separator);
    size_t score = 0;
    for (int row = 0; row < SAMPLE_ROWS && fl_csv_reader_next(&rows); row++) {
        for (size_t column = 0; rows.cells->len > 1 && column < rows.cells->len; column++) {
            const char *cell = rows.cells->pdata[column];
            score += fl_has_image_ending(cell);
            score += find_file(state, cell) != FL_NAME_UNKNOWN ? 2 : 0;
        }
    }
    return score;
}

/* Class names hold commas, so the separator is the one that best sets file names apart. */
static char choose_separator(const table *state, const char *text) {
    char best = ',';
    size_t best_score = 0;
    for (const char *separator = ",;\t|"; *separator; separator++) {
        size_t score = score_separator(state, text, *separator);
        if (score > best_score) {
            best = *separator;
            best_score = score;
        }
    }
    return best;
}

/* The column whose heading fits the earliest pattern that any fits. */
static int find_heading(const GPtrArray *header, const char *const *patterns, int taken) {
    for (; header && *patterns; patterns++) {
        for (int column = 0; (unsigned)column < header->len; column++) {
            if (column != taken &&
                g_regex_match_simple(*patterns, cell_at(header, column), G_REGEX_CASELESS, 0)) {
                return column;
            }
        }
    }
    return NO_COLUMN;
}

/* Numbers alone could be file names or labels, so they count only under a heading. */
static int find_file_column(const table *state) {
    static const char *const headings[] = {"^(file|image|img|path)[ _]?(name|path|file|id)?$",
                                           "^id$", NULL};
    for (int column = 0; (unsigned)column < state->cells->len; column++) {
        if (fl_has_image_ending(cell_at(state->cells, column))) {
            return column;
        }
    }
    int headed = find_heading(state->header, headings, NO_COLUMN);
    if (headed != NO_COLUMN && find_heading(state->cells, headings, NO_COLUMN) == NO_COLUMN) {
        return headed;
    }
    for (int column = 0; (unsigned)column < state->cells->len; column++) {
        const char *cell = cell_at(state->cells, column);
        if (cell[strspn(cell, "0123456789")] && find_file(state, cell) >= 0) {
            return column;
        }
    }
    return NO_COLUMN;
}

static bool find_label_column(table *state) {
    static const char *const headings[] = {"^labels?$", "^(label|class)[ _]?(id|index|idx)$",
                                           "^(class|target|category)$", "^(label|class)[ _]?name$",
                                           NULL};
    state->columns = MAX(state->cells->len, state->header ? state->header->len : 0);
    state->label_column = find_heading(state->header, headings, state->file_column);
    if (state->label_column != NO_COLUMN) {
        state->columns = state->header->len;
        return true;
    }
    size_t others = 0;
    for (int column = 0; (unsigned)column < state->cells->len; column++) {
        if (column != state->file_column && *cell_at(state->cells, column)) {
            state->label_column = column;
            others++;
        }
    }
    return others == 1 ||
           fl_fail(state->error, FL_BAD_INPUT, "%s",
                   others
                       ? "several columns could hold the label; head one of them \"label\""
                       : "a file and a label must be separated by a comma, a semicolon or a tab");
}

static bool label_image(table *state) {
    const char *file = cell_at(state->cells, state->file_column);
    const char *text = cell_at(state->cells, state->label_column);
    int index = find_file(state, file);
    if (index < 0) {
        return fl_fail(state->error, FL_BAD_INPUT, "%s image in the folder is named \"%.500s\"",
                       index == FL_NAME_UNKNOWN ? "no" : "more than one", file);
    }
    fl_image_file *image = state->images->pdata[index];
    if (!*text) {
        return fl_fail(state->error, FL_BAD_INPUT, "%s has no label", image->name);
    }
    if (strlen(text) > MAX_CELL_BYTES) {
        return fl_fail(state->error, FL_BAD_INPUT, "the label is over the limit of %d bytes",
                       MAX_CELL_BYTES);
    }
    if (state->cells->len > state->columns) {
        return fl_fail(state->error, FL_BAD_INPUT,
                       "there are more than %zu cells; put quotes around a name that holds the "
                       "separator",
                       state->columns);
    }
    int label = FL_NO_LABEL;
    if (!fl_classes_find(state->classes, text, &label, state->error)) {
        return false;
    }
    if (image->label != FL_NO_LABEL && image->label != label) {
        return fl_fail(state->error, FL_BAD_INPUT, "%s was given class %d above, and %d here",
                       image->name, image->label, label);
    }
    image->label = label;
    return true;
}

static void *copy_cell(const void *cell, void *unused) {
    (void)unused;
    return g_strdup(cell);
}

static bool label_row(table *state) {
    const char *first = cell_at(state->cells, 0);
    if (state->file_column == NO_COLUMN) {
        state->file_column = find_file_column(state);
        if (state->file_column == NO_COLUMN && state->cells->len > 1) {
            g_clear_pointer(&state->header, g_ptr_array_unref);
            state->header = g_ptr_array_copy(state->cells, copy_cell, NULL);
        }
        return state->file_column == NO_COLUMN || (find_label_column(state) && label_image(state));
    }
    bool remark = *first == '#' && find_file(state, first) == FL_NAME_UNKNOWN;
    return remark || label_image(state);
}

static bool label_rows(table *state, const char *text) {
    g_auto(fl_csv_reader) rows = fl_csv_reader_start(text, choose_separator(state, text));
    state->cells = rows.cells;
    for (size_t row = 0;
         (row < SAMPLE_ROWS || state->file_column != NO_COLUMN) && fl_csv_reader_next(&rows);
         row++) {
        if (!label_row(state)) {
            return fl_fail(state->error, FL_BAD_INPUT, "line %zu: %s", rows.line,
                           state->error->message);
        }
    }
    return state->file_column != NO_COLUMN ||
           fl_fail(state->error, FL_BAD_INPUT, "names no image; its rows must read like %s,3",
                   ((const fl_image_file *)state->images->pdata[0])->name);
}

static void drop_unlabelled(GPtrArray *images, fl_context *context) {
    unsigned kept = 0;
    for (unsigned i = 0; i < images->len; i++) {
        fl_image_file *image = images->pdata[i];
        if (image->label != FL_NO_LABEL) {
            images->pdata[i] = images->pdata[kept];
            images->pdata[kept++] = image;
        }
    }
    if (kept < images->len) {
        fl_note(context, "labels.csv lists %u of the %u images; the rest are left out, such as %s.",
                kept, images->len, ((const fl_image_file *)images->pdata[kept])->name);
        g_ptr_array_remove_range(images, kept, images->len - kept);
    }
}

static bool check_line_lengths(const char *text, fl_error *error) {
    for (size_t length = 0; *text; text += length + strspn(text + length, "\r\n")) {
        length = strcspn(text, "\r\n");
        if (length > MAX_LINE_BYTES) {
            return fl_fail(error, FL_BAD_INPUT, "has a line over the limit of %d MiB",
                           MAX_LINE_BYTES >> 20);
        }
    }
    return true;
}

bool fl_label_by_table(const fl_classes *classes, fl_listing *listing, fl_context *context,
                       fl_error *error) {
    g_autofree char *text = fl_file_read_text(listing->table, MAX_TABLE_BYTES, error);
    if (!text || !check_line_lengths(text, error)) {
        return false;
    }
    table state = {.classes = classes,
                   .images = listing->images,
                   .files = fl_names_new(),
                   .error = error,
                   .file_column = NO_COLUMN};
    index_files(&state);
    bool labelled = label_rows(&state, text);
    g_clear_pointer(&state.header, g_ptr_array_unref);
    fl_names_clear(&state.files);
    if (labelled) {
        drop_unlabelled(listing->images, context);
    }
    return labelled;
}
