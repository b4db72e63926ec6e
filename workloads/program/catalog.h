/* The static operands of a program, as its survey run listed them, and which of them the options
 * select. */
#pragma once

#include "compiler/protocol.h"
#include "harness/workload.h"

#define FL_CLASS_NAMES                                                                             \
    "integer, float, logic, compare, convert, address, load, store, move, branch, call"

/* The columns of a program's trials. All but the line and the lane index into the "labels" fact. */
enum {
    FL_CELL_FUNCTION,
    FL_CELL_FILE,
    FL_CELL_LINE,
    FL_CELL_CLASS,
    FL_CELL_OPERAND,
    FL_CELL_TYPE,
    FL_CELL_LANE,
    FL_CELL_COUNT,
};
extern const fl_column fl_program_columns[FL_CELL_COUNT];

/* Operands of one type and width. */
typedef struct {
    char name[8];
    uint8_t type;
    fl_site site;        /* of one element */
    fl_sampler *sampler; /* draws its bits; NULL if --bits or --fault-model leaves it none */
} fl_shape;

typedef struct {
    GArray *operands; /* of fl_code_operand, whose names are offsets into `text` */
    GString *text;
    GPtrArray *inputs; /* paths: the instrumented binaries, and the files that the program read */
    json_t *optimisation; /* the -O options of its modules */
    bool is_duplicated;

    /* Filled by fl_catalog_select. */
    GPtrArray *shapes;  /* of fl_shape */
    GArray *selected;   /* a bool for each operand */
    GHashTable *places; /* offset of a name to its index among the labels of its column */
    json_t *labels;
} fl_catalog;

void fl_catalog_read(fl_catalog *catalog, GBytes *survey);
void fl_catalog_clear(fl_catalog *catalog);

/* Applies --fault-in, --functions, --files, --classes and --bits. Fails if a pattern names nothing.
 */
bool fl_catalog_select(fl_catalog *catalog, const fl_experiment *experiment, fl_error *error);

/* A new file for FL_FD_WEIGHTS, with the lanes of each selected operand that has `shape`, or any
 * shape if that is NULL; or -1. */
int fl_catalog_weights(const fl_catalog *catalog, const fl_shape *shape, fl_error *error);

const fl_code_operand *fl_catalog_operand(const fl_catalog *catalog, size_t index);
const fl_shape *fl_catalog_shape(const fl_catalog *catalog, const fl_code_operand *operand);

/* Fills a trial's cells for a selected operand. */
void fl_catalog_describe(const fl_catalog *catalog, const fl_code_operand *operand, uint32_t lane,
                         fl_cell *cells);

/* The text that a cell stands for. */
const char *fl_catalog_label(const fl_catalog *catalog, const fl_cell *cells, int column);

/* `path` as the user would write it from the working directory. It points into `path`. */
const char *fl_short_path(const char *path);

/* Whether a glob matches the whole of an absolute `path`, or its end from some slash on. */
bool fl_path_matches(const char *glob, const char *path);
