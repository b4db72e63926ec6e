#include "workloads/program/catalog.h"

#include "base/json.h"
#include "compiler/survey.h"
#include "harness/store/files.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

const fl_column fl_program_columns[FL_CELL_COUNT] = {
    {"function", FL_COLUMN_INTEGER}, {"file", FL_COLUMN_INTEGER},    {"line", FL_COLUMN_INTEGER},
    {"class", FL_COLUMN_INTEGER},    {"operand", FL_COLUMN_INTEGER}, {"type", FL_COLUMN_INTEGER},
    {"lane", FL_COLUMN_INTEGER},
};

static void free_shape(void *shape) {
    fl_sampler_free(((fl_shape *)shape)->sampler);
    g_free(shape);
}

static void add_once(json_t *strings, const char *text) {
    json_auto_t *wanted = fl_json_text(text);
    size_t index = 0;
    while (index < json_array_size(strings) &&
           !json_equal(json_array_get(strings, index), wanted)) {
        index++;
    }
    if (index == json_array_size(strings)) {
        json_array_append(strings, wanted);
    }
}

static void add_operands(fl_catalog *catalog, const char *bytes, size_t size) {
    const guint first = catalog->operands->len;
    g_array_append_vals(catalog->operands, bytes, (guint)(size / sizeof(fl_code_operand)));
    for (guint i = first; i < catalog->operands->len; i++) {
        fl_code_operand *operand = &g_array_index(catalog->operands, fl_code_operand, i);
        operand->function += (uint32_t)catalog->text->len;
        operand->file += (uint32_t)catalog->text->len;
    }
}

static void add_record(fl_catalog *catalog, fl_survey_entry entry, const char *contents) {
    if (entry.kind == FL_SURVEY_MODULE) {
        fl_module_header header;
        memcpy(&header, contents, sizeof header);
        catalog->is_duplicated |= header.is_duplicated != 0;
    } else if (entry.kind == FL_SURVEY_OPERANDS) {
        add_operands(catalog, contents, entry.size);
    } else if (entry.kind == FL_SURVEY_TEXT) {
        add_once(catalog->optimisation, contents);
        g_string_append_len(catalog->text, contents, entry.size);
    } else if (entry.kind == FL_SURVEY_BINARY || entry.kind == FL_SURVEY_INPUT) {
        g_ptr_array_add(catalog->inputs, g_strndup(contents, entry.size));
    }
}

void fl_catalog_read(fl_catalog *catalog, GBytes *survey) {
    *catalog = (fl_catalog){
        .operands = g_array_new(false, false, sizeof(fl_code_operand)),
        .text = g_string_new(""),
        .inputs = g_ptr_array_new_with_free_func(g_free),
        .optimisation = json_array(),
        .shapes = g_ptr_array_new_with_free_func(free_shape),
        .selected = g_array_new(false, true, sizeof(bool)),
        .places = g_hash_table_new(NULL, NULL),
    };
    fl_survey_reader records = {g_bytes_get_data(survey, NULL), .left = g_bytes_get_size(survey)};
    while (fl_survey_next(&records)) {
        add_record(catalog, records.entry, records.contents);
    }
}

void fl_catalog_clear(fl_catalog *catalog) {
    if (catalog->operands) {
        g_array_unref(catalog->operands);
        g_string_free(catalog->text, true);
        g_ptr_array_unref(catalog->inputs);
        json_decref(catalog->optimisation);
        g_ptr_array_unref(catalog->shapes);
        g_array_unref(catalog->selected);
        g_hash_table_unref(catalog->places);
        json_decref(catalog->labels);
    }
}

const char *fl_short_path(const char *path) {
    char folder[PATH_MAX];
    const size_t length = getcwd(folder, sizeof folder) ? strlen(folder) : 0;
    return length > 1 && strncmp(path, folder, length) == 0 && path[length] == '/'
               ? path + length + 1
               : path;
}

bool fl_path_matches(const char *glob, const char *path) {
    glob += g_str_has_prefix(glob, "./") ? 2 : 0;
    for (const char *rest = path; rest; rest = strchr(rest, '/') ? strchr(rest, '/') + 1 : NULL) {
        if (strcmp(glob, rest) == 0 || fnmatch(glob, rest, 0) == 0) {
            return true;
        }
    }
    return false;
}

const fl_code_operand *fl_catalog_operand(const fl_catalog *catalog, size_t index) {
    return &g_array_index(catalog->operands, fl_code_operand, index);
}

static fl_shape shape_of(const fl_code_operand *operand) {
    static const struct {
        const char *name;
        fl_dtype dtype;
    } types[FL_TYPE_COUNT] = {
        [FL_TYPE_INTEGER] = {"int", FL_INT64}, [FL_TYPE_POINTER] = {"ptr", FL_INT64},
        [FL_TYPE_FP16] = {"fp", FL_FP16},      [FL_TYPE_BF16] = {"bf", FL_BF16},
        [FL_TYPE_FP32] = {"fp", FL_FP32},      [FL_TYPE_FP64] = {"fp", FL_FP64},
        [FL_TYPE_WIDE] = {"part", FL_INT64},
    };
    fl_shape shape = {.site = {.dtype = types[operand->type].dtype, .width = operand->width}};
    g_snprintf(shape.name, sizeof shape.name, "%s%u", types[operand->type].name, operand->width);
    return shape;
}

static guint shape_index(const fl_catalog *catalog, const fl_code_operand *operand) {
    guint index = 0;
    for (; index < catalog->shapes->len; index++) {
        const fl_shape *shape = catalog->shapes->pdata[index];
        if (shape->type == operand->type && shape->site.width == operand->width) {
            break;
        }
    }
    return index;
}

const fl_shape *fl_catalog_shape(const fl_catalog *catalog, const fl_code_operand *operand) {
    return catalog->shapes->pdata[shape_index(catalog, operand)];
}

static json_t *labels_of(const fl_catalog *catalog, int column) {
    return json_object_get(catalog->labels, fl_program_columns[column].name);
}

static void add_shape(fl_catalog *catalog, const fl_code_operand *operand,
                      const fl_experiment *bits) {
    if (shape_index(catalog, operand) < catalog->shapes->len) {
        return;
    }
    fl_shape *shape = g_new(fl_shape, 1);
    *shape = shape_of(operand);
    shape->type = operand->type;
    shape->site.name = shape->name;
    shape->site.population = 1;
    shape->site.weight = 1;
    fl_error too_few_bits;
    /* The second site is never drawn from. It lets --bits name more bits than the first has. */
    const fl_site sites[] = {shape->site, {"widest", 1, 1, FL_FP64, 0}};
    shape->sampler = fl_sampler_new(bits, sites, G_N_ELEMENTS(sites), &too_few_bits);
    g_ptr_array_add(catalog->shapes, shape);
    json_array_append_new(labels_of(catalog, FL_CELL_TYPE), json_string(shape->name));
}

/* Unselects the operands whose name in this column matches none of the option's patterns. */
static bool filter(fl_catalog *catalog, const fl_experiment *experiment, const char *option,
                   int column, fl_error *error) {
    const char *patterns = fl_option_text(experiment, option);
    if (!patterns) {
        return true;
    }
    const json_t *names = labels_of(catalog, column);
    g_autofree bool *matched = g_new0(bool, json_array_size(names) + 1);
    g_auto(GStrv) globs = g_strsplit(patterns, ",", -1);
    for (char **glob = globs; *glob; glob++) {
        bool is_used = false;
        g_strstrip(*glob);
        for (size_t i = 0; i < json_array_size(names); i++) {
            const char *name = json_string_value(json_array_get(names, i));
            g_autofree char *path = g_canonicalize_filename(name, NULL);
            const bool matches = column == FL_CELL_FILE
                                     ? fl_path_matches(*glob, path)
                                     : strcmp(*glob, name) == 0 || fnmatch(*glob, name, 0) == 0;
            matched[i] |= matches;
            is_used |= matches;
        }
        if (!is_used) {
            g_autofree char *known = json_dumps(names, 0);
            return fl_fail(error, FL_BAD_INPUT,
                           "--%s: nothing matches '%s'; the program has %.900s", option, *glob,
                           known);
        }
    }
    for (guint i = 0; i < catalog->operands->len; i++) {
        fl_cell cells[FL_CELL_COUNT];
        fl_catalog_describe(catalog, fl_catalog_operand(catalog, i), 0, cells);
        g_array_index(catalog->selected, bool, i) &= matched[cells[column].integer];
    }
    return true;
}

static gpointer place_key(int column, uint32_t offset) {
    return GSIZE_TO_POINTER((size_t)offset * FL_CELL_COUNT + (size_t)column);
}

static void add_label(fl_catalog *catalog, GHashTable *known, int column, uint32_t offset) {
    if (g_hash_table_contains(catalog->places, place_key(column, offset))) {
        return;
    }
    json_t *labels = labels_of(catalog, column);
    const char *name = catalog->text->str + offset;
    gpointer index = NULL;
    if (!g_hash_table_lookup_extended(known, name, NULL, &index)) {
        index = GSIZE_TO_POINTER(json_array_size(labels));
        g_hash_table_insert(known, (char *)name, index);
        json_array_append_new(labels,
                              fl_json_text(column == FL_CELL_FILE ? fl_short_path(name) : name));
    }
    g_hash_table_insert(catalog->places, place_key(column, offset), index);
}

bool fl_catalog_select(fl_catalog *catalog, const fl_experiment *experiment, fl_error *error) {
    g_auto(GStrv) classes = g_strsplit(FL_CLASS_NAMES, ", ", -1);
    catalog->labels = json_pack("{s[]s[]sos[ss]s[]}", "function", "file", "class",
                                fl_json_texts(classes), "operand", "input", "output", "type");
    g_autoptr(fl_experiment) bits = fl_experiment_new(FL_COMMAND_INJECT, NULL, NULL, NULL);
    json_object_set(bits->given, "bits", json_object_get(experiment->given, "bits"));
    json_object_set(bits->given, "fault-model", json_object_get(experiment->given, "fault-model"));
    g_autoptr(GHashTable) functions = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) files = g_hash_table_new(g_str_hash, g_str_equal);
    const bool takes[] = {!fl_option_is(experiment, "fault-in", "output"),
                          !fl_option_is(experiment, "fault-in", "input")};
    for (guint i = 0; i < catalog->operands->len; i++) {
        const fl_code_operand *operand = fl_catalog_operand(catalog, i);
        add_label(catalog, functions, FL_CELL_FUNCTION, operand->function);
        add_label(catalog, files, FL_CELL_FILE, operand->file);
        if (operand->lanes > 0) {
            add_shape(catalog, operand, bits);
        }
        const bool selected = operand->lanes > 0 && takes[operand->is_result] &&
                              fl_catalog_shape(catalog, operand)->sampler;
        g_array_append_val(catalog->selected, selected);
    }
    return filter(catalog, experiment, "functions", FL_CELL_FUNCTION, error) &&
           filter(catalog, experiment, "files", FL_CELL_FILE, error) &&
           filter(catalog, experiment, "classes", FL_CELL_CLASS, error);
}

int fl_catalog_weights(const fl_catalog *catalog, const fl_shape *shape, fl_error *error) {
    const guint count = catalog->operands->len;
    g_autofree uint32_t *weights = g_new0(uint32_t, count);
    for (guint i = 0; i < count; i++) {
        const fl_code_operand *operand = fl_catalog_operand(catalog, i);
        if (g_array_index(catalog->selected, bool, i) &&
            (!shape || fl_catalog_shape(catalog, operand) == shape)) {
            weights[i] = operand->lanes;
        }
    }
    /* Sealed, since every trial has it open. */
    const int file = memfd_create("weights", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (file < 0 || !fl_write_at(file, weights, count * sizeof *weights, 0) ||
        fcntl(file, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK) != 0) {
        fl_error_set(error, FL_CANNOT_RUN, "cannot make a file in memory: %s", g_strerror(errno));
        close(file);
        return -1;
    }
    return file;
}

void fl_catalog_describe(const fl_catalog *catalog, const fl_code_operand *operand, uint32_t lane,
                         fl_cell *cells) {
    cells[FL_CELL_FUNCTION].bits = GPOINTER_TO_SIZE(
        g_hash_table_lookup(catalog->places, place_key(FL_CELL_FUNCTION, operand->function)));
    cells[FL_CELL_FILE].bits = GPOINTER_TO_SIZE(
        g_hash_table_lookup(catalog->places, place_key(FL_CELL_FILE, operand->file)));
    cells[FL_CELL_LINE].integer = operand->line;
    cells[FL_CELL_CLASS].integer = operand->instruction_class;
    cells[FL_CELL_OPERAND].integer = operand->is_result;
    cells[FL_CELL_TYPE].integer = shape_index(catalog, operand);
    cells[FL_CELL_LANE].integer = lane;
}

const char *fl_catalog_label(const fl_catalog *catalog, const fl_cell *cells, int column) {
    return json_string_value(json_array_get(labels_of(catalog, column), cells[column].bits));
}
