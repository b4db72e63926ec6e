/* Checkpoints saved by Hugging Face transformers. Defaults are those of its ViT and DeiT classes,
 * since files leave out what equals them. */
#include "workloads/vit/input/description.h"

#include "workloads/vit/input/members.h"

static const fl_tensor_names saved_names = {
    .tokens = {"embeddings.cls_token", "embeddings.distillation_token"},
    .position = "embeddings.position_embeddings",
    .blocks = "encoder.layer",
    .layers =
        {
            [FL_PART_EMBED] = {"embeddings.patch_embeddings.projection"},
            [FL_PART_NORM1] = {"layernorm_before"},
            [FL_PART_QKV] = {"attention.attention.query", "attention.attention.key",
                             "attention.attention.value"},
            [FL_PART_PROJ] = {"attention.output.dense"},
            [FL_PART_NORM2] = {"layernorm_after"},
            [FL_PART_FC1] = {"intermediate.dense"},
            [FL_PART_FC2] = {"output.dense"},
            [FL_PART_NORM] = {"layernorm"},
            [FL_PART_HEAD] = {"classifier"},
        },
};

/* Version 5 renamed the modules. save_pretrained writes the old names, and state_dict the new. */
static void use_module_names(fl_tensor_names *names) {
    names->blocks = "layers";
    names->layers[FL_PART_QKV][0] = "attention.q_proj";
    names->layers[FL_PART_QKV][1] = "attention.k_proj";
    names->layers[FL_PART_QKV][2] = "attention.v_proj";
    names->layers[FL_PART_PROJ][0] = "attention.o_proj";
    names->layers[FL_PART_FC1][0] = "mlp.fc1";
    names->layers[FL_PART_FC2][0] = "mlp.fc2";
}

static bool is_deit(const json_t *settings) {
    return g_strcmp0(json_string_value(fl_member(settings, "model_type")), "deit") == 0;
}

bool fl_accept_transformers(const json_t *settings, fl_error *error) {
    const char *type = "";
    if (!fl_member_text(settings, "model_type", &type, error)) {
        return false;
    }
    return strcmp(type, "vit") == 0 || is_deit(settings) ||
           fl_fail(error, FL_BAD_INPUT,
                   "the model_type \"%s\" is not supported; only \"vit\" and \"deit\" are", type);
}

static void choose_names(const json_t *settings, const fl_tensors *tensors,
                         fl_description *description) {
    fl_tensor_names *names = &description->names;
    *names = saved_names;
    names->root = is_deit(settings) ? "deit." : "vit.";
    description->config.prefix_tokens = is_deit(settings) ? 2 : 1;
    description->config.classifiers = 1;
    if (is_deit(settings) && fl_tensors_find(tensors, "cls_classifier.weight")) {
        description->config.classifiers = 2;
        names->layers[FL_PART_HEAD][0] = "cls_classifier";
        names->layers[FL_PART_HEAD][1] = "distillation_classifier";
    }
    g_autofree char *renamed = g_strconcat(names->root, "layers.0.layernorm_before.weight", NULL);
    if (fl_tensors_find(tensors, renamed)) {
        use_module_names(names);
    }
}

bool fl_describe_transformers(const json_t *settings, const fl_tensors *tensors,
                              fl_description *description, fl_error *error) {
    fl_vit_config *config = &description->config;
    fl_preprocess *steps = &config->preprocess;
    *config = (fl_vit_config){.width = 768, .hidden = 3072, .heads = 12, .depth = 12};
    *steps = (fl_preprocess){
        .channels = 3, .height = 224, .width = 224, .patch_height = 16, .patch_width = 16};
    choose_names(settings, tensors, description);

    double epsilon = 1e-12;
    const char *activation = "gelu";
    bool qkv_bias = true;
    g_autofree char *head =
        g_strconcat(description->names.layers[FL_PART_HEAD][0], ".weight", NULL);
    bool valid =
        fl_member_size(settings, "hidden_size", &config->width, error) &&
        fl_member_size(settings, "intermediate_size", &config->hidden, error) &&
        fl_member_size(settings, "num_attention_heads", &config->heads, error) &&
        fl_member_size(settings, "num_hidden_layers", &config->depth, error) &&
        fl_member_size(settings, "num_channels", &steps->channels, error) &&
        fl_describe_channels(steps->channels, error) &&
        fl_member_sides(settings, "image_size", &steps->height, &steps->width, error) &&
        fl_member_sides(settings, "patch_size", &steps->patch_height, &steps->patch_width, error) &&
        fl_member_positive(settings, "layer_norm_eps", &epsilon, error) &&
        fl_member_flag(settings, "qkv_bias", &qkv_bias, error) &&
        fl_member_text(settings, "hidden_act", &activation, error) &&
        fl_describe_activation(activation, &config->activation, error) &&
        fl_describe_side(tensors, head, 2, 0, &config->classes, error) &&
        fl_describe_classes(fl_member(settings, "id2label"), config, error);
    config->epsilon = (float)epsilon;
    description->unbiased[FL_PART_QKV] = !qkv_bias;
    return valid;
}

/* The processor's class decides its defaults, and need not be of the model's family. */
static bool processor_is_deit(const json_t *settings, const json_t *processor, bool *deit,
                              fl_error *error) {
    const char *type = is_deit(settings) ? "DeiTImageProcessor" : "ViTImageProcessor";
    if (!fl_member_text(processor, "feature_extractor_type", &type, error) ||
        !fl_member_text(processor, "image_processor_type", &type, error)) {
        return false;
    }
    *deit = g_str_has_prefix(type, "DeiT");
    return g_regex_match_simple("^(ViT|DeiT)(ImageProcessor|FeatureExtractor)", type, 0, 0) ||
           fl_fail(error, FL_BAD_INPUT, "%s is not supported; only ViT's and DeiT's processors are",
                   type);
}

static bool read_resize(const json_t *processor, bool deit, fl_preprocess *steps, fl_error *error) {
    bool resize = true;
    bool square = true;
    if (!fl_member_flag(processor, "do_resize", &resize, error) ||
        !fl_member_flag(processor, "default_to_square", &square, error)) {
        return false;
    }
    steps->filter = deit ? FL_BICUBIC : FL_BILINEAR;
    if (!resize) {
        steps->resize = FL_RESIZE_NONE;
        return true;
    }
    const json_t *resample = fl_member(processor, "resample");
    if (resample) {
        if (json_number_value(resample) != 2 && json_number_value(resample) != 3) {
            return fl_fail(error, FL_BAD_INPUT, "\"resample\" must be 2 (bilinear) or 3 (bicubic)");
        }
        steps->filter = json_number_value(resample) == 2 ? FL_BILINEAR : FL_BICUBIC;
    }
    const json_t *size = fl_member(processor, "size");
    if (fl_member(size, "longest_edge") || fl_member(size, "max_height")) {
        return fl_fail(error, FL_BAD_INPUT,
                       "a \"size\" that bounds the longer side is not supported");
    }
    bool edge = fl_member(size, "shortest_edge") != NULL;
    bool shortest = edge || (json_is_number(size) && !square);
    steps->resize = shortest ? FL_RESIZE_SHORTEST : FL_RESIZE_EXACT;
    steps->resize_height = deit ? 256 : 224;
    steps->resize_width = steps->resize_height;
    return fl_member_sides(edge ? size : processor, edge ? "shortest_edge" : "size",
                           &steps->resize_height, &steps->resize_width, error);
}

static bool read_crop(const json_t *processor, bool deit, fl_preprocess *steps, fl_error *error) {
    bool crop = deit;
    size_t height = 224;
    size_t width = 224;
    if (!fl_member_flag(processor, "do_center_crop", &crop, error) ||
        (crop && !fl_member_sides(processor, "crop_size", &height, &width, error))) {
        return false;
    }
    steps->crop = crop ? FL_CROP_ROUND_DOWN : FL_CROP_NONE;
    if (!crop) {
        height = steps->resize == FL_RESIZE_NONE ? steps->height : steps->resize_height;
        width = steps->resize == FL_RESIZE_NONE ? steps->width : steps->resize_width;
    }
    return (height == steps->height && width == steps->width) ||
           fl_fail(error, FL_BAD_INPUT, "it makes images of %zux%zu, and the model takes %zux%zu",
                   width, height, steps->width, steps->height);
}

static bool read_values(const json_t *processor, fl_preprocess *steps, fl_error *error) {
    bool rescale = true;
    bool normalize = true;
    if (!fl_member_flag(processor, "do_rescale", &rescale, error) ||
        !fl_member_flag(processor, "do_normalize", &normalize, error)) {
        return false;
    }
    steps->scale = rescale ? 1.0 / 255 : 1;
    for (size_t channel = 0; channel < steps->channels; channel++) {
        steps->mean[channel] = normalize ? 0.5F : 0;
        steps->deviation[channel] = normalize ? 0.5F : 1;
    }
    if (rescale && !fl_member_positive(processor, "rescale_factor", &steps->scale, error)) {
        return false;
    }
    return !normalize ||
           (fl_member_channels(processor, "image_mean", steps->channels, steps->mean, error) &&
            fl_member_channels(processor, "image_std", steps->channels, steps->deviation, error));
}

bool fl_describe_processor(const json_t *settings, const json_t *processor, fl_preprocess *steps,
                           fl_error *error) {
    bool deit = false;
    return processor_is_deit(settings, processor, &deit, error) &&
           read_resize(processor, deit, steps, error) && read_crop(processor, deit, steps, error) &&
           read_values(processor, steps, error);
}
