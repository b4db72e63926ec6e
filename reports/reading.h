/* All that reports need of a campaign's trials, from one reading of them: unpacking the file takes
 * most of a report's time. */
#pragma once

#include "reports/model/tally.h"

/* An SDC of a model, standing also for those of its layer and fate that have nearly its size. */
typedef struct {
    uint32_t site;
    bool detected;
    double size; /* of the change in the struck value; NaN counts as the largest */
} fl_sdc_size;

typedef struct {
    fl_summary *summary;
    fl_model_tally *model;              /* NULL unless the run is a model's */
    GArray *sdc_sizes;                  /* likewise */
    struct fl_attribution *attribution; /* NULL unless it is a program's */
} fl_reading;

/* `run` must outlive the reading, which is left zeroed on failure. */
bool fl_read_campaign(fl_results *results, const fl_run *run, double confidence,
                      fl_reading *reading, fl_error *error);
void fl_reading_clear(fl_reading *reading);
