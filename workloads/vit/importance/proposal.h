/* Importance sampling: keeps a trial's layer, and draws its image, element and bit afresh from a
 * mixture that favours mismatches; within a profiled range, many are drawn and one is kept. The
 * fault's weight is multiplied by its true chance over that of drawing it. A draw depends on the
 * seed, the trial's number and the fault-free values alone. Attention's products keep their uniform
 * faults. docs/sampling.md explains the mixture. */
#pragma once

#include "workloads/vit/importance/tape.h"
#include "workloads/vit/runner.h"

typedef struct fl_proposal fl_proposal;

/* Whether the experiment's faults are drawn by importance. Records that in the facts, with a note
 * if it was the default and cannot be had; if it was asked for, that is an error. */
bool fl_choose_sampling(fl_context *context, bool *by_importance, fl_error *error);

/* After the golden run. The study must outlive the proposal. */
fl_proposal *fl_proposal_new(const fl_study *study, fl_error *error);
void fl_proposal_free(fl_proposal *proposal);

/* Before any draw, and once: takes the faults that each selected site can get. Then each of the
 * scouts, which are places in the golden set, must go through fl_surveyor_scout. */
void fl_proposal_add_site(fl_proposal *proposal, const fl_sampler *sampler, uint32_t site,
                          const fl_layer *layer);
const size_t *fl_proposal_scouts(const fl_proposal *proposal, size_t *count);

/* Moves the fault to its image. */
void fl_proposal_draw_image(const fl_proposal *proposal, const fl_layer *layer, fl_fault *fault);

/* One crew's room for the rest of the draw. */
typedef struct fl_surveyor fl_surveyor;

/* The arguments must outlive the surveyor. A failure shows at the device's next `finish`. */
fl_surveyor *fl_surveyor_new(const fl_proposal *proposal, fl_device *device);
void fl_surveyor_free(fl_surveyor *surveyor);

/* The tape that must take an image's fault-free pass before the next two functions. */
const fl_tape *fl_surveyor_tape(const fl_surveyor *surveyor);

/* Adds up the threats in each layer of the taped image. Surveyors may do so at once. */
void fl_surveyor_scout(fl_surveyor *surveyor, const float *logits, const fl_golden_image *golden);

/* Rewrites the faults of the taped image's jobs, which are in the order of their layers. Fails if
 * a row has no fault that stays in range. */
bool fl_surveyor_draw(fl_surveyor *surveyor, const float *logits, const fl_job *jobs, size_t count,
                      fl_error *error);
