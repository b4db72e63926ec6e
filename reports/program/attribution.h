/* Rates of a program's campaign by where in its code the faults fell. */
#pragma once

#include "reports/tables.h"

typedef struct fl_attribution fl_attribution;

/* Whether the run's trials name their function, line and instruction. */
bool fl_is_program_campaign(const fl_run *run);

/* Of no trials yet. */
fl_attribution *fl_attribution_new(const fl_run *run);
void fl_attribution_add(fl_attribution *attribution, const fl_trial *trials, size_t count);
void fl_attribution_free(fl_attribution *attribution);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fl_attribution, fl_attribution_free)

/* These need the subject's attribution. */
fl_table *fl_functions_table(const fl_subject *subject);
fl_table *fl_lines_table(const fl_subject *subject);
fl_table *fl_classes_table(const fl_subject *subject);
fl_table *fl_types_table(const fl_subject *subject);
fl_table *fl_operand_bits_table(const fl_subject *subject);
