#include "workloads/vit/input/parts.h"

#include <glib.h>

/* One walk over a part's tensors serves both to check them and to read them. */
typedef struct {
    const fl_description *description;
    const fl_tensors *tensors;
    const fl_parameters *parameters; /* NULL when only checking */
    fl_error *error;
} walk;

static fl_tensor_shape weight_shape(const fl_vit_config *config, fl_vit_part part) {
    const fl_preprocess *input = &config->preprocess;
    size_t width = config->width;
    switch (part) {
    case FL_PART_EMBED:
        return (fl_tensor_shape){4,
                                 {width, input->channels, input->patch_height, input->patch_width}};
    case FL_PART_POSITION:
        return (fl_tensor_shape){3, {1, config->prefix_tokens + config->patches, width}};
    case FL_PART_QKV:
        return (fl_tensor_shape){2, {3 * width, width}};
    case FL_PART_PROJ:
        return (fl_tensor_shape){2, {width, width}};
    case FL_PART_FC1:
        return (fl_tensor_shape){2, {config->hidden, width}};
    case FL_PART_FC2:
        return (fl_tensor_shape){2, {width, config->hidden}};
    case FL_PART_HEAD:
        return (fl_tensor_shape){2, {config->classes, width}};
    default:
        return (fl_tensor_shape){1, {width}};
    }
}

static size_t count_values(const fl_tensor_shape *shape) {
    size_t count = 1;
    for (size_t axis = 0; axis < shape->rank; axis++) {
        count *= shape->sides[axis];
    }
    return count;
}

void fl_part_counts(const fl_vit_config *config, fl_vit_part part, size_t *weights,
                    size_t *biases) {
    fl_tensor_shape shape = weight_shape(config, part);
    *weights = count_values(&shape);
    *biases = part == FL_PART_POSITION ? config->prefix_tokens * config->width : shape.sides[0];
}

static char *format_shape(const fl_tensor_shape *shape) {
    GString *text = g_string_new(NULL);
    for (size_t axis = 0; axis < shape->rank; axis++) {
        g_string_append_printf(text, "%s%zu", axis ? ", " : "", shape->sides[axis]);
    }
    return g_string_free(text, FALSE);
}

/* The tensor goes to the part's bias or weight, from value `offset` on. */
static bool visit_tensor(const walk *state, const char *stem, const char *ending,
                         const fl_tensor_shape *shape, bool bias, size_t offset) {
    g_autofree char *name = g_strconcat(stem, ending, NULL);
    fl_tensor *tensor = fl_tensors_find(state->tensors, name);
    if (!tensor) {
        return fl_fail(state->error, FL_BAD_INPUT, "the weights lack tensor %s", name);
    }
    g_autofree char *found = format_shape(&tensor->shape);
    g_autofree char *wanted = format_shape(shape);
    if (strcmp(found, wanted) != 0) {
        return fl_fail(state->error, FL_BAD_INPUT,
                       "tensor %s has the shape [%s], and config.json implies [%s]", name, found,
                       wanted);
    }
    if (!state->parameters) {
        tensor->used = true;
        return true;
    }
    float *values = bias ? state->parameters->bias : state->parameters->weight;
    return fl_tensor_read(tensor, values + offset, state->error);
}

static bool visit_position(const walk *state) {
    const fl_vit_config *config = &state->description->config;
    const fl_tensor_names *names = &state->description->names;
    fl_tensor_shape token = {3, {1, 1, config->width}};
    for (size_t i = 0; i < config->prefix_tokens; i++) {
        if (!visit_tensor(state, names->root, names->tokens[i], &token, true, i * config->width)) {
            return false;
        }
    }
    size_t skipped = state->description->unplaced_prefix ? config->prefix_tokens : 0;
    fl_tensor_shape shape = weight_shape(config, FL_PART_POSITION);
    shape.sides[1] -= skipped;
    return visit_tensor(state, names->root, names->position, &shape, false,
                        skipped * config->width);
}

static bool in_block(fl_vit_part part) {
    return part >= FL_PART_NORM1 && part <= FL_PART_FC2;
}

static char *layer_name(const fl_tensor_names *names, fl_vit_part part, size_t index,
                        size_t piece) {
    if (part == FL_PART_HEAD) {
        return g_strdup(names->layers[part][index]);
    }
    if (in_block(part)) {
        return g_strdup_printf("%s%s.%zu.%s", names->root, names->blocks, index,
                               names->layers[part][piece]);
    }
    return g_strconcat(names->root, names->layers[part][piece], NULL);
}

static bool visit_part(const walk *state, fl_vit_part part, size_t index) {
    if (part == FL_PART_POSITION) {
        return visit_position(state);
    }
    const fl_description *description = state->description;
    size_t pieces = part == FL_PART_QKV && description->names.layers[part][1] ? 3 : 1;
    fl_tensor_shape weight = weight_shape(&description->config, part);
    weight.sides[0] /= pieces;
    fl_tensor_shape bias = {1, {weight.sides[0]}};
    for (size_t piece = 0; piece < pieces; piece++) {
        g_autofree char *layer = layer_name(&description->names, part, index, piece);
        if (!visit_tensor(state, layer, ".weight", &weight, false, piece * count_values(&weight))) {
            return false;
        }
        if (!description->unbiased[part] &&
            !visit_tensor(state, layer, ".bias", &bias, true, piece * bias.sides[0])) {
            return false;
        }
    }
    return true;
}

/* Checked first: these models also lack or reshape other tensors, which would explain less. */
static bool refuse_variants(const fl_tensors *tensors, fl_error *error) {
    static const char *const variants[][2] = {
        {"*.ls1.*", "layer scale"},
        {"*.gamma_1", "layer scale"},
        {"reg_token", "register tokens"},
        {"fc_norm.*", "average pooling"},
        {"attn_pool.*", "attention pooling"},
        {"norm_pre.*", "a norm before the blocks (pre-norm)"},
        {"*.q_norm.*", "a norm on queries and keys (qk norm)"},
        {"pre_logits.*", "a hidden layer in the classifier"},
    };
    for (size_t i = 0; fl_tensors_at(tensors, i); i++) {
        const char *name = fl_tensors_at(tensors, i)->name;
        for (size_t variant = 0; variant < G_N_ELEMENTS(variants); variant++) {
            if (g_pattern_match_simple(variants[variant][0], name)) {
                return fl_fail(error, FL_BAD_INPUT, "tensor %s means %s, which is not supported",
                               name, variants[variant][1]);
            }
        }
    }
    return true;
}

static bool refuse_unused(const fl_tensors *tensors, fl_error *error) {
    for (size_t i = 0; fl_tensors_at(tensors, i); i++) {
        const fl_tensor *tensor = fl_tensors_at(tensors, i);
        /* Pre-training leaves these behind, and transformers' classifiers ignore them too. */
        bool idle = strstr(tensor->name, "it.pooler.") ||
                    g_str_has_suffix(tensor->name, ".embeddings.mask_token");
        if (!tensor->used && !idle) {
            return fl_fail(error, FL_BAD_INPUT,
                           "tensor %s is no part of the model that config.json describes",
                           tensor->name);
        }
    }
    return true;
}

bool fl_parts_check(const fl_description *description, const fl_tensors *tensors, fl_error *error) {
    if (!refuse_variants(tensors, error)) {
        return false;
    }
    walk state = {description, tensors, NULL, error};
    for (fl_vit_part part = FL_PART_EMBED; part <= FL_PART_HEAD; part++) {
        size_t count = in_block(part) ? description->config.depth : 1;
        if (part == FL_PART_HEAD) {
            count = description->config.classifiers;
        }
        for (size_t index = 0; index < count; index++) {
            if (!visit_part(&state, part, index)) {
                return false;
            }
        }
    }
    return refuse_unused(tensors, error);
}

bool fl_part_read(const fl_description *description, const fl_tensors *tensors, fl_vit_part part,
                  size_t index, const fl_parameters *parameters, fl_error *error) {
    walk state = {description, tensors, parameters, error};
    return visit_part(&state, part, index);
}
