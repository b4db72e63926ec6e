#include "workloads/vit/importance/proposal.h"

#include "harness/fault_model.h"
#include "workloads/vit/importance/draw.h"
#include "workloads/vit/importance/mixture.h"
#include "workloads/vit/importance/screen.h"
#include "workloads/vit/injector.h"

struct fl_proposal {
    const fl_study *study;
    fl_target target;
    uint64_t seed;
    bool in_range;
    size_t candidates; /* for each trial */
    fl_sketch *sketch;
    fl_mixture *mixture;
    fl_repertoire *repertoires; /* by layer number; empty where no fault is drawn */
};

struct fl_surveyor {
    const fl_proposal *proposal;
    fl_tape *tape;
    fl_gradient *gradient;
    fl_rehearsal *rehearsal; /* NULL if trials have one candidate */
};

static const char *obstacle(const fl_experiment *experiment) {
    if (fl_option_is(experiment, "fault-in", "weight")) {
        return "faults in weights";
    }
    return fl_can_list_faults(experiment) ? NULL : "faults in several bits";
}

bool fl_choose_sampling(fl_context *context, bool *by_importance, fl_error *error) {
    const fl_experiment *experiment = context->experiment;
    const bool exhaustive = fl_option_flag(experiment, "exhaustive");
    const char *unserved = exhaustive ? "--exhaustive" : obstacle(experiment);
    const bool wanted = fl_option_is(experiment, "sampling", "importance");
    if (wanted && unserved && fl_option_given(experiment, "sampling")) {
        return fl_fail(error, FL_BAD_INPUT, "there is no importance sampling for %s", unserved);
    }
    *by_importance = wanted && !unserved;
    if (*by_importance) {
        json_object_set_new(context->facts, "largest_weight", json_real(1 / FL_UNIFORM_SHARE));
    } else if (wanted && !exhaustive) {
        fl_note(context, "Sampling is uniform: there is no importance sampling for %s.", unserved);
    }
    if (*by_importance && fl_option_is(experiment, "layers", "matmul")) {
        fl_note(context, "Faults in attention's products are drawn uniformly.");
    }
    return true;
}

fl_proposal *fl_proposal_new(const fl_study *study, fl_error *error) {
    const fl_experiment *experiment = study->context->experiment;
    /* Outside the range, mismatches are common, and come from overflows that need no rehearsal. */
    const bool in_range = fl_option_is(experiment, "range", "profiled");
    const size_t candidates = in_range ? fl_candidate_count(study->model) : 1;
    fl_sketch *sketch = fl_sketch_new(study->model, study->checkpoint, candidates > 1, error);
    if (!sketch) {
        return NULL;
    }
    fl_proposal *proposal = g_new(fl_proposal, 1);
    *proposal = (fl_proposal){
        .study = study,
        .target = fl_option_choice(experiment, "fault-in"),
        .seed = fl_option_count(experiment, "seed"),
        .in_range = in_range,
        .candidates = candidates,
        .sketch = sketch,
        .mixture = fl_mixture_new(study),
        .repertoires = g_new0(fl_repertoire, study->model->layer_count),
    };
    return proposal;
}

void fl_proposal_free(fl_proposal *proposal) {
    if (proposal) {
        fl_sketch_free(proposal->sketch);
        fl_mixture_free(proposal->mixture);
        g_free(proposal->repertoires);
        g_free(proposal);
    }
}

void fl_proposal_add_site(fl_proposal *proposal, const fl_sampler *sampler, uint32_t site,
                          const fl_layer *layer) {
    const fl_target target = proposal->target;
    const size_t number = fl_layer_number(proposal->study->model, layer);
    if (!fl_is_attention(layer)) {
        fl_repertoire_init(&proposal->repertoires[number], sampler, site,
                           fl_target_type(layer, target),
                           proposal->in_range ? &proposal->study->ranges[number][target] : NULL);
    }
}

const size_t *fl_proposal_scouts(const fl_proposal *proposal, size_t *count) {
    return fl_mixture_scouts(proposal->mixture, count);
}

void fl_proposal_draw_image(const fl_proposal *proposal, const fl_layer *layer, fl_fault *fault) {
    if (fl_is_attention(layer)) {
        return;
    }
    const size_t number = fl_layer_number(proposal->study->model, layer);
    fl_random random = fl_random_stream(proposal->seed, "image by importance", fault->trial);
    fault->position = fl_mixture_draw_image(proposal->mixture, number, &random) *
                      fl_target_rows(layer, proposal->target) *
                      fl_target_columns(layer, proposal->target);
}

fl_surveyor *fl_surveyor_new(const fl_proposal *proposal, fl_device *device) {
    fl_surveyor *surveyor = g_new(fl_surveyor, 1);
    fl_tape *tape = fl_tape_new(proposal->study->model, proposal->target);
    fl_gradient *gradient = fl_gradient_new(proposal->sketch, tape, device, proposal->target);
    *surveyor = (fl_surveyor){proposal, tape, gradient, NULL};
    if (proposal->candidates > 1) {
        surveyor->rehearsal =
            fl_rehearsal_new(proposal->sketch, tape, gradient, device, proposal->target);
    }
    return surveyor;
}

void fl_surveyor_free(fl_surveyor *surveyor) {
    if (surveyor) {
        fl_rehearsal_free(surveyor->rehearsal);
        fl_gradient_free(surveyor->gradient);
        fl_tape_free(surveyor->tape);
        g_free(surveyor);
    }
}

const fl_tape *fl_surveyor_tape(const fl_surveyor *surveyor) {
    return surveyor->tape;
}

/* The draws for one image. */
typedef struct {
    const fl_proposal *proposal;
    fl_rehearsal *rehearsal;
    const float *logits;
    size_t place; /* in the golden set */
    const fl_job *jobs;
    size_t waiting; /* the jobs before this one are in layers not yet visited */
    fl_fragility fragility;
    fl_error *error;
    bool failed;
} survey;

static bool draw_in_layer(const survey *image, const fl_slope *slope, const fl_job *jobs,
                          size_t count) {
    const fl_proposal *proposal = image->proposal;
    const size_t number = fl_layer_number(proposal->study->model, slope->layer);
    g_auto(fl_scoring) scoring;
    fl_scoring_init(&scoring, slope, &proposal->repertoires[number], image->fragility);
    fl_drawing drawing = {.seed = proposal->seed,
                          .scoring = &scoring,
                          .candidates = proposal->candidates,
                          .rehearsal = image->rehearsal,
                          .logits = image->logits};
    fl_mixture_boosts(proposal->mixture, number, image->place, drawing.boosts);
    return fl_draw_faults(&drawing, jobs, count, image->error);
}

static void visit_layer(void *context, const fl_slope *slope) {
    survey *image = context;
    while (image->waiting > 0 && image->jobs[image->waiting - 1].layer > slope->layer) {
        image->waiting--; /* in one of attention's products */
    }
    const size_t end = image->waiting;
    while (image->waiting > 0 && image->jobs[image->waiting - 1].layer == slope->layer) {
        image->waiting--;
    }
    if (image->waiting < end && !image->failed) {
        image->failed =
            !draw_in_layer(image, slope, image->jobs + image->waiting, end - image->waiting);
    }
}

/* Any change redraws the rounding of all that follows it, which moves the logits by a few of
 * their own roundoffs. Quantising to int8 is about as coarse as bf16. */
static fl_fragility fragility_of(const fl_model *model, const fl_answer *answer,
                                 const float *logits) {
    float largest = 1e-6F;
    for (size_t i = 0; i < model->config->classes; i++) {
        largest = fmaxf(largest, fabsf(logits[i]));
    }
    const double noise = 2 * largest * fl_dtype_roundoff(model->quantised ? FL_BF16 : model->dtype);
    const double deviations = answer->margin / noise;
    return (fl_fragility){(float)(answer->margin + noise / 4),
                          (float)(0.3 * exp(-deviations * deviations / 4))};
}

static survey start_survey(const fl_surveyor *surveyor, const float *logits,
                           const fl_golden_image *golden) {
    const fl_study *study = surveyor->proposal->study;
    return (survey){.proposal = surveyor->proposal,
                    .rehearsal = surveyor->rehearsal,
                    .logits = logits,
                    .place = (size_t)(golden - (const fl_golden_image *)study->golden->data),
                    .fragility = fragility_of(study->model, &golden->answer, logits)};
}

static void scout_layer(void *context, const fl_slope *slope) {
    const survey *image = context;
    const fl_proposal *proposal = image->proposal;
    const size_t number = fl_layer_number(proposal->study->model, slope->layer);
    if (proposal->repertoires[number].count > 0) {
        g_auto(fl_scoring) scoring;
        fl_scoring_init(&scoring, slope, &proposal->repertoires[number], image->fragility);
        fl_mixture_set_threat(proposal->mixture, number, image->place, fl_scoring_danger(&scoring));
    }
}

void fl_surveyor_scout(fl_surveyor *surveyor, const float *logits, const fl_golden_image *golden) {
    survey image = start_survey(surveyor, logits, golden);
    fl_gradient_run(surveyor->gradient, logits, golden->answer.top,
                    surveyor->proposal->study->model->layers, scout_layer, &image);
}

bool fl_surveyor_draw(fl_surveyor *surveyor, const float *logits, const fl_job *jobs, size_t count,
                      fl_error *error) {
    survey image = start_survey(surveyor, logits, jobs->golden);
    image.jobs = jobs;
    image.waiting = count;
    image.error = error;
    fl_gradient_run(surveyor->gradient, logits, jobs->golden->answer.top, jobs->layer, visit_layer,
                    &image);
    return !image.failed;
}
