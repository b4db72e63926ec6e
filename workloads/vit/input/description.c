#include "workloads/vit/input/description.h"

#include <glib.h>

bool fl_describe_side(const fl_tensors *tensors, const char *name, size_t rank, size_t axis,
                      size_t *side, fl_error *error) {
    const fl_tensor *tensor = fl_tensors_find(tensors, name);
    if (!tensor) {
        return fl_fail(error, FL_BAD_INPUT,
                       "the weights lack tensor %s, so they are not those of a ViT classifier",
                       name);
    }
    if (tensor->shape.rank != rank || tensor->count == 0) {
        return fl_fail(error, FL_BAD_INPUT, "tensor %s must have %zu axes, and values", name, rank);
    }
    *side = tensor->shape.sides[axis];
    return true;
}

bool fl_describe_activation(const char *name, fl_activation *activation, fl_error *error) {
    static const char *const exact[] = {"gelu", "gelu_python", NULL};
    static const char *const by_tanh[] = {
        "gelu_new",      "gelu_fast", "gelu_pytorch_tanh", "gelu_python_tanh", "gelu_tanh",
        "gelu_accurate", NULL};
    if (!g_strv_contains(exact, name) && !g_strv_contains(by_tanh, name)) {
        return fl_fail(error, FL_BAD_INPUT,
                       "the activation \"%s\" is not supported; only GELU and its tanh form are",
                       name);
    }
    *activation = g_strv_contains(exact, name) ? FL_GELU : FL_GELU_TANH;
    return true;
}

bool fl_describe_channels(size_t channels, fl_error *error) {
    return channels == 1 || channels == 3 ||
           fl_fail(error, FL_BAD_INPUT,
                   "the model takes %zu channels; only grey (1) and RGB (3) are supported",
                   channels);
}

bool fl_describe_classes(const json_t *names, fl_vit_config *config, fl_error *error) {
    if (!names) {
        return true;
    }
    size_t count = json_is_array(names) ? json_array_size(names) : json_object_size(names);
    if (count > config->classes) {
        return fl_fail(error, FL_BAD_INPUT, "it names %zu classes, and the classifier has %zu",
                       count, config->classes);
    }
    config->class_names = g_new0(char *, config->classes + 1);
    for (size_t i = 0; i < config->classes; i++) {
        g_autofree char *key = g_strdup_printf("%zu", i);
        const char *name = json_string_value(json_is_array(names) ? json_array_get(names, i)
                                                                  : json_object_get(names, key));
        config->class_names[i] = g_strdup(name ? name : key);
    }
    return true;
}
