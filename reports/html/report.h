/* The whole report as one page: findings, figures, tables, annotated source and provenance. */
#pragma once

#include "reports/dossier.h"

#include <stdio.h>

bool fl_write_html_report(fl_collection *collection, FILE *stream, fl_error *error);

/* source.c: a program's stored source, with the rates of its lines; nothing for another run. */
void fl_html_source(FILE *stream, fl_dossier *dossier);

/* provenance.c: how, where and from what the run was made. */
void fl_html_provenance(FILE *stream, const fl_run *run);
