#include "workloads/vit/input/checkpoint.h"

#include "base/hash.h"
#include "workloads/vit/input/members.h"
#include "workloads/vit/input/parts.h"
#include "workloads/vit/input/source.h"
#include "workloads/vit/input/synthetic.h"

#include <xxhash.h>

enum {
    MAX_INPUT_SIDE = 4096
};

struct fl_checkpoint {
    fl_description description;
    fl_tensors *tensors; /* NULL for a synthetic model */
};

static bool complete_config(fl_vit_config *config, fl_error *error) {
    const fl_preprocess *input = &config->preprocess;
    config->patches = input->height / input->patch_height * (input->width / input->patch_width);
    config->patch_values = input->channels * input->patch_height * input->patch_width;
    if (config->patches == 0 || MAX(input->height, input->width) > MAX_INPUT_SIDE) {
        return fl_fail(error, FL_BAD_INPUT,
                       "the model's input is %zux%zu; a side must be from one patch to %d pixels",
                       input->width, input->height, MAX_INPUT_SIDE);
    }
    if (MAX(3 * config->width, MAX(config->hidden, config->patch_values)) > FL_MAX_PASS_COLUMNS) {
        return fl_fail(error, FL_BAD_INPUT,
                       "a token has %zu values in Q, K and V together, %zu in the MLP and %zu in "
                       "its patch; the limit for each is %d",
                       3 * config->width, config->hidden, config->patch_values,
                       FL_MAX_PASS_COLUMNS);
    }
    if (config->width % config->heads != 0) {
        return fl_fail(error, FL_BAD_INPUT, "%zu attention heads do not divide the width of %zu",
                       config->heads, config->width);
    }
    if (config->classes < 2) {
        return fl_fail(error, FL_BAD_INPUT, "the model has one output, so it has no top class");
    }
    for (size_t channel = 0; channel < input->channels; channel++) {
        if (input->deviation[channel] <= 0) {
            return fl_fail(error, FL_BAD_INPUT, "the images' standard deviation must be above 0");
        }
    }
    return true;
}

static void record_hash(fl_context *context, const char *file, uint64_t hash) {
    g_autofree char *key = g_strconcat("model/", file, NULL);
    json_object_set_new(context->inputs, key, fl_hash_to_json(hash));
}

static json_t *read_settings(fl_source *source, const char *file, fl_context *context,
                             fl_error *error) {
    g_autofree char *path = fl_source_require(source, file, error);
    if (!path) {
        return NULL;
    }
    json_t *settings = fl_file_read_object(path, error);
    if (!settings) {
        fl_error_name(error, path);
        return NULL;
    }
    g_autofree char *text = json_dumps(settings, JSON_COMPACT | JSON_SORT_KEYS);
    record_hash(context, file, XXH3_64bits(text, strlen(text)));
    return settings;
}

static bool add_weights(fl_tensors *tensors, fl_source *source, fl_context *context,
                        fl_error *error) {
    g_auto(GStrv) files = fl_source_weights(source, error);
    for (size_t i = 0; files && files[i]; i++) {
        g_autofree char *path = fl_source_require(source, files[i], error);
        uint64_t hash = 0;
        if (!path || !fl_tensors_add_file(tensors, path, &hash, error)) {
            return false;
        }
        record_hash(context, files[i], hash);
    }
    return files != NULL;
}

static bool blame_file(fl_error *error, const char *name, const char *file) {
    g_autofree char *path = g_build_filename(name, file, NULL);
    return fl_blame(error, path);
}

static bool load(fl_checkpoint *checkpoint, const char *name, fl_source *source,
                 fl_context *context, fl_error *error) {
    json_auto_t *settings = read_settings(source, "config.json", context, error);
    if (!settings) {
        return false;
    }
    bool timm = fl_member(settings, "architecture") != NULL;
    if (!(timm ? fl_accept_timm(settings, error) : fl_accept_transformers(settings, error))) {
        return blame_file(error, name, "config.json");
    }
    fl_tensors *tensors = checkpoint->tensors = fl_tensors_new();
    if (!add_weights(tensors, source, context, error)) {
        return false;
    }
    fl_description *description = &checkpoint->description;
    if (!(timm ? fl_describe_timm(settings, tensors, description, error)
               : fl_describe_transformers(settings, tensors, description, error))) {
        return blame_file(error, name, "config.json");
    }
    if (!timm) {
        const char *file = "preprocessor_config.json";
        json_auto_t *processor = read_settings(source, file, context, error);
        if (!processor) {
            return false;
        }
        if (!fl_describe_processor(settings, processor, &description->config.preprocess, error)) {
            return blame_file(error, name, file);
        }
    }
    return (complete_config(&description->config, error) &&
            fl_parts_check(description, tensors, error)) ||
           fl_blame(error, name);
}

fl_checkpoint *fl_checkpoint_open(const char *name, fl_context *context, fl_error *error) {
    fl_checkpoint *checkpoint = g_new0(fl_checkpoint, 1);
    bool opened = false;
    if (g_str_has_prefix(name, FL_SYNTHETIC_PREFIX)) {
        fl_vit_config *config = &checkpoint->description.config;
        opened = fl_synthetic_config(name, config, error) && complete_config(config, error);
    } else {
        fl_source *source = fl_source_open(name, context, error);
        opened = source && load(checkpoint, name, source, context, error);
        fl_source_close(source, opened);
    }
    if (!opened) {
        g_clear_pointer(&checkpoint, fl_checkpoint_close);
    }
    return checkpoint;
}

void fl_checkpoint_close(fl_checkpoint *checkpoint) {
    if (checkpoint) {
        g_clear_pointer(&checkpoint->tensors, fl_tensors_free);
        g_strfreev(checkpoint->description.config.class_names);
        g_free(checkpoint);
    }
}

const fl_vit_config *fl_checkpoint_config(const fl_checkpoint *checkpoint) {
    return &checkpoint->description.config;
}

bool fl_checkpoint_read(fl_checkpoint *checkpoint, fl_vit_part part, size_t index,
                        fl_parameters *parameters, fl_error *error) {
    size_t weights = 0;
    size_t biases = 0;
    fl_part_counts(&checkpoint->description.config, part, &weights, &biases);
    *parameters = (fl_parameters){g_new0(float, weights), g_new0(float, biases)};
    if (!checkpoint->tensors) {
        fl_synthetic_parameters(part, index, weights, biases, parameters);
    } else if (!fl_part_read(&checkpoint->description, checkpoint->tensors, part, index, parameters,
                             error)) {
        g_clear_pointer(&parameters->weight, g_free);
        g_clear_pointer(&parameters->bias, g_free);
        return false;
    }
    return true;
}
