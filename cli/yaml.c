#include "cli/yaml.h"

#include <string.h>

enum {
    MOST_DEPTH = 32,

    /* libfyaml compares each key of a mapping with all the others, and each anchor too. */
    MOST_KEYS = 1000,
    MOST_ANCHORS = 10000,
};

typedef struct {
    const fl_layer *place;
    fl_yaml_visitor *visit;
    void *context;
    fl_error *error;
} yaml_reader;

int fl_yaml_line(struct fy_node *node, int otherwise) {
    while (node && !fy_node_is_scalar(node)) {
        void *first = NULL;
        node = fy_node_is_mapping(node) ? fy_node_pair_key(fy_node_mapping_iterate(node, &first))
                                        : fy_node_sequence_iterate(node, &first);
    }
    const struct fy_mark *mark = node ? fy_token_start_mark(fy_node_get_scalar_token(node)) : NULL;
    return mark ? mark->line + 1 : otherwise;
}

/* What has been parsed so far. */
typedef struct {
    size_t anchors;
    size_t depth;
    struct {
        bool mapping;
        size_t nodes;
    } open[MOST_DEPTH + 1]; /* the collections around the parser's place, from 1 */
} yaml_extent;

/* `anchor` may be NULL. */
static bool count_node(const yaml_reader *reader, yaml_extent *extent, struct fy_event *event,
                       const struct fy_token *anchor) {
    const struct fy_mark *mark = fy_event_start_mark(event);
    const int line = mark ? mark->line + 1 : 1;
    if (anchor && ++extent->anchors > MOST_ANCHORS) {
        return fl_layer_refuse(reader->place, reader->error, line, "a suite has at most %d anchors",
                               MOST_ANCHORS);
    }
    if (extent->open[extent->depth].mapping &&
        extent->open[extent->depth].nodes++ / 2 == MOST_KEYS) {
        return fl_layer_refuse(reader->place, reader->error, line, "a mapping has at most %d keys",
                               MOST_KEYS);
    }
    if (event->type == FYET_MAPPING_START || event->type == FYET_SEQUENCE_START) {
        if (extent->depth++ == MOST_DEPTH) {
            return fl_layer_refuse(reader->place, reader->error, line,
                                   "lists and mappings nest to a depth of at most %d", MOST_DEPTH);
        }
        extent->open[extent->depth].mapping = event->type == FYET_MAPPING_START;
        extent->open[extent->depth].nodes = 0;
    }
    return true;
}

static bool count_event(const yaml_reader *reader, yaml_extent *extent, struct fy_event *event) {
    switch (event->type) {
    case FYET_MAPPING_START:
        return count_node(reader, extent, event, event->mapping_start.anchor);
    case FYET_SEQUENCE_START:
        return count_node(reader, extent, event, event->sequence_start.anchor);
    case FYET_SCALAR:
        return count_node(reader, extent, event, event->scalar.anchor);
    case FYET_ALIAS:
        return count_node(reader, extent, event, NULL);
    default:
        extent->depth -= event->type == FYET_MAPPING_END || event->type == FYET_SEQUENCE_END;
        return true;
    }
}

/* The parser collects its errors in the new `*diagnostics`, which the caller destroys after it. */
static struct fy_parser *start_parser(const char *text, size_t length,
                                      struct fy_diag **diagnostics) {
    struct fy_diag_cfg quiet;
    fy_diag_cfg_default(&quiet);
    quiet.level = FYET_ERROR;
    *diagnostics = fy_diag_create(&quiet);
    fy_diag_set_collect_errors(*diagnostics, true);
    const struct fy_parse_cfg settings = {.flags = FYPCF_QUIET | FYPCF_JSON_NONE |
                                                   FYPCF_SLOPPY_FLOW_INDENTATION,
                                          .diag = *diagnostics};
    struct fy_parser *parser = fy_parser_create(&settings);
    fy_parser_set_string(parser, text, length);
    return parser;
}

/* Builds no document, and leaves mistakes to read_yaml. */
static bool check_extent(const yaml_reader *reader, const char *text, size_t length) {
    struct fy_diag *diagnostics = NULL;
    struct fy_parser *parser = start_parser(text, length, &diagnostics);
    yaml_extent extent = {0};
    bool within = true;
    for (struct fy_event *event = NULL; within && (event = fy_parser_parse(parser));) {
        within = count_event(reader, &extent, event);
        fy_parser_event_free(parser, event);
    }
    fy_parser_destroy(parser);
    fy_diag_destroy(diagnostics);
    return within;
}

static bool read_yaml(const yaml_reader *reader, const char *text, size_t length) {
    struct fy_diag *diagnostics = NULL;
    struct fy_parser *parser = start_parser(text, length, &diagnostics);
    struct fy_document *first = fy_parse_load_document(parser);
    struct fy_document *second = first ? fy_parse_load_document(parser) : NULL;
    const struct fy_diag_error *problem = fy_diag_errors_iterate(diagnostics, &(void *){NULL});
    bool read = false;
    if (problem || fy_parser_get_stream_error(parser)) {
        fl_layer_refuse(reader->place, reader->error, problem ? problem->line : 1,
                        "not valid YAML: %s%s", problem ? problem->msg : "it cannot be parsed",
                        memmem(text, length, "\xc2\xa0", 2)
                            ? "; the file has a no-break space, which is no space to YAML"
                            : "");
    } else if (second && !fy_node_is_null(fy_document_root(second))) {
        fl_layer_refuse(reader->place, reader->error, fl_yaml_line(fy_document_root(second), 1),
                        "a suite is one YAML document: remove the '---' above");
    } else {
        read = reader->visit(reader->context, first ? fy_document_root(first) : NULL);
    }
    fy_parse_document_destroy(parser, second);
    fy_parse_document_destroy(parser, first);
    fy_parser_destroy(parser);
    fy_diag_destroy(diagnostics);
    return read;
}

/* libfyaml would drop all that follows a byte that is not UTF-8, and say nothing. */
bool fl_read_yaml(const char *text, size_t length, const fl_layer *place, fl_yaml_visitor *visit,
                  void *context, fl_error *error) {
    const yaml_reader *reader = &(yaml_reader){place, visit, context, error};
    const char *end = NULL;
    if (g_utf8_validate_len(text, length, &end)) {
        return check_extent(reader, text, length) && read_yaml(reader, text, length);
    }
    int line = 1;
    for (const char *c = text; c < end; c++) {
        line += *c == '\n';
    }
    return fl_layer_refuse(reader->place, reader->error, line,
                           "this is not UTF-8 text: save the file as UTF-8");
}
