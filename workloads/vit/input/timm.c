/* Checkpoints saved by timm. Its config.json names a function that builds the model, so shapes
 * come from the tensors, and only what that name is known to mean is accepted. */
#include "workloads/vit/input/description.h"

#include "workloads/vit/input/members.h"

#include <math.h>

static const fl_tensor_names saved_names = {
    .root = "",
    .tokens = {"cls_token", "dist_token"},
    .position = "pos_embed",
    .blocks = "blocks",
    .layers =
        {
            [FL_PART_EMBED] = {"patch_embed.proj"},
            [FL_PART_NORM1] = {"norm1"},
            [FL_PART_QKV] = {"attn.qkv"},
            [FL_PART_PROJ] = {"attn.proj"},
            [FL_PART_NORM2] = {"norm2"},
            [FL_PART_FC1] = {"mlp.fc1"},
            [FL_PART_FC2] = {"mlp.fc2"},
            [FL_PART_NORM] = {"norm"},
            [FL_PART_HEAD] = {"head", "head_dist"},
        },
};

/* The number of heads leaves no trace in the tensors. */
typedef struct {
    const char *name;
    size_t width;
    size_t heads;
} model_size;

static const model_size sizes[] = {
    {"tiny", 192, 3},   {"small", 384, 6},   {"base", 768, 12},      {"large", 1024, 16},
    {"huge", 1280, 16}, {"giant", 1408, 16}, {"gigantic", 1664, 16},
};

/* Words in an architecture's name, or in model_args, and what they stand for. */
static const struct {
    const char *pattern;
    const char *feature;
} variants[] = {
    {"_reg\\d|^reg_tokens$", "register tokens"},
    {"_gap|^fc_norm$", "average pooling"},
    {"siglip|_map", "attention pooling"},
    {"clip|^pre_norm$", "a norm before the blocks (pre-norm)"},
    {"^deit3|dinov|^init_values$", "layer scale"},
    {"^qk_norm$", "a norm on queries and keys (qk norm)"},
    {"relpos|rope", "relative or rotary positions"},
    {"_r\\d*_s|resnet", "a convolutional stem"},
};

static bool refuse_variant(const char *kind, const char *name, fl_error *error) {
    for (size_t i = 0; i < G_N_ELEMENTS(variants); i++) {
        if (g_regex_match_simple(variants[i].pattern, name, 0, 0)) {
            return fl_fail(error, FL_BAD_INPUT, "%s \"%s\" means %s, which is not supported", kind,
                           name, variants[i].feature);
        }
    }
    return fl_fail(error, FL_BAD_INPUT,
                   "%s \"%s\" is not supported; only timm's plain vit_* and deit_* models are",
                   kind, name);
}

static const model_size *find_size(const char *architecture) {
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        g_autofree char *pattern = g_strdup_printf(
            "^((vit|deit)_%s(_distilled)?_patch\\d+_\\d+(_miil)?(_in21k)?|flexivit_%s)$",
            sizes[i].name, sizes[i].name);
        if (g_regex_match_simple(pattern, architecture, 0, 0)) {
            return &sizes[i];
        }
    }
    return NULL;
}

static bool accept_argument(const char *key, const json_t *value, fl_error *error) {
    static const char *const understood =
        "^(img_size|patch_size|in_chans|num_classes|embed_dim|depth|num_heads|mlp_ratio|qkv_bias|"
        "proj_bias|no_embed_class|act_layer|global_pool|class_token|final_norm|dynamic_img_size|"
        "weight_init|fix_init|.*drop.*_rate)$";
    bool off = json_is_null(value) || json_is_false(value) ||
               (json_is_number(value) && json_number_value(value) == 0);
    return off || g_regex_match_simple(understood, key, 0, 0) ||
           refuse_variant("the model argument", key, error);
}

bool fl_accept_timm(json_t *settings, fl_error *error) {
    json_t *arguments = fl_member(settings, "model_args");
    const char *architecture = "";
    const char *pooling = "token";
    if (!fl_member_text(settings, "architecture", &architecture, error) ||
        !fl_member_text(settings, "global_pool", &pooling, error) ||
        !fl_member_text(arguments, "global_pool", &pooling, error)) {
        return false;
    }
    if (!find_size(architecture)) {
        return refuse_variant("the architecture", architecture, error);
    }
    if (strcmp(pooling, "token") != 0) {
        return fl_fail(error, FL_BAD_INPUT,
                       "global_pool \"%s\" is not supported: the classifier must read the class "
                       "token, not an average or another pooling",
                       pooling);
    }
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(arguments, key, value) {
        if (!accept_argument(key, value, error)) {
            return false;
        }
    }
    return true;
}

static bool read_shapes(const fl_tensors *tensors, fl_vit_config *config, fl_error *error) {
    for (;; config->depth++) {
        g_autofree char *name = g_strdup_printf("blocks.%zu.norm1.weight", config->depth);
        if (config->depth > 0 && !fl_tensors_find(tensors, name)) {
            break;
        }
    }
    fl_preprocess *steps = &config->preprocess;
    const char *embed = "patch_embed.proj.weight";
    return fl_describe_side(tensors, embed, 4, 0, &config->width, error) &&
           fl_describe_side(tensors, embed, 4, 1, &steps->channels, error) &&
           fl_describe_side(tensors, embed, 4, 2, &steps->patch_height, error) &&
           fl_describe_side(tensors, embed, 4, 3, &steps->patch_width, error) &&
           fl_describe_channels(steps->channels, error) &&
           fl_describe_side(tensors, "blocks.0.mlp.fc1.weight", 2, 0, &config->hidden, error) &&
           fl_describe_side(tensors, "head.weight", 2, 0, &config->classes, error);
}

static bool read_arguments(const char *architecture, const json_t *arguments,
                           fl_description *description, fl_error *error) {
    fl_vit_config *config = &description->config;
    const model_size *size = find_size(architecture);
    size_t width = size->width;
    size_t depth = config->depth;
    const char *activation = "gelu";
    bool qkv_bias = !strstr(architecture, "_miil");
    bool other_biases = true;
    config->heads = size->heads;
    description->unplaced_prefix = g_str_has_prefix(architecture, "flexivit");
    if (!fl_member_size(arguments, "embed_dim", &width, error) ||
        !fl_member_size(arguments, "depth", &depth, error) ||
        !fl_member_size(arguments, "num_heads", &config->heads, error) ||
        !fl_member_flag(arguments, "qkv_bias", &qkv_bias, error) ||
        !fl_member_flag(arguments, "proj_bias", &other_biases, error) ||
        !fl_member_flag(arguments, "no_embed_class", &description->unplaced_prefix, error) ||
        !fl_member_text(arguments, "act_layer", &activation, error) ||
        !fl_describe_activation(activation, &config->activation, error)) {
        return false;
    }
    description->unbiased[FL_PART_QKV] = !qkv_bias;
    description->unbiased[FL_PART_PROJ] = !other_biases;
    description->unbiased[FL_PART_FC1] = !other_biases;
    description->unbiased[FL_PART_FC2] = !other_biases;
    if (depth != config->depth) {
        return fl_fail(error, FL_BAD_INPUT, "it says %zu blocks, and the weights have %zu", depth,
                       config->depth);
    }
    return width == config->width ||
           fl_fail(error, FL_BAD_INPUT,
                   "it describes a width of %zu and the weights have %zu, so the number of heads "
                   "is unknown; give embed_dim and num_heads in \"model_args\"",
                   width, config->width);
}

static bool read_geometry(const json_t *data, fl_preprocess *steps, fl_error *error) {
    double share = 0.875;
    const char *mode = "center";
    const char *filter = "bicubic";
    if (!fl_member_positive(data, "crop_pct", &share, error) ||
        !fl_member_text(data, "crop_mode", &mode, error) ||
        !fl_member_text(data, "interpolation", &filter, error)) {
        return false;
    }
    if (share < 0.1 || share > 1) {
        return fl_fail(error, FL_BAD_INPUT, "\"crop_pct\" must be from 0.1 to 1");
    }
    if (strcmp(mode, "center") != 0 && strcmp(mode, "squash") != 0) {
        return fl_fail(error, FL_BAD_INPUT, "\"crop_mode\" must be center or squash, not %s", mode);
    }
    if (strcmp(filter, "bicubic") != 0 && strcmp(filter, "bilinear") != 0) {
        return fl_fail(error, FL_BAD_INPUT, "\"interpolation\" must be bilinear or bicubic, not %s",
                       filter);
    }
    steps->filter = strcmp(filter, "bicubic") == 0 ? FL_BICUBIC : FL_BILINEAR;
    steps->resize_height = (size_t)floor((double)steps->height / share);
    steps->resize_width = (size_t)floor((double)steps->width / share);
    steps->resize = steps->height == steps->width ? FL_RESIZE_SHORTEST : FL_RESIZE_COVER;
    if (strcmp(mode, "squash") == 0) {
        steps->resize = FL_RESIZE_EXACT;
    }
    steps->crop = FL_CROP_ROUND_EVEN;
    return true;
}

static bool read_preprocessing(const json_t *data, const json_t *arguments, fl_preprocess *steps,
                               fl_error *error) {
    if (!fl_member(data, "input_size") || !fl_member(data, "mean") || !fl_member(data, "std")) {
        return fl_fail(error, FL_BAD_INPUT,
                       "\"pretrained_cfg\" must give input_size, mean and std");
    }
    steps->scale = 1.0 / 255;
    return fl_member_sides(data, "input_size", &steps->height, &steps->width, error) &&
           fl_member_sides(arguments, "img_size", &steps->height, &steps->width, error) &&
           fl_member_channels(data, "mean", steps->channels, steps->mean, error) &&
           fl_member_channels(data, "std", steps->channels, steps->deviation, error) &&
           read_geometry(data, steps, error);
}

bool fl_describe_timm(json_t *settings, const fl_tensors *tensors, fl_description *description,
                      fl_error *error) {
    const char *architecture = json_string_value(fl_member(settings, "architecture"));
    const json_t *arguments = fl_member(settings, "model_args");
    /* Old files have no nested part. */
    const json_t *nested = fl_member(settings, "pretrained_cfg");
    const json_t *data = nested ? nested : settings;
    const json_t *names = fl_member(settings, nested ? "label_names" : "labels");

    fl_vit_config *config = &description->config;
    description->names = saved_names;
    config->prefix_tokens = strstr(architecture, "_distilled") ? 2 : 1;
    config->classifiers = config->prefix_tokens;
    config->epsilon = 1e-6F;
    return read_shapes(tensors, config, error) &&
           read_arguments(architecture, arguments, description, error) &&
           read_preprocessing(data, arguments, &config->preprocess, error) &&
           fl_describe_classes(names ? names : fl_member(data, "label_names"), config, error);
}
