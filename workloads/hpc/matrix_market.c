#include "workloads/hpc/matrix_market.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    MOST_ENTRIES = INT32_MAX / 2, /* as stored in the file; mirroring doubles them */
    MOST_BARE_ROWS = 1000 * 1000  /* of a pattern: they take memory, and no room in the file */
};

static const char blanks[] = " \t";
static const char line_ends[] = "\r\n";

typedef struct {
    fl_setup *setup;
    const char *at;
    size_t line;
    bool dense;
    bool pattern;
    bool symmetric;
} reader;

static void next_line(reader *in) {
    in->at += strcspn(in->at, line_ends);
    in->at += *in->at == '\r';
    in->at += *in->at == '\n';
    in->line++;
}

/* Passes blank lines and comments. False at the end of the file. */
static bool find_data(reader *in) {
    for (;; next_line(in)) {
        in->at += strspn(in->at, blanks);
        if (*in->at == '\0' || !strchr("%\r\n", *in->at)) {
            return *in->at != '\0';
        }
    }
}

static void read_banner(reader *in) {
    char format[16];
    char field[16];
    char symmetry[16];
    const char banner[] = "%%MatrixMarket";
    in->at += strncmp(in->at, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    while (strspn(in->at + strspn(in->at, blanks), line_ends) > 0) {
        next_line(in);
    }
    in->at += strspn(in->at, blanks);
    if (strncasecmp(in->at, banner, strlen(banner)) != 0 ||
        sscanf(in->at, "%*s %*s %15s %15s %15s", format, field, symmetry) != 3) {
        fl_refuse(in->setup,
                  "the matrix file does not start like '%s matrix coordinate real symmetric'; it "
                  "must be unpacked, and in ASCII or UTF-8",
                  banner);
    }
    in->dense = strcasecmp(format, "array") == 0;
    in->pattern = strcasecmp(field, "pattern") == 0;
    in->symmetric = strcasecmp(symmetry, "symmetric") == 0;
    const bool real =
        !strcasecmp(field, "real") || !strcasecmp(field, "double") || !strcasecmp(field, "integer");
    if ((!in->dense && strcasecmp(format, "coordinate") != 0) ||
        !(real || (in->pattern && !in->dense)) ||
        (!in->symmetric && strcasecmp(symmetry, "general") != 0)) {
        fl_refuse(in->setup, "the matrix must be coordinate or array; real, integer or pattern; "
                             "and symmetric or general: see the first line of its file, whose "
                             "spaces must be plain ones");
    }
    next_line(in);
}

static double read_number(reader *in) {
    char word[128] = "";
    in->at += strspn(in->at, blanks);
    const size_t length = strcspn(in->at, " \t\r\n");
    memcpy(word, in->at, length < sizeof word ? length : 0);
    char *fortran_exponent = strpbrk(word, "dD");
    if (fortran_exponent) {
        *fortran_exponent = 'e';
    }
    char *end = NULL;
    const double value = strtod(word, &end);
    if (end == word || *end != '\0' || !isfinite(value)) {
        fl_refuse(in->setup,
                  "line %zu of the matrix file: expected a finite number, such as -1.5e3",
                  in->line);
    }
    in->at += length;
    return value;
}

static int32_t read_whole(reader *in, int32_t highest) {
    const double value = read_number(in);
    if (value < 1 || value > highest || value != floor(value)) {
        fl_refuse(in->setup,
                  "line %zu of the matrix file: %.15g is not a whole number from 1 to %d", in->line,
                  value, highest);
    }
    return (int32_t)value;
}

static void end_line(reader *in) {
    in->at += strspn(in->at, blanks);
    if (*in->at != '\0' && !strchr("%\r\n", *in->at)) {
        fl_refuse(in->setup, "line %zu of the matrix file has more than its first line announces",
                  in->line);
    }
    next_line(in);
}

/* The number of entries that the file stores. */
static size_t read_sizes(reader *in, size_t bytes, size_t *rows) {
    find_data(in);
    *rows = (size_t)read_whole(in, MOST_ENTRIES);
    const size_t columns = (size_t)read_whole(in, MOST_ENTRIES);
    const size_t cells = in->symmetric ? *rows * (*rows + 1) / 2 : *rows * *rows;
    const size_t count = in->dense ? cells : (size_t)read_whole(in, MOST_ENTRIES);
    end_line(in);
    if (columns != *rows) {
        fl_refuse(in->setup, "the matrix is %zu by %zu, and must be square", *rows, columns);
    }
    if (count > bytes) {
        fl_refuse(in->setup, "the matrix file is too short for the %zu entries that it announces",
                  count);
    }
    if (count < *rows && !in->pattern) {
        fl_refuse(in->setup, "the matrix is not positive definite: its diagonal has gaps");
    }
    if (*rows > 2 * count + MOST_BARE_ROWS) {
        fl_refuse(in->setup, "the pattern has more than the limit of %d rows without an entry",
                  MOST_BARE_ROWS);
    }
    if (2 * count + *rows > INT32_MAX) {
        fl_refuse(in->setup, "the matrix has too many entries for 32-bit indices");
    }
    return count;
}

/* An array goes down its columns, from the diagonal if it is symmetric. */
static fl_entry read_entry(reader *in, int32_t rows, fl_entry previous) {
    fl_entry entry = {previous.row + 1, previous.column, 0};
    if (!in->dense) {
        entry.row = read_whole(in, rows) - 1;
        entry.column = read_whole(in, rows) - 1;
    } else if (entry.row == rows) {
        entry.column++;
        entry.row = in->symmetric ? entry.column : 0;
    }
    entry.value = in->pattern ? -1 : read_number(in);
    end_line(in);
    return entry;
}

static void read_entries(reader *in, size_t stored, fl_sparse *matrix) {
    fl_entry entry = {-1, 0, 0};
    for (size_t i = 0; i < stored; i++) {
        if (!find_data(in)) {
            fl_refuse(in->setup, "the matrix file ends after %zu of its %zu entries", i, stored);
        }
        entry = read_entry(in, (int32_t)matrix->rows, entry);
        if (entry.value == 0 || (in->pattern && entry.row == entry.column)) {
            continue;
        }
        matrix->entries[matrix->count++] = entry;
        if (in->symmetric && entry.row != entry.column) {
            matrix->entries[matrix->count++] = (fl_entry){entry.column, entry.row, entry.value};
        }
    }
    if (find_data(in)) {
        fl_refuse(in->setup,
                  "line %zu of the matrix file is past the %zu entries that it announces", in->line,
                  stored);
    }
}

static void add_laplacian_diagonal(fl_sparse *matrix) {
    fl_entry *diagonal = matrix->entries + matrix->count;
    for (size_t i = 0; i < matrix->rows; i++) {
        diagonal[i] = (fl_entry){(int32_t)i, (int32_t)i, 1};
    }
    for (size_t k = 0; k < matrix->count; k++) {
        diagonal[matrix->entries[k].row].value++;
    }
    matrix->count += matrix->rows;
}

static int compare_places(const void *left, const void *right) {
    const fl_entry *a = left;
    const fl_entry *b = right;
    return a->row != b->row ? a->row - b->row : a->column - b->column;
}

/* Some programs add repeated entries and some keep one, so a repeat is ambiguous. */
static void check_symmetry(fl_setup *setup, const fl_sparse *matrix, const double *scales) {
    for (size_t k = 0; k < matrix->count; k++) {
        const fl_entry *entry = &matrix->entries[k];
        if (k > 0 && compare_places(entry, entry - 1) == 0) {
            fl_refuse(setup,
                      "the matrix file gives entry (%d, %d) twice; a symmetric file holds one "
                      "triangle",
                      entry->row + 1, entry->column + 1);
        }
        const fl_entry place = {entry->column, entry->row, 0};
        const fl_entry *mirror =
            bsearch(&place, matrix->entries, matrix->count, sizeof place, compare_places);
        const double gap = fabs(entry->value - (mirror ? mirror->value : 0));
        if (gap * scales[entry->row] * scales[entry->column] > 1e-12) {
            fl_refuse(setup,
                      "the matrix is not symmetric positive definite: entry (%d, %d) differs from "
                      "its mirror image",
                      entry->row + 1, entry->column + 1);
        }
    }
}

/* One over the root of each diagonal entry. */
static double *find_scales(fl_setup *setup, const fl_sparse *matrix) {
    double *scales = fl_temporary(setup, matrix->rows * sizeof *scales);
    for (size_t k = 0; k < matrix->count; k++) {
        if (matrix->entries[k].row == matrix->entries[k].column) {
            scales[matrix->entries[k].row] = matrix->entries[k].value;
        }
    }
    for (size_t i = 0; i < matrix->rows; i++) {
        if (scales[i] <= 0) {
            fl_refuse(setup, "the matrix is not positive definite: diagonal entry %zu is %g", i + 1,
                      scales[i]);
        }
        scales[i] = 1 / sqrt(scales[i]);
    }
    return scales;
}

static void scale(fl_setup *setup, fl_sparse *matrix, const double *scales) {
    for (size_t k = 0; k < matrix->count; k++) {
        fl_entry *entry = &matrix->entries[k];
        entry->value *= scales[entry->row] * scales[entry->column];
        if (entry->row != entry->column && !(fabs(entry->value) < 1)) {
            fl_refuse(setup,
                      "the matrix is not positive definite: entry (%d, %d) outweighs the diagonal",
                      entry->row + 1, entry->column + 1);
        }
    }
}

fl_sparse fl_read_matrix_market(fl_setup *setup, const char *text, size_t bytes) {
    reader in = {.setup = setup, .at = text, .line = 1};
    read_banner(&in);
    if (strlen(text) != bytes) {
        fl_refuse(setup, "the matrix file holds a NUL byte, so it is damaged or not text");
    }
    fl_sparse matrix = {0};
    const size_t stored = read_sizes(&in, bytes, &matrix.rows);
    matrix.entries = fl_temporary(setup, (2 * stored + matrix.rows) * sizeof *matrix.entries);
    read_entries(&in, stored, &matrix);
    if (in.pattern) {
        add_laplacian_diagonal(&matrix);
        fl_remark(setup, "The file is a pattern, so the matrix is its graph's Laplacian plus the "
                         "identity.");
    }
    qsort(matrix.entries, matrix.count, sizeof *matrix.entries, compare_places);
    const double *scales = find_scales(setup, &matrix);
    check_symmetry(setup, &matrix, scales);
    scale(setup, &matrix, scales);
    return matrix;
}
