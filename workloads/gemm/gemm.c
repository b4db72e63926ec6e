#include "workloads/gemm/gemm.h"

#include "harness/matrix/independence.h"
#include "workloads/gemm/trials.h"

#include <string.h>

static const char prefix[] = "gemm:";

typedef struct {
    fl_context *context;
    size_t count;
    fl_gemm_shape shapes[FL_MOST_SHAPES];
    fl_gemm products[FL_MOST_SHAPES];
    bool naive[FL_MOST_SHAPES];
    fl_site sites[FL_MOST_SHAPES];
    fl_case cases[FL_MOST_SHAPES];
    char case_names[FL_MOST_SHAPES][80];
} gemm_set;

static bool matches(const char *name) {
    return g_str_has_prefix(name, prefix);
}

static void close_set(void *workload) {
    gemm_set *set = workload;
    for (size_t i = 0; i < set->count; i++) {
        fl_gemm_close(&set->products[i]);
    }
    g_free(set);
}

static void *open_set(fl_context *context, fl_error *error) {
    const fl_dtype dtype = fl_option_choice(context->experiment, "dtype");
    if (!context->device->ops->supports(context->device, dtype)) {
        fl_error_set(error, FL_BAD_INPUT, "%s has no %s products", context->device->name,
                     fl_dtype_name(dtype));
        return NULL;
    }
    g_autofree gemm_set *set = g_new0(gemm_set, 1);
    set->context = context;
    set->count = fl_gemm_shapes(context->experiment->workload + strlen(prefix), set->shapes, error);
    fl_note_idle_options(context, fl_option_choice(context->experiment, "protect"));
    const bool exact = dtype == FL_INT8 && !fl_option_given(context->experiment, "tolerance");
    json_object_set_new(context->facts, "criterion",
                        json_string(exact ? "every output equal to the exact product"
                                          : "every output within tolerance of a higher-precision "
                                            "product"));
    return set->count ? g_steal_pointer(&set) : NULL;
}

static bool open_products(gemm_set *set, fl_error *error) {
    json_int_t false_alarms = 0;
    for (size_t i = 0; i < set->count; i++) {
        fl_gemm *gemm = &set->products[i];
        set->context->progress(set->context, "Preparing products", i, set->count);
        if (!fl_gemm_open(gemm, set->context, set->shapes[i], set->count, error)) {
            return false;
        }
        if (gemm->false_alarm) {
            fl_note(set->context, "The fault-free %s raises an alarm.", gemm->name);
            false_alarms++;
        }
    }
    if (!fl_option_is(set->context->experiment, "protect", "none")) {
        json_object_set_new(set->context->facts, "false_alarms", json_integer(false_alarms));
    }
    return true;
}

static bool verify(void *workload, bool *passed, fl_error *error) {
    gemm_set *set = workload;
    if (!open_products(set, error)) {
        return false;
    }
    json_t *rows = json_array();
    *passed = true;
    for (size_t i = 0; i < set->count; i++) {
        const fl_gemm *gemm = &set->products[i];
        const double excess = fl_gemm_worst_excess(gemm);
        *passed &= excess <= 1;
        json_array_append_new(rows,
                              json_pack("[s o? b]", gemm->name, json_real(excess), excess <= 1));
    }
    fl_add_table(set->context, "verification", "Each product against its reference",
                 json_pack("[s s s]", "shape", "worst error / tolerance", "passed"), rows,
                 set->context->experiment->command == FL_COMMAND_VERIFY);
    return true;
}

static fl_site site_of(const fl_gemm *gemm, fl_target target) {
    const fl_gemm_shape *shape = &gemm->shape;
    const uint64_t populations[FL_TARGET_COUNT] = {shape->m * shape->n, shape->m * shape->k,
                                                   shape->n * shape->k};
    return (fl_site){
        .name = gemm->name,
        .population = populations[target],
        .weight = (double)(shape->m * shape->k) * (double)(shape->n * shape->repeats),
        .dtype = target == FL_IN_OUTPUT ? gemm->y_type : gemm->layer.dtype,
    };
}

static bool golden(void *workload, fl_golden *found, fl_error *error) {
    gemm_set *set = workload;
    const fl_experiment *experiment = set->context->experiment;
    bool passed = false;
    if (!verify(set, &passed, error)) {
        return false;
    }
    if (!passed) {
        return fl_fail(error, FL_VERDICT_FAILED,
                       "a fault-free product fails verification on %s; 'faultline verify' shows "
                       "which",
                       set->context->device->name);
    }
    for (size_t i = 0; i < set->count; i++) {
        fl_gemm *gemm = &set->products[i];
        set->sites[i] = site_of(gemm, fl_option_choice(experiment, "fault-in"));
        set->naive[i] = fl_option_flag(experiment, "naive");
        if (!set->naive[i] &&
            !fl_rows_are_independent(gemm->device, gemm->linear, &gemm->layer, gemm->capacity)) {
            set->naive[i] = true;
            fl_note(set->context,
                    "The bits of %s depend on its shape, so each trial is a whole "
                    "product.",
                    gemm->name);
        }
    }
    *found = (fl_golden){set->sites, set->count, fl_gemm_columns, FL_GEMM_COLUMNS};
    return set->context->device->ops->finish(set->context->device, error);
}

static bool run_trials(void *workload, const fl_batch *batch, fl_error *error) {
    gemm_set *set = workload;
    fl_device *device = set->context->device;
    const fl_target target = fl_option_choice(set->context->experiment, "fault-in");
    bool done = true;
    for (uint32_t i = 0; done && i < set->count; i++) {
        device->ops->push_range(device, set->products[i].name);
        done = fl_gemm_run_trials(&set->products[i], i, target, set->naive[i], batch, error);
        device->ops->pop_range(device);
    }
    return done;
}

static fl_case case_of(const fl_gemm *gemm, const char *name) {
    const fl_gemm_shape *shape = &gemm->shape;
    const double weights = (double)(shape->n * gemm->x_bytes);
    const double result = (double)(shape->m * gemm->y_bytes);
    fl_case timed = {.name = name,
                     .operations = 2 * (double)(shape->m * shape->k) * (double)shape->n,
                     .bytes = (double)(shape->m * gemm->x_bytes) + weights + result};
    if (gemm->protection == FL_CHECKSUM) {
        timed.protection_operations =
            fl_checksum_operations(&gemm->sums, shape->m, shape->k, shape->n);
        timed.protection_bytes =
            fl_checksum_bytes(&gemm->sums, shape->k) + fl_checksum_row_bytes(&gemm->sums, shape->m);
    } else if (gemm->protection == FL_DUPLICATE) {
        timed.protection_operations = timed.operations + (double)(shape->m * shape->n);
        timed.protection_bytes = weights + result;
    }
    return timed;
}

static bool cases(void *workload, const fl_case **found, size_t *count, fl_error *error) {
    gemm_set *set = workload;
    if (!open_products(set, error)) {
        return false;
    }
    for (size_t i = 0; i < set->count; i++) {
        g_snprintf(set->case_names[i], sizeof set->case_names[i], "%s%s", prefix,
                   set->products[i].name);
        set->cases[i] = case_of(&set->products[i], set->case_names[i]);
    }
    *found = set->cases;
    *count = set->count;
    return true;
}

static bool time_case(void *workload, size_t index, fl_variant variant, uint64_t runs,
                      double *seconds, fl_error *error) {
    fl_gemm *gemm = &((gemm_set *)workload)->products[index];
    fl_device *device = gemm->device;
    device->ops->push_range(device, gemm->name);
    device->ops->start_timer(device);
    for (uint64_t i = 0; i < runs; i++) {
        if (fl_gemm_run(gemm, variant) && gemm->replays) {
            fl_gemm_run(gemm, variant);
        }
    }
    *seconds = device->ops->stop_timer(device);
    device->ops->pop_range(device);
    return device->ops->finish(device, error);
}

const fl_option fl_gemm_options[] = {
    FL_MATRIX_OPTIONS,
    {.name = "fault-in", /* in the order of fl_target */
     .kind = FL_OPTION_CHOICE,
     .argument = "output|input|weight|instruction",
     .fallback = "output",
     .commands = FL_COMMAND_INJECT,
     .keyed = true,
     .help = "What a fault hits: an element of a matrix, or an operand of an instruction of three "
             "plain loops on the CPU"},
    {.name = "correct",
     .kind = FL_OPTION_CHOICE,
     .argument = "replay|none",
     .fallback = "replay",
     .commands = FL_WORKLOAD_COMMANDS,
     .keyed = true,
     .help = "What follows an alarm"},
    {.name = "tolerance",
     .kind = FL_OPTION_REAL,
     .argument = "SHARE",
     .highest = 1e9,
     .commands = FL_WORKLOAD_COMMANDS,
     .keyed = true,
     .help = "Accept errors of this share of a typical output, on top of what rounding explains"},
    {0},
};

const fl_workload fl_gemm_workload = {
    .family = "gemm",
    .examples = fl_gemm_examples,
    .options = fl_gemm_options,
    .matches = matches,
    .open = open_set,
    .verify = verify,
    .golden = golden,
    .run_trials = run_trials,
    .cases = cases,
    .time = time_case,
    .close = close_set,
};
