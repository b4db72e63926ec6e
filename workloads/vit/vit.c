#include "workloads/vit/vit.h"

#include "workloads/vit/calibration.h"
#include "workloads/vit/costs.h"
#include "workloads/vit/golden.h"
#include "workloads/vit/importance/proposal.h"
#include "workloads/vit/timing.h"
#include "workloads/vit/trials.h"

#include <string.h>

static const char prefix[] = "model:";

typedef struct {
    fl_study study;
    fl_trials *trials;
    fl_model_timing timing;
} vit;

static bool matches(const char *name) {
    return g_str_has_prefix(name, prefix);
}

static void close_vit(void *workload) {
    vit *self = workload;
    fl_model_timing_clear(&self->timing);
    fl_trials_free(self->trials);
    fl_study_close(&self->study);
    g_free(self);
}

static void *open_vit(fl_context *context, fl_error *error) {
    const fl_experiment *experiment = context->experiment;
    if (fl_option_flag(experiment, "exhaustive") && fl_option_is(experiment, "range", "profiled")) {
        fl_error_set(error, FL_BAD_INPUT, "--exhaustive cannot be used with --range profiled");
        return NULL;
    }
    vit *self = g_new0(vit, 1);
    if (!fl_study_open(&self->study, context, experiment->workload + strlen(prefix), error) ||
        (experiment->command == FL_COMMAND_INJECT &&
         !fl_choose_sampling(context, &self->study.by_importance, error))) {
        close_vit(self);
        return NULL;
    }
    return self;
}

static bool verify(void *workload, bool *passed, fl_error *error) {
    fl_study *study = &((vit *)workload)->study;
    json_object_set_new(study->context->facts, "criterion",
                        json_string(study->labelled
                                        ? "finite logits, and accuracy well above chance"
                                        : "finite logits"));
    fl_error problem;
    if (!fl_study_load(study, error) || !fl_calibrate(study, false, error) ||
        !fl_run_fault_free(study, &problem, error)) {
        return false;
    }
    *passed = problem.status == FL_OK;
    if (!*passed) {
        fl_note(study->context, "Verification fails: %s.", problem.message);
    }
    return true;
}

static void describe_campaign(const fl_study *study) {
    fl_context *context = study->context;
    double all = 0;
    double left_out = 0;
    for (size_t i = 0; i < study->model->layer_count; i++) {
        const fl_layer *layer = &study->model->layers[i];
        all += fl_layer_multiply_adds(layer);
        left_out += fl_study_includes(study, layer) ? 0 : fl_layer_multiply_adds(layer);
    }
    json_t *names = json_array();
    for (size_t i = 0; i < fl_images_count(study->measured.images); i++) {
        json_array_append_new(names, json_string(fl_images_name(study->measured.images, i)));
    }
    json_object_set_new(context->facts, "processor", json_string(context->device->name));
    json_object_set_new(context->facts, "image_names", names);
    json_object_set_new(context->facts, "golden_images", json_integer(study->golden->len));
    json_object_set_new(context->facts, "criterion",
                        json_string("the fault-free top class, with finite logits"));
    fl_note(context, "Rates are for one fault, on these %u images%s.", study->golden->len,
            study->labelled ? ", which the fault-free model classifies correctly" : "");
    if (left_out > 0) {
        fl_note(context,
                "Attention's products, %.1f%% of the multiply-adds, get no faults; --layers matmul "
                "adds them.",
                100 * left_out / all);
    }
    if (fl_option_is(context->experiment, "range", "profiled")) {
        fl_note(context, "Only faults that stay within their layer's profiled range are drawn.");
    }
}

static bool golden(void *workload, fl_golden *found, fl_error *error) {
    vit *self = workload;
    fl_study *study = &self->study;
    const bool ranges = study->protection != FL_UNPROTECTED ||
                        fl_option_is(study->context->experiment, "range", "profiled");
    fl_error problem;
    if (!fl_study_load(study, error) || !fl_calibrate(study, ranges, error) ||
        !fl_run_fault_free(study, &problem, error)) {
        return false;
    }
    if (problem.status != FL_OK) {
        *error = problem;
        return false;
    }
    describe_campaign(study);
    if (!study->plan) {
        fl_record_layer_costs(study);
    }
    self->trials = fl_trials_new(study, found, error);
    return self->trials;
}

static bool run_trials(void *workload, const fl_batch *batch, fl_error *error) {
    return fl_trials_run(((vit *)workload)->trials, batch, error);
}

static bool cases(void *workload, const fl_case **found, size_t *count, fl_error *error) {
    vit *self = workload;
    if (!fl_study_load(&self->study, error) || !fl_calibrate(&self->study, false, error) ||
        !fl_model_timing_init(&self->timing, &self->study, error)) {
        return false;
    }
    *found = self->timing.cases;
    *count = self->timing.count;
    return true;
}

static bool time_case(void *workload, size_t index, fl_variant variant, uint64_t runs,
                      double *seconds, fl_error *error) {
    return fl_model_time(&((vit *)workload)->timing, index, variant, runs, seconds, error);
}

static const fl_option options[] = {
    {.name = "images",
     .kind = FL_OPTION_PATH,
     .argument = "DIR",
     .commands = FL_WORKLOAD_COMMANDS,
     .help = "JPEG and PNG files, labelled by labels.csv, by class folders, or not at all"},
    {.name = "calibration-images",
     .kind = FL_OPTION_PATH,
     .argument = "DIR",
     .commands = FL_WORKLOAD_COMMANDS,
     .help = "Images for ranges, thresholds and quantisation (default: a seeded fifth of --images, "
             "which is then not measured)"},
    {.name = "synthetic-images",
     .kind = FL_OPTION_COUNT,
     .argument = "N",
     .fallback = "20",
     .lowest = 2,
     .highest = 1e6,
     .commands = FL_WORKLOAD_COMMANDS,
     .keyed = true,
     .help = "Seeded images to use without --images, for synthetic models and for timing"},
    {.name = "crops",
     .kind = FL_OPTION_COUNT,
     .argument = "N",
     .lowest = 1,
     .highest = 1000,
     .commands = FL_COMMAND_VERIFY,
     .keyed = true,
     .help = "Run N seeded crops of each image in its place, to look for false alarms"},
    {.name = "batch",
     .kind = FL_OPTION_COUNT,
     .argument = "N",
     .lowest = 1,
     .highest = 1024,
     .commands = FL_WORKLOAD_COMMANDS,
     .keyed = true,
     .help = "Images in one pass (default: 256 on a GPU; on the CPU, one a core, from 4 "
             "to 16)"},
    {.name = "layers",
     .kind = FL_OPTION_CHOICE,
     .argument = "linear|matmul",
     .fallback = "linear",
     .commands = FL_WORKLOAD_COMMANDS,
     .keyed = true,
     .help = "Strike and protect the linear layers, or attention's two products as well"},
    {.name = "range",
     .kind = FL_OPTION_CHOICE,
     .argument = "any|profiled",
     .fallback = "any",
     .commands = FL_COMMAND_INJECT,
     .keyed = true,
     .help = "Every fault, or only those that stay inside the layer's fault-free range"},
    {.name = "sampling",
     .kind = FL_OPTION_CHOICE,
     .argument = "importance|uniform",
     .fallback = "importance",
     .commands = FL_COMMAND_INJECT,
     .keyed = true,
     .help = "Favour the faults that are likely to matter, and reweight them; or draw all alike"},
    {.name = "fault-duration",
     .kind = FL_OPTION_CHOICE,
     .argument = "transient|permanent",
     .fallback = "transient",
     .commands = FL_COMMAND_INJECT,
     .keyed = true,
     .help = "Whether a fault strikes again when its layer is replayed"},
    {.name = "plan",
     .kind = FL_OPTION_PATH,
     .argument = "FILE",
     .commands = FL_WORKLOAD_COMMANDS,
     .help = "Protect the layers that a file from 'faultline plan' names"},
    {.name = "correct",
     .kind = FL_OPTION_CHOICE,
     .argument = "replay|none|skip-layer|skip-block|skip-to-head",
     .fallback = "replay",
     .commands = FL_WORKLOAD_COMMANDS,
     .keyed = true,
     .help = "What follows an alarm; given to bench, it also times a run with one alarm"},
    FL_MATRIX_OPTIONS,
    {0},
};

static const fl_example examples[] = {
    {"model:OWNER/NAME",
     "A ViT or DeiT from Hugging Face, as in model:google/vit-base-patch16-224"},
    {"model:./FOLDER", "A ViT or DeiT checkpoint in a folder"},
    {"model:synthetic/vit-base", "Seeded weights and images at ViT-base's shapes"},
    {"model:synthetic/deit-tiny", "Seeded weights and images at DeiT-tiny's shapes"},
    {0},
};

const fl_workload fl_vit_workload = {
    .family = "model",
    .examples = examples,
    .options = options,
    .matches = matches,
    .open = open_vit,
    .verify = verify,
    .golden = golden,
    .run_trials = run_trials,
    .cases = cases,
    .time = time_case,
    .close = close_vit,
};
