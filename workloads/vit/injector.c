#include "workloads/vit/injector.h"

/* K and V have a row for each token of each head, and a column for each of a head's features. */
size_t fl_target_rows(const fl_layer *layer, fl_target target) {
    return target == FL_IN_WEIGHT && layer->linear ? layer->spec.outputs : layer->rows;
}

size_t fl_target_columns(const fl_layer *layer, fl_target target) {
    const bool values = target == FL_IN_WEIGHT && layer->kind == FL_PV;
    return target == FL_IN_OUTPUT || values ? layer->spec.outputs : layer->spec.inputs;
}

fl_dtype fl_target_type(const fl_layer *layer, fl_target target) {
    return target == FL_IN_OUTPUT ? fl_layer_output_type(layer) : layer->spec.dtype;
}

typedef struct {
    size_t first;
    size_t count;
} span;

/* The trials whose fault is due in this layer. */
static span due(const fl_injector *injector, const fl_layer *layer, bool again) {
    span found = {0, 0};
    if (injector->failed || (!again && injector->done && layer <= injector->done)) {
        return found;
    }
    while (found.first < injector->count && injector->lanes[found.first].layer != layer) {
        found.first++;
    }
    while (found.first + found.count < injector->count &&
           injector->lanes[found.first + found.count].layer == layer) {
        found.count++;
    }
    return found;
}

static size_t struck_row(const fl_lane *lane) {
    return lane->count == lane->layer->rows ? lane->first + lane->row : lane->first;
}

/* The rows of the layer's output that the fault can change. K and V reach those of one head. */
static span reached_rows(const fl_injector *injector, const fl_lane *lane) {
    const size_t tokens = injector->space->model->tokens;
    if (injector->target != FL_IN_WEIGHT) {
        return (span){struck_row(lane), 1};
    }
    return lane->every_row ? (span){lane->first, lane->count}
                           : (span){lane->first + lane->row / tokens * tokens, tokens};
}

static const fl_striker *striker_for(fl_injector *injector, const fl_layer *layer) {
    const fl_study *study = injector->study;
    injector->striker.range =
        injector->in_range ? &study->ranges[fl_layer_number(study->model, layer)][injector->target]
                           : NULL;
    return &injector->striker;
}

static void strike_activations(fl_injector *injector, fl_workspace *space, const fl_layer *layer) {
    const span trials = due(injector, layer, injector->permanent);
    if (trials.count == 0) {
        return;
    }
    g_autofree uint32_t *rows = g_new(uint32_t, trials.count);
    for (size_t i = 0; i < trials.count; i++) {
        const size_t row = struck_row(&injector->lanes[trials.first + i]);
        rows[i] = (uint32_t)fl_workspace_view_row(space, layer, injector->target, row);
    }
    injector->failed = !fl_strike_rows(
        striker_for(injector, layer), fl_workspace_view(space, layer, injector->target),
        injector->trials + trials.first, rows, trials.count, injector->error);
}

/* The trials of a batch share the weights, so each runs its own rows again with its own fault. */
static void strike_weights(fl_injector *injector, fl_workspace *space, const fl_layer *layer) {
    const span trials = due(injector, layer, injector->permanent);
    for (size_t i = trials.first; i < trials.first + trials.count && !injector->failed; i++) {
        const fl_lane *lane = &injector->lanes[i];
        const fl_view x = fl_workspace_view(space, layer, FL_IN_INPUT);
        const fl_view y = fl_workspace_view(space, layer, FL_IN_OUTPUT);
        injector->failed = !fl_strike_weight(
            striker_for(injector, layer), layer->linear, &layer->spec, &injector->trials[i],
            fl_view_rows(y, lane->first, lane->count).data,
            fl_view_rows(x, lane->first, lane->count).data, lane->count, injector->error);
    }
}

static void check_ranges(fl_injector *injector, fl_workspace *space, const fl_layer *layer) {
    const fl_study *study = injector->study;
    const span trials = due(injector, layer, false);
    const fl_view y = fl_workspace_view(space, layer, FL_IN_OUTPUT);
    for (size_t i = trials.first; study->ranges && i < trials.first + trials.count; i++) {
        const fl_range allowed = study->ranges[fl_layer_number(study->model, layer)][FL_IN_OUTPUT];
        fl_range found = FL_EMPTY_RANGE;
        if (injector->target == FL_IN_OUTPUT) {
            fl_range_include(&found, y.dtype, &injector->trials[i].after, 1);
        } else {
            const span rows = reached_rows(injector, &injector->lanes[i]);
            const size_t together = layer->kind == FL_PV ? 1 : rows.count;
            for (size_t row = rows.first; row < rows.first + rows.count; row += together) {
                const size_t place = fl_workspace_view_row(space, layer, FL_IN_OUTPUT, row);
                fl_range_of_view(&found, space->device, fl_view_rows(y, place, together));
            }
        }
        injector->out_of_range[i] = found.low < allowed.low || found.high > allowed.high;
    }
}

static void select_rows(fl_hooks *hooks, fl_workspace *space, const fl_layer *layer) {
    fl_shortcut_select(((fl_injector *)hooks)->shortcut, space, layer);
}

static void prepared(fl_hooks *hooks, fl_workspace *space, const fl_layer *layer) {
    fl_injector *injector = (fl_injector *)hooks;
    if (injector->target == FL_IN_INPUT || (injector->target == FL_IN_WEIGHT && !layer->linear)) {
        strike_activations(injector, space, layer);
    }
}

static void multiplied(fl_hooks *hooks, fl_workspace *space, const fl_layer *layer) {
    fl_injector *injector = (fl_injector *)hooks;
    if (injector->target == FL_IN_OUTPUT) {
        strike_activations(injector, space, layer);
    } else if (injector->target == FL_IN_WEIGHT && layer->linear) {
        strike_weights(injector, space, layer);
    }
    check_ranges(injector, space, layer);
}

/* Only an alarm on the rows that the fault reached counts: any other is luck. A checksum's flags
 * follow the layer's rows, and a duplicate's those of its output. */
static void read_detections(fl_injector *injector, fl_workspace *space, const fl_layer *layer,
                            span trials) {
    const size_t rows = fl_workspace_rows(space, layer);
    g_autofree uint8_t *alarms = g_malloc(rows);
    space->device->ops->download(space->device, alarms, space->rooms[layer->kind].alarms, rows);
    for (size_t i = trials.first; i < trials.first + trials.count; i++) {
        const span reached = reached_rows(injector, &injector->lanes[i]);
        for (size_t row = reached.first; row < reached.first + reached.count; row++) {
            const size_t place = layer->protection == FL_DUPLICATE
                                     ? fl_workspace_view_row(space, layer, FL_IN_OUTPUT, row)
                                     : row;
            injector->trials[i].detected |= fl_any_alarm(&alarms[place], 1);
        }
    }
}

static void checked(fl_hooks *hooks, fl_workspace *space, const fl_layer *layer) {
    fl_injector *injector = (fl_injector *)hooks;
    const span trials = due(injector, layer, false);
    if (trials.count == 0) {
        return;
    }
    injector->done = layer;
    if (injector->protect && layer->protection != FL_UNPROTECTED) {
        read_detections(injector, space, layer, trials);
    }
    /* From now on the element is stuck. A second flip could meet the first, and undo it. */
    for (size_t i = trials.first; injector->permanent && i < trials.first + trials.count; i++) {
        injector->trials[i].fault.replaces = true;
        injector->trials[i].fault.mask = injector->trials[i].after;
    }
}

bool fl_inject(fl_injector *injector, fl_shortcut *shortcut, fl_pass_plan plan, fl_error *error) {
    injector->hooks = (fl_hooks){shortcut ? select_rows : NULL, prepared, multiplied, checked};
    injector->shortcut = shortcut;
    injector->protect = plan.protect;
    injector->done = NULL;
    injector->error = error;
    injector->failed = false;
    for (size_t i = 0; i < injector->count; i++) {
        fl_lane *lane = &injector->lanes[i];
        lane->first = 0;
        lane->count = lane->layer->rows;
        lane->all_nan = false;
        injector->trials[i].detected = false;
    }
    if (shortcut) {
        fl_shortcut_start(shortcut, injector->lanes, injector->count);
    }
    plan.hooks = &injector->hooks;
    fl_device *device = injector->space->device;
    fl_forward(injector->space, 1, &plan);
    return device->ops->finish(device, error) && !injector->failed;
}
