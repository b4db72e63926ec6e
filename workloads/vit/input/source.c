#include "workloads/vit/input/source.h"

#include "workloads/vit/input/hub.h"
#include "workloads/vit/input/members.h"

#define WEIGHTS "model.safetensors"
#define SHARD_INDEX "model.safetensors.index.json"

struct fl_source {
    char *name;
    fl_hub *hub; /* NULL for a folder */
};

fl_source *fl_source_open(const char *name, fl_context *context, fl_error *error) {
    /* No shell expands a tilde that follows "model:". */
    g_autofree char *path = g_str_has_prefix(name, "~/")
                                ? g_build_filename(g_get_home_dir(), name + 1, NULL)
                                : g_strdup(name);
    fl_hub *hub = NULL;
    if (!g_file_test(path, G_FILE_TEST_IS_DIR)) {
        bool file = g_file_test(path, G_FILE_TEST_EXISTS);
        if (file || !fl_hub_is_name(name)) {
            fl_error_set(error, FL_BAD_INPUT, "%s",
                         file ? "is a file; name the folder that holds config.json and " WEIGHTS
                              : "is neither a folder nor a hub name such as "
                                "google/vit-base-patch16-224");
            fl_error_name(error, name);
            return NULL;
        }
        hub = fl_hub_open(name, context, error);
        if (!hub) {
            return NULL;
        }
    }
    fl_source *source = g_new(fl_source, 1);
    *source = (fl_source){.name = g_steal_pointer(&path), .hub = hub};
    return source;
}

void fl_source_close(fl_source *source, bool complete) {
    if (!source) {
        return;
    }
    if (source->hub) {
        fl_hub_close(source->hub, complete);
    }
    g_free(source->name);
    g_free(source);
}

/* The index of the first of `files` that exists, or of the NULL that ends them. */
static bool find_first(fl_source *source, const char *const *files, size_t *index,
                       fl_error *error) {
    if (source->hub) {
        return fl_hub_find_first(source->hub, files, index, error);
    }
    for (*index = 0; files[*index]; ++*index) {
        g_autofree char *path = g_build_filename(source->name, files[*index], NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS)) {
            break;
        }
    }
    return true;
}

char *fl_source_require(fl_source *source, const char *file, fl_error *error) {
    const char *const files[] = {file, NULL};
    size_t index = 0;
    if (!find_first(source, files, &index, error)) {
        return NULL;
    }
    if (!files[index]) {
        fl_error_set(error, FL_BAD_INPUT, "has no %s", file);
        fl_error_name(error, source->name);
        return NULL;
    }
    return source->hub ? fl_hub_fetch(source->hub, file, error)
                       : g_build_filename(source->name, file, NULL);
}

static char **list_shards(const char *path, fl_error *error) {
    json_auto_t *index = fl_file_read_object(path, error);
    if (!index) {
        return NULL;
    }
    json_t *map = fl_member(index, "weight_map");
    if (json_object_size(map) == 0) {
        fl_error_set(error, FL_BAD_INPUT, "has no \"weight_map\"");
        return NULL;
    }
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GStrvBuilder) shards = g_strv_builder_new();
    const char *tensor = NULL;
    json_t *value = NULL;
    json_object_foreach(map, tensor, value) {
        const char *file = json_string_value(value);
        if (!file || !g_regex_match_simple("^\\w[\\w.-]*\\z", file, 0, 0)) {
            fl_error_set(error, FL_BAD_INPUT, "the shard of %s must be a plain file name", tensor);
            return NULL;
        }
        if (g_hash_table_add(seen, (char *)file)) {
            g_strv_builder_add(shards, file);
        }
    }
    return g_strv_builder_end(shards);
}

/* facebook/deit-tiny-patch16-224 holds the weights of timm/deit_tiny_patch16_224.fb_in1k. */
static char *advise_twin(const char *name) {
    g_autoptr(GRegex) pattern =
        g_regex_new("deit-(tiny|small|base)(-distilled)?-patch16-(224|384)", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(pattern, name, 0, &match)) {
        return g_strdup("Convert it");
    }
    g_autofree char *model = g_strdelimit(g_match_info_fetch(match, 0), "-", '_');
    return g_strdup_printf("Use Facebook's weights as timm publishes them, model:timm/%s.fb_in1k, "
                           "or convert it",
                           model);
}

static void refuse_pickle(const fl_source *source, const char *file, fl_error *error) {
    g_autofree char *advice = advise_twin(source->name);
    g_autofree char *place =
        source->hub
            ? g_strdup_printf("run `hf download %s --local-dir converted`, and in that folder",
                              source->name)
            : g_strdup("in its folder,");
    const char *method =
        g_str_has_suffix(file, ".json")
            ? "python -c 'import transformers as t; "
              "t.AutoModelForImageClassification.from_pretrained(\".\").save_pretrained(\".\")'"
            : "python -c 'import torch, safetensors.torch as s; s.save_file({k: v.contiguous() for "
              "k, v in "
              "torch.load(\"pytorch_model.bin\", \"cpu\", weights_only=True).items()}, \"" WEIGHTS
              "\")'";
    fl_error_set(error, FL_BAD_INPUT,
                 "has its weights only as a pickle (%s), which can run code and is never read. %s: "
                 "%s run %s",
                 file, advice, place, method);
}

char **fl_source_weights(fl_source *source, fl_error *error) {
    static const char *const files[] = {WEIGHTS, SHARD_INDEX, "pytorch_model.bin",
                                        "pytorch_model.bin.index.json", NULL};
    size_t index = 0;
    if (!find_first(source, files, &index, error)) {
        return NULL;
    }
    if (index == 0) {
        return g_strdupv((char *[]){WEIGHTS, NULL});
    }
    if (index == 1) {
        g_autofree char *path = fl_source_require(source, SHARD_INDEX, error);
        char **shards = path ? list_shards(path, error) : NULL;
        if (path && !shards) {
            fl_error_name(error, path);
        }
        return shards;
    }
    if (files[index]) {
        refuse_pickle(source, files[index], error);
    } else {
        fl_error_set(error, FL_BAD_INPUT,
                     "has neither " WEIGHTS " nor " SHARD_INDEX
                     "; weights in other formats (.pth, .npz, .h5) must be converted");
    }
    fl_error_name(error, source->name);
    return NULL;
}
