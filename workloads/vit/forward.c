/* The order of the layers, and what follows an alarm. */
#include "workloads/vit/forward.h"

#include "workloads/vit/steps.h"

#include <string.h>

typedef struct {
    fl_workspace *space;
    const fl_pass_plan *plan;
    const fl_layer *layer;     /* the next to run */
    bool prepared;             /* its input is written */
    const fl_layer *unchecked; /* the first whose alarms have not been read */
    const fl_layer *replayed;  /* the last that was replayed; none is replayed twice */
    guint replayed_alarms;     /* where its alarms start in the plan's list */
} progress;

#define CALL_HOOK(pass, name)                                                                      \
    if ((pass)->plan->hooks && (pass)->plan->hooks->name) {                                        \
        (pass)->plan->hooks->name((pass)->plan->hooks, (pass)->space, (pass)->layer);              \
    }

static void run_layer(progress *pass) {
    fl_workspace *space = pass->space;
    const bool protect = pass->plan->protect;
    const bool rows_stay = !pass->plan->hooks || !pass->plan->hooks->select;
    space->device->ops->push_range(space->device, pass->layer->name);
    CALL_HOOK(pass, select)
    if (!pass->prepared) {
        fl_prepare(space, pass->layer, protect);
    }
    CALL_HOOK(pass, prepared)
    fl_multiply(space, pass->layer, protect);
    CALL_HOOK(pass, multiplied)
    pass->prepared = fl_consume(space, pass->layer, protect, rows_stay);
    CALL_HOOK(pass, checked)
    space->device->ops->pop_range(space->device);
}

/* Waiting for a GPU after every layer would idle it, so there a block's alarms are read together.
 * Skipping must know at once. */
static bool time_to_check(const progress *pass) {
    const fl_layer_kind kind = pass->layer->kind;
    return !pass->space->device->asynchronous || pass->plan->correction >= FL_SKIP_LAYER ||
           kind == FL_EMBED || kind == FL_FC2 || kind == FL_HEAD;
}

/* Nothing can stand in for the embedding or a head, so they are replayed and never skipped. */
static bool replays(const fl_pass_plan *plan, const fl_layer *layer) {
    return plan->correction == FL_REPLAY || (plan->correction >= FL_SKIP_LAYER &&
                                             (layer->kind == FL_EMBED || layer->kind == FL_HEAD));
}

static void mark_persistent(progress *pass, size_t image) {
    GArray *alarms = pass->plan->alarms;
    for (guint i = pass->replayed_alarms; i < alarms->len; i++) {
        fl_alarm *alarm = &g_array_index(alarms, fl_alarm, i);
        alarm->persistent |= alarm->image == image && alarm->layer == pass->replayed;
    }
}

/* Lists the images for which `layer` raised the alarm; true if there is one. */
static bool collect_alarms(progress *pass, const fl_layer *layer) {
    const fl_workspace *space = pass->space;
    const size_t rows = space->images * layer->rows;
    g_autofree uint8_t *flags = g_malloc(rows);
    space->device->ops->download(space->device, flags, space->rooms[layer->kind].alarms, rows);
    bool any = false;
    for (size_t image = 0; image < space->images; image++) {
        if (!fl_any_alarm(flags + image * layer->rows, layer->rows)) {
            continue;
        }
        if (layer == pass->replayed) {
            mark_persistent(pass, image);
        } else {
            const fl_alarm alarm = {image, layer, replays(pass->plan, layer), false};
            g_array_append_val(pass->plan->alarms, alarm);
            any = true;
        }
    }
    return any;
}

/* The first of the unchecked layers whose alarm calls for a correction, or NULL. */
static const fl_layer *read_alarms(progress *pass) {
    const fl_workspace *space = pass->space;
    fl_device *device = space->device;
    uint32_t alarmed[FL_LAYER_KINDS];
    const uint32_t none[FL_LAYER_KINDS] = {0};
    device->ops->download(device, alarmed, space->alarmed, sizeof alarmed);
    if (memcmp(alarmed, none, sizeof none) != 0) {
        device->ops->upload(device, space->alarmed, none, sizeof none);
    }
    for (; pass->unchecked <= pass->layer; pass->unchecked++) {
        const fl_layer *layer = pass->unchecked;
        const guint listed = pass->plan->alarms->len;
        if ((layer->protection == FL_DUPLICATE ||
             (layer->protection == FL_CHECKSUM && alarmed[layer->kind])) &&
            collect_alarms(pass, layer) && pass->plan->correction != FL_NO_CORRECTION) {
            pass->replayed_alarms = listed;
            return layer;
        }
    }
    return NULL;
}

/* Replay starts where the layer's input is made, in case the fault is in that input. Attention
 * reads the output of qkv, and proj that of attention. */
static void replay(progress *pass, const fl_layer *layer) {
    const fl_model *model = pass->space->model;
    pass->replayed = layer;
    pass->unchecked = layer;
    pass->layer = layer;
    if (fl_is_attention(layer)) {
        pass->layer = fl_model_layer(model, FL_QKV, layer->index);
    } else if (layer->kind == FL_PROJ) {
        pass->layer = fl_model_layer(model, FL_QK, layer->index);
    }
}

static void copy_stream(const fl_workspace *space, void *to, void *from) {
    space->device->ops->copy_rows(space->device, (fl_rows){to, NULL}, (fl_rows){from, NULL},
                                  space->rows, fl_row_bytes(space, space->model->config->width));
}

/* Goes on from the last residual stream that was checked. */
static void skip(progress *pass, const fl_layer *layer) {
    fl_workspace *space = pass->space;
    const fl_layer *fc1 = fl_model_layer(space->model, FL_FC1, layer->index);
    const fl_correction correction = pass->plan->correction;
    pass->layer = correction == FL_SKIP_TO_HEAD
                      ? fl_model_layer(space->model, FL_HEAD, 0)
                      : fl_model_layer(space->model, FL_FC2, layer->index) + 1;
    if (layer >= fc1) {
        copy_stream(space, space->x, space->middle);
    } else if (correction == FL_SKIP_LAYER) {
        copy_stream(space, space->middle, space->x);
        pass->layer = fc1;
    }
    pass->unchecked = pass->layer;
}

void fl_forward(fl_workspace *space, size_t images, const fl_pass_plan *plan) {
    const fl_model *model = space->model;
    fl_device *device = space->device;
    progress pass = {
        .space = space, .plan = plan, .layer = model->layers, .unchecked = model->layers};
    const uint32_t none[FL_LAYER_KINDS] = {0};
    space->images = images;
    space->queries = model->tokens;
    device->ops->push_range(device, plan->protect ? "protected" : "plain");
    if (plan->protect && plan->alarms) {
        device->ops->upload(device, space->alarmed, none, sizeof none);
    }
    while (pass.layer < model->layers + model->layer_count) {
        run_layer(&pass);
        const fl_layer *faulty =
            plan->protect && plan->alarms && time_to_check(&pass) ? read_alarms(&pass) : NULL;
        if (!faulty) {
            space->x = pass.layer->kind == FL_FC2 ? fl_next_stream(space) : space->x;
            pass.layer++;
            continue;
        }
        pass.prepared = false;
        if (replays(plan, faulty)) {
            replay(&pass, faulty);
        } else {
            skip(&pass, faulty);
        }
    }
    device->ops->pop_range(device);
}
