/* Every trial of a run, streamed from the results. */
#include "reports/tables.h"

static const fl_table_column fixed_columns[] = {
    {.name = "trial"},           {.name = "site"},     {.name = "bit"},
    {.name = "weight"},          {.name = "outcome"},  {.name = "cause"},
    {.name = "position"},        {.name = "mask"},     {.name = "before"},
    {.name = "after"},           {.name = "detected"}, {.name = "protected_outcome"},
    {.name = "protected_cause"},
};

typedef struct {
    const fl_run *run;
    fl_entry_visitor visit;
    void *context;
    bool is_labelled[FL_MAX_COLUMNS]; /* so that most cells need no look-up */
} relay;

static fl_entry cell_entry(fl_column_type type, fl_cell cell) {
    if (type == FL_COLUMN_INTEGER) {
        return fl_integer_entry(cell.integer);
    }
    return type == FL_COLUMN_REAL ? fl_real_entry(cell.real) : fl_bits_entry(cell.bits);
}

static bool relay_trial(const relay *reader, const fl_trial *trial, fl_error *error) {
    const fl_run *run = reader->run;
    const fl_fault *fault = &trial->fault;
    fl_entry row[G_N_ELEMENTS(fixed_columns) + FL_MAX_COLUMNS] = {
        fl_count_entry(fault->trial),
        fl_text_entry(run->sites[fault->site].name),
        fl_integer_entry(fault->bit),
        fl_real_entry(fault->weight),
        fl_text_entry(fl_outcome_name(fl_outcome_of(trial->cause))),
        fl_text_entry(fl_cause_name(trial->cause)),
        fl_count_entry(fault->position),
        fl_bits_entry(fault->mask),
        fl_bits_entry(trial->before),
        fl_bits_entry(trial->after),
        fl_flag_entry(trial->detected),
        fl_text_entry(fl_outcome_name(fl_outcome_of(trial->protected_cause))),
        fl_text_entry(fl_cause_name(trial->protected_cause)),
    };
    for (size_t i = 0; i < run->column_count; i++) {
        const char *label = reader->is_labelled[i]
                                ? fl_run_label(run, run->columns[i].name, trial->cells[i].integer)
                                : NULL;
        row[G_N_ELEMENTS(fixed_columns) + i] =
            label ? fl_text_entry(label) : cell_entry(run->columns[i].type, trial->cells[i]);
    }
    return reader->visit(reader->context, row, error);
}

static bool relay_trials(void *context, const fl_trial *trials, size_t count, fl_error *error) {
    for (size_t i = 0; i < count; i++) {
        if (!relay_trial(context, &trials[i], error)) {
            return false;
        }
    }
    return true;
}

static bool stream_trials(const fl_table *table, fl_entry_visitor visit, void *context,
                          fl_error *error) {
    const fl_subject *subject = table->source;
    relay reader = {.run = subject->run, .visit = visit, .context = context};
    for (size_t i = 0; i < subject->run->column_count; i++) {
        reader.is_labelled[i] = fl_run_label(subject->run, subject->run->columns[i].name, 0);
    }
    return fl_results_trials(subject->results, subject->run, relay_trials, &reader, error);
}

fl_table *fl_trials_table(const fl_subject *subject) {
    fl_table *table = fl_run_table(subject, "trials", "Trials");
    fl_table_add_columns(table, fixed_columns, G_N_ELEMENTS(fixed_columns));
    for (size_t i = 0; i < subject->run->column_count; i++) {
        fl_table_add_columns(table, &(fl_table_column){.name = subject->run->columns[i].name}, 1);
    }
    table->stream = stream_trials;
    table->source = g_memdup2(subject, sizeof *subject);
    return table;
}
