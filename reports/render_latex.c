#include "base/text.h"
#include "reports/render.h"
#include "reports/shown_rows.h"

#include <string.h>

enum {
    LINES_IN_A_FLOAT = 40,
    FEWEST_ROWS = 8,
    FLOATS_IN_WAITING = 12, /* LaTeX stops when it holds too many that it could not yet place */
    NARROW = 40,            /* characters that fit any column of a paper */
    LONGEST_ENTRY = 120,    /* characters; TeX cannot measure a line of a few thousand */
    LONGEST_SENTENCE = 1000,
};

/* \begin{document} makes \@nodocument \relax, which tells an \input from a run of its own. */
static const char opening[] =
    "% Compile this file, or \\input it after \\usepackage{booktabs,graphicx}.\n"
    "\\expandafter\\ifx\\csname @nodocument\\endcsname\\relax\n"
    "  \\def\\faultlinebegin{\\providecommand{\\resizebox}[3]{##3}}\\def\\faultlineend{}\n"
    "\\else\n"
    "  \\def\\faultlinebegin{\\documentclass{article}\\usepackage{booktabs,graphicx}"
    "\\usepackage[margin=2cm]{geometry}%\n    \\begin{document}}\n"
    "  \\def\\faultlineend{\\end{document}}\n"
    "\\fi\n"
    "\\faultlinebegin\n";

/* These hold in LaTeX's default font encoding, and in T1. The braces stop ligatures, and keep a
 * row's first character from being read as an argument of the \\ before it. */
static const struct {
    gunichar character;
    const char *command;
} commands[] = {
    {'\\', "\\textbackslash{}"},
    {'{', "\\{"},
    {'}', "\\}"},
    {'$', "\\ensuremath{\\$}"},
    {'&', "\\&"},
    {'#', "\\#"},
    {'%', "\\%"},
    {'_', "\\_"},
    {'^', "\\textasciicircum{}"},
    {'~', "\\textasciitilde{}"},
    {'<', "\\textless{}"},
    {'>', "\\textgreater{}"},
    {'|', "\\textbar{}"},
    {'"', "\\texttt{\\char34}"},
    {'\'', "{'}{}"},
    {'`', "{}{`}"},
    {'[', "{[}"},
    {']', "{]}"},
    {'*', "{*}"},
    {0xb5, "\\ensuremath{\\mu}"},
    {0xc6, "\\AE{}"},
    {0xd7, "\\ensuremath{\\times}"},
    {0xd8, "\\O{}"},
    {0xdf, "\\ss{}"},
    {0xe6, "\\ae{}"},
    {0xf8, "\\o{}"},
    {0x2013, "\\textendash{}"},
    {0x2014, "\\textemdash{}"},
};

/* The command's name for a combining mark; or 0. */
static char accent_of(gunichar mark) {
    static const char accents[0x28] = {'`', '\'', '^',         '~', '=', [6] = 'u',
                                       '.', '"',  [0xa] = 'r', 'H', 'v', [0x27] = 'c'};
    if (mark < 0x300 || mark >= 0x300 + sizeof accents) {
        return 0;
    }
    return accents[mark - 0x300];
}

/* pdflatex stops at a character that its fonts lack, so such a one is named by its number. */
static void print_character(FILE *stream, gunichar character) {
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (commands[i].character == character) {
            fputs(commands[i].command, stream);
            return;
        }
    }
    gunichar letter = 0;
    gunichar mark = 0;
    if (character < 0x80) {
        fputc((int)character, stream);
    } else if (g_unichar_decompose(character, &letter, &mark) && letter < 0x80 && accent_of(mark)) {
        fprintf(stream, "\\%c{%c}", accent_of(mark), (int)letter);
    } else {
        fprintf(stream, "{[}U+%04X{]}", character);
    }
}

static void print_text(FILE *stream, const char *text, size_t longest) {
    g_autofree char *printable = fl_printable(text);
    g_autofree char *composed = g_utf8_normalize(printable, -1, G_NORMALIZE_NFC);
    const char *next = composed;
    for (size_t count = 0; *next && count < longest; next = g_utf8_next_char(next), count++) {
        print_character(stream, g_utf8_get_char(next));
        if (strchr("-,", *next) && next[1] == *next) {
            fputs("{}", stream);
        }
    }
    fputs(*next ? "\\ldots{}" : "", stream);
}

static void print_number(FILE *stream, const char *text) {
    for (const char *next = text; *next; next++) {
        if (*next == '-') {
            fputs(next[1] ? "$-$" : "--", stream);
        } else if (strchr("<>", *next)) {
            fprintf(stream, "$%c$", *next);
        } else if (*next == 'u' && next > text && next[-1] == ' ') {
            fputs("$\\mu$", stream);
        } else {
            fputs(*next == '%' ? "\\" : "", stream);
            fputc(*next, stream);
        }
    }
}

typedef struct {
    FILE *stream;
    size_t floats;
    const fl_table *table;
    const fl_table_shape *shape;
    size_t rows; /* of this table, so far */
    size_t room; /* for more rows in this float */
} manuscript;

static bool is_wide(const manuscript *paper) {
    size_t width = 0;
    for (size_t i = 0; i < paper->table->columns->len; i++) {
        width += paper->shape->widths[i] + 2;
    }
    return width > NARROW;
}

static void print_caption(const manuscript *paper) {
    const fl_table *table = paper->table;
    fputs("\\caption{", paper->stream);
    print_text(paper->stream, table->title, LONGEST_SENTENCE);
    fputs(paper->rows > 0 ? " (continued)." : ".", paper->stream);
    if (paper->rows == 0 && table->caption) {
        fputc('\n', paper->stream);
        print_text(paper->stream, table->caption, LONGEST_SENTENCE);
    }
    for (size_t i = 0; paper->rows == 0 && i < table->notes->len; i++) {
        fputc('\n', paper->stream);
        print_text(paper->stream, table->notes->pdata[i], LONGEST_SENTENCE);
    }
    if (paper->shape->shown < paper->shape->rows) {
        fprintf(paper->stream, "\nThe first %zu of %zu rows.", paper->shape->shown,
                paper->shape->rows);
    }
    fputs("}\n", paper->stream);
}

/* The lines that the caption could take. */
static size_t caption_lines(const manuscript *paper) {
    const fl_table *table = paper->table;
    size_t length = strlen(table->title);
    if (paper->rows == 0) {
        length += table->caption ? strlen(table->caption) : 0;
        for (size_t i = 0; i < table->notes->len; i++) {
            length += strlen(table->notes->pdata[i]);
        }
    }
    return length / NARROW;
}

static void begin_float(manuscript *paper) {
    FILE *stream = paper->stream;
    const size_t width = paper->table->columns->len;
    if (paper->floats > 0 && paper->floats % FLOATS_IN_WAITING == 0) {
        fputs("\\clearpage\n", stream);
    }
    paper->floats++;
    const size_t lines = caption_lines(paper);
    paper->room = LINES_IN_A_FLOAT - MIN(lines, LINES_IN_A_FLOAT - FEWEST_ROWS);
    fputs("\n\\begin{table}[htbp]\n\\centering\\small\n", stream);
    print_caption(paper);
    fputs("\\smallskip\n", stream);
    if (is_wide(paper)) {
        fputs("\\resizebox{\\ifdim\\width>\\linewidth\\linewidth\\else\\width\\fi}{!}{%\n", stream);
    }
    fputs("\\begin{tabular}{", stream);
    for (size_t i = 0; i < width; i++) {
        fputc(paper->shape->numeric[i] ? 'r' : 'l', stream);
    }
    fputs("}\n\\toprule\n", stream);
    for (size_t i = 0; i < width; i++) {
        fputs(i > 0 ? " & " : "", stream);
        print_text(stream, fl_table_heading(paper->table, i), LONGEST_ENTRY);
    }
    fputs(" \\\\\n\\midrule\n", stream);
}

static void end_float(const manuscript *paper) {
    fprintf(paper->stream, "\\bottomrule\n\\end{tabular}%s\n\\end{table}\n",
            is_wide(paper) ? "}" : "");
}

static bool print_row(void *context, const fl_entry *row, fl_error *error) {
    manuscript *paper = context;
    if (paper->room == 0) {
        end_float(paper);
        begin_float(paper);
    }
    paper->rows++;
    paper->room--;
    for (size_t i = 0; i < paper->table->columns->len; i++) {
        g_autofree char *text = fl_shown_entry(paper->table, row, i);
        fputs(i > 0 ? " & " : "", paper->stream);
        if (row[i].kind == FL_ENTRY_TEXT) {
            print_text(paper->stream, text, LONGEST_ENTRY);
        } else {
            print_number(paper->stream, text);
        }
    }
    fputs(" \\\\\n", paper->stream);
    return fl_check_stream(paper->stream, error);
}

bool fl_render_latex(const GPtrArray *tables, FILE *stream, fl_error *error) {
    size_t floats = 0;
    fputs(opening, stream);
    for (size_t i = 0; i < tables->len; i++) {
        g_auto(fl_table_shape) shape = {0};
        manuscript paper = {stream, floats, tables->pdata[i], &shape, 0, 0};
        if (!fl_measure_table(paper.table, &shape, error)) {
            return false;
        }
        begin_float(&paper);
        if (!fl_table_shown_rows(paper.table, print_row, &paper, error)) {
            return false;
        }
        end_float(&paper);
        floats = paper.floats;
    }
    fputs("\n\\faultlineend\n", stream);
    return true;
}
