/* Every part has a limit, so that the page stays one. Each is sorted with the gravest first. */
#include "reports/html/page.h"
#include "reports/qualification/documents.h"
#include "reports/qualification/rows.h"
#include "reports/qualification/tables.h"

enum {
    MOST_DEVICES = 16,
    MOST_FINDINGS = 5,
    MOST_UNTESTED = 8
};

static const char style[] =
    "<style>\n"
    "main { max-width: 76rem; }\n"
    "h2 { margin-top: 1.2rem; font-size: 1.05rem; }\n"
    "ul { margin: 0.3rem 0; padding-left: 1.1rem; font-size: 0.85rem; }\n"
    "table { font-size: 0.75rem; }\n"
    "th, td { padding: 0.15rem 0.4rem; }\n"
    "@page { margin: 11mm; }\n"
    "@media print {\n"
    "  html { font-size: 12px; }\n"
    "  body { font-size: 1rem; line-height: 1.3; print-color-adjust: exact; }\n"
    "  h2 { margin: 0.7rem 0 0.2rem; }\n"
    "  .verdict { margin: 0.5rem 0; padding: 0.4rem 0.8rem; }\n"
    "  table { font-size: 6.5pt; }\n"
    "  th, td { padding: 0.1rem 0.25rem; }\n"
    "}\n"
    "</style>\n";

static void write_facts(FILE *stream, const fl_run *run) {
    const json_t *node = run->facts;
    const json_t *first = json_array_get(json_object_get(node, "devices"), 0);
    g_autofree char *level = g_strdup_printf(
        "%s: %g s asked for, %.0f s taken, seed %" JSON_INTEGER_FORMAT, fl_text_in(node, "level"),
        fl_number_in(node, "duration"), fl_number_in(node, "seconds"),
        json_integer_value(json_object_get(node, "seed")));
    g_autofree char *software = g_strdup_printf(
        "Faultline %s%s%s", fl_text_in(run->provenance, "version"),
        *fl_text_in(first, "libraries") ? "; " : "", fl_text_in(first, "libraries"));
    g_autoptr(GString) command = g_string_new(NULL);
    FL_EACH(word, run->provenance, "command_line") {
        g_string_append_printf(command, "%s ",
                               command->len ? json_string_value(word) ?: "" : "faultline");
    }
    fputs("<dl>\n", stream);
    fl_html_term(stream, "Host", fl_text_in(node, "host"));
    fl_html_term(stream, "Started", fl_text_in(run->provenance, "time"));
    fl_html_term(stream, "Level", level);
    fl_html_term(stream, "Software", software);
    fl_html_term(stream, "Command", g_strchomp(command->str));
    fl_html_term(stream, "Run", run->uuid);
    fputs("</dl>\n", stream);
}

static bool write_table(FILE *stream, const GPtrArray *runs, const char *name, fl_error *error) {
    g_autoptr(fl_table) table = fl_qualification_table(runs, name, true, error);
    if (table->entries->len == 0) {
        return true;
    }
    table->shown_rows = MOST_DEVICES;
    fl_html_element(stream, "h2", NULL, "%s", table->title);
    return fl_html_rows(stream, table, error);
}

/* Takes over `rows`. `subject` is the member that says which devices a row is about. */
static void write_list(FILE *stream, const char *title, json_t *rows, const char *subject,
                       size_t most) {
    json_auto_t *owned = rows;
    const size_t count = json_array_size(owned);
    if (count == 0) {
        return;
    }
    fl_html_element(stream, "h2", NULL, "%s", title);
    fputs("<ul>\n", stream);
    for (size_t i = 0; i < MIN(count, most); i++) {
        const json_t *row = json_array_get(owned, i);
        const bool of_all = fl_text_is(row, subject, "all");
        fl_html_element(stream, "li", NULL, "%s%s%s", of_all ? "" : fl_text_in(row, subject),
                        of_all ? "" : ": ", fl_text_in(row, "text"));
    }
    if (count > most) {
        fl_html_element(stream, "li", NULL, "And %zu more, which faultline report lists.",
                        count - most);
    }
    fputs("</ul>\n", stream);
}

bool fl_write_certificate(const GPtrArray *runs, FILE *stream, fl_error *error) {
    const fl_run *run = runs->pdata[0];
    g_autofree char *headline = fl_qualification_headline(runs);
    g_autofree char *title = g_strconcat("Qualification of ", fl_text_in(run->facts, "host"), NULL);
    g_autofree char *classes =
        g_strconcat("verdict ", fl_verdict_name(fl_qualification_verdict(runs)), NULL);
    fl_html_begin(stream, title);
    fputs(style, stream);
    fl_html_element(stream, "h1", NULL, "Qualification certificate");
    fl_html_element(stream, "p", classes, "%s", headline);
    write_facts(stream, run);
    if (!write_table(stream, runs, "devices", error)) {
        return false;
    }
    write_list(stream, "Findings", fl_finding_rows(runs), "device", MOST_FINDINGS);
    if (!write_table(stream, runs, "summary", error)) {
        return false;
    }
    write_list(stream, "Not tested", fl_untested_rows(runs), "devices", MOST_UNTESTED);
    fl_html_element(stream, "p", "caption",
                    "A pass says that every result of this run was checked and right, and that the "
                    "checks caught every fault planted in them. A rarer fault may need a longer "
                    "run to show.");
    return fl_html_end(stream, error);
}
