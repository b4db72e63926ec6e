#include "predictor/file.h"

#include "base/file.h"
#include "base/hash.h"

#include <string.h>

#define MAGIC "Faultline predictor "
#define FIRST_LINE MAGIC "1\n"

#define RECIPE "(subuu)"
#define PIPELINE "(" RECIPE "a(tdddd)ada(uad)dd)"
#define REGRESSION "(diba" PIPELINE ")"
#define METHOD "(asa" REGRESSION "aadadd)"
#define PREDICTOR "(stubam" METHOD ")"

enum {
    HASH_AT = sizeof FIRST_LINE - 1,
    BODY_AT = 64,
    MOST_BYTES = 256 << 20,
};

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);

__asm__(".pushsection .rodata\n"
        ".balign 8\n"
        "fl_embedded_start: .incbin \"" FL_EMBEDDED_MODEL "\"\n"
        "fl_embedded_end:\n"
        ".popsection");
extern const char fl_embedded_start[] __attribute__((visibility("hidden")));
extern const char fl_embedded_end[] __attribute__((visibility("hidden")));

static GVariant *pack_array(const char *type, GArray *array) {
    return g_variant_new_fixed_array(G_VARIANT_TYPE(type), array->data, array->len,
                                     g_array_get_element_size(array));
}

static GVariant *pack_pipeline(const fl_pipeline *pipeline) {
    GVariantBuilder fits = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a(uad)"));
    for (guint i = 0; i < pipeline->fits->len; i++) {
        const fl_fit *fit = pipeline->fits->pdata[i];
        g_variant_builder_add(&fits, "(u@ad)", fit->form, pack_array("d", fit->numbers));
    }
    const fl_recipe *recipe = &pipeline->recipe;
    return g_variant_new(
        "(" RECIPE "@*@ada(uad)dd)", recipe->regressor, recipe->features, recipe->whitens,
        recipe->bags, recipe->setting, pack_array("(tdddd)", pipeline->scalings),
        pack_array("d", pipeline->whitening), &fits, pipeline->mean, pipeline->deviation);
}

static GVariant *pack_regression(const fl_regression *regression) {
    GVariantBuilder pipelines = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a" PIPELINE));
    for (guint i = 0; i < regression->pipelines->len; i++) {
        g_variant_builder_add_value(&pipelines, pack_pipeline(regression->pipelines->pdata[i]));
    }
    return g_variant_new(REGRESSION, regression->offset, regression->estimate, regression->corrects,
                         &pipelines);
}

static GVariant *pack_method(const fl_method *method) {
    GVariant *regressions[FL_LEARNED_COUNT];
    for (size_t i = 0; i < FL_LEARNED_COUNT; i++) {
        regressions[i] = pack_regression(&method->regressions[i]);
    }
    GVariant *calibrations[FL_OUTCOME_COUNT];
    for (size_t i = 0; i < FL_OUTCOME_COUNT; i++) {
        calibrations[i] = pack_array("d", method->calibrations[i]);
    }
    return g_variant_new(
        "(****d)",
        g_variant_new_strv((const char **)method->features->pdata, method->features->len),
        g_variant_new_array(NULL, regressions, FL_LEARNED_COUNT),
        g_variant_new_array(NULL, calibrations, FL_OUTCOME_COUNT),
        pack_array("d", method->territory.rows), method->territory.radius);
}

GBytes *fl_predictor_bytes(const fl_predictor *predictor) {
    GVariant *methods[FL_METHOD_COUNT];
    for (size_t i = 0; i < FL_METHOD_COUNT; i++) {
        const fl_method *method = predictor->methods[i];
        methods[i] =
            g_variant_new_maybe(G_VARIANT_TYPE(METHOD), method ? pack_method(method) : NULL);
    }
    g_autoptr(GVariant) body = g_variant_ref_sink(g_variant_new(
        "(stub*)", predictor->data_hash, predictor->seed, predictor->programs,
        predictor->calibrated_outside, g_variant_new_array(NULL, methods, FL_METHOD_COUNT)));
    const size_t size = g_variant_get_size(body);
    char *bytes = g_malloc0(BODY_AT + size);
    g_strlcpy(bytes, FIRST_LINE, BODY_AT);
    g_variant_store(body, bytes + BODY_AT);
    fl_hash_bytes(bytes + BODY_AT, size, bytes + HASH_AT);
    return g_bytes_new_take(bytes, BODY_AT + size);
}

static void unpack_array(GVariant *parent, size_t index, GArray *array) {
    g_autoptr(GVariant) packed = g_variant_get_child_value(parent, index);
    gsize count = 0;
    const void *data = g_variant_get_fixed_array(packed, &count, g_array_get_element_size(array));
    g_array_append_vals(array, data, (guint)count);
}

/* NULL if it would read past the features or its own matrix. */
static fl_pipeline *unpack_pipeline(GVariant *packed, size_t features) {
    fl_recipe recipe = {0};
    const char *name = NULL;
    gboolean whitens = false;
    g_variant_get_child(packed, 0, "(&subuu)", &name, &recipe.features, &whitens, &recipe.bags,
                        &recipe.setting);
    g_strlcpy(recipe.regressor, name, sizeof recipe.regressor);
    recipe.whitens = whitens;
    g_autoptr(fl_pipeline) pipeline = fl_pipeline_new(&recipe);
    unpack_array(packed, 1, pipeline->scalings);
    unpack_array(packed, 2, pipeline->whitening);
    g_autoptr(GVariant) fits = g_variant_get_child_value(packed, 3);
    for (size_t i = 0; i < g_variant_n_children(fits); i++) {
        g_autoptr(GVariant) each = g_variant_get_child_value(fits, i);
        guint32 form = 0;
        g_variant_get_child(each, 0, "u", &form);
        fl_fit *fit = fl_fit_new(MIN(form, FL_FORM_COUNT), 0);
        g_array_set_size(fit->numbers, 0);
        unpack_array(each, 1, fit->numbers);
        g_ptr_array_add(pipeline->fits, fit);
    }
    g_variant_get_child(packed, 4, "d", &pipeline->mean);
    g_variant_get_child(packed, 5, "d", &pipeline->deviation);
    const size_t width = pipeline->scalings->len;
    bool sound = width <= features && pipeline->whitening->len == (whitens ? width * width : 0);
    for (size_t i = 0; i < width; i++) {
        sound &= g_array_index(pipeline->scalings, fl_scaling, i).feature < features;
    }
    return sound ? g_steal_pointer(&pipeline) : NULL;
}

static bool unpack_regression(GVariant *packed, size_t features, fl_regression *regression) {
    gboolean corrects = false;
    g_autoptr(GVariant) pipelines = NULL;
    g_variant_get(packed, "(dib*)", &regression->offset, &regression->estimate, &corrects,
                  &pipelines);
    regression->corrects = corrects;
    for (size_t i = 0; i < g_variant_n_children(pipelines); i++) {
        g_autoptr(GVariant) each = g_variant_get_child_value(pipelines, i);
        fl_pipeline *pipeline = unpack_pipeline(each, features);
        if (!pipeline) {
            return false;
        }
        g_ptr_array_add(regression->pipelines, pipeline);
    }
    return regression->estimate < (int64_t)features;
}

static bool unpack_method(GVariant *packed, fl_method *method) {
    g_autofree const char **names = NULL;
    g_autoptr(GVariant) regressions = NULL;
    g_autoptr(GVariant) calibrations = NULL;
    g_variant_get(packed, "(^a&s***d)", &names, &regressions, &calibrations, NULL,
                  &method->territory.radius);
    for (const char **name = names; *name; name++) {
        g_ptr_array_add(method->features, g_strdup(*name));
    }
    unpack_array(packed, 3, method->territory.rows);
    bool sound = method->features->len <= FL_MAX_FEATURES &&
                 g_variant_n_children(regressions) == FL_LEARNED_COUNT &&
                 g_variant_n_children(calibrations) == FL_OUTCOME_COUNT;
    for (size_t i = 0; sound && i < FL_OUTCOME_COUNT; i++) {
        unpack_array(calibrations, i, method->calibrations[i]);
    }
    for (size_t i = 0; sound && i < FL_LEARNED_COUNT; i++) {
        g_autoptr(GVariant) each = g_variant_get_child_value(regressions, i);
        sound = unpack_regression(each, method->features->len, &method->regressions[i]);
    }
    return sound;
}

static fl_predictor *unpack_predictor(GBytes *bytes) {
    g_autoptr(GVariant) packed =
        g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(PREDICTOR), bytes, false));
    g_autoptr(fl_predictor) predictor = g_new0(fl_predictor, 1);
    g_autoptr(GVariant) methods = NULL;
    gboolean outside = false;
    g_variant_get(packed, "(stub*)", &predictor->data_hash, &predictor->seed, &predictor->programs,
                  &outside, &methods);
    predictor->calibrated_outside = outside;
    bool sound = g_variant_n_children(methods) == FL_METHOD_COUNT;
    for (size_t i = 0; sound && i < FL_METHOD_COUNT; i++) {
        g_autoptr(GVariant) method = NULL;
        g_variant_get_child(methods, i, "m*", &method);
        predictor->methods[i] = method ? fl_method_new() : NULL;
        sound = !method || unpack_method(method, predictor->methods[i]);
    }
    sound &= predictor->methods[FL_ALL_FEATURES] || predictor->methods[FL_PARIS_FEATURES];
    return sound ? g_steal_pointer(&predictor) : NULL;
}

fl_predictor *fl_predictor_parse(GBytes *bytes, fl_error *error) {
    gsize size = 0;
    const char *data = g_bytes_get_data(bytes, &size);
    if (size < BODY_AT || strncmp(data, FIRST_LINE, HASH_AT) != 0) {
        const bool ours = size >= BODY_AT && strncmp(data, MAGIC, strlen(MAGIC)) == 0;
        if (ours) {
            g_autofree char *version = g_strndup(data + strlen(MAGIC), BODY_AT - strlen(MAGIC));
            fl_error_set(error, FL_BAD_INPUT,
                         "this predictor has format version %.*s, and this Faultline reads 1",
                         (int)strspn(version, "0123456789"), version);
        } else {
            fl_error_set(error, FL_BAD_INPUT,
                         "this is not a predictor, which `faultline train -o FILE` writes");
        }
        return NULL;
    }
    char hash[FL_HASH_SIZE];
    fl_hash_bytes(data + BODY_AT, size - BODY_AT, hash);
    g_autoptr(GBytes) body = g_bytes_new_from_bytes(bytes, BODY_AT, size - BODY_AT);
    fl_predictor *predictor =
        strncmp(hash, data + HASH_AT, sizeof hash) == 0 ? unpack_predictor(body) : NULL;
    if (!predictor) {
        fl_error_set(error, FL_BAD_INPUT, "this predictor is damaged or cut short");
    }
    return predictor;
}

static GBytes *read_bytes(const char *path, fl_error *error) {
    size_t size = (uintptr_t)fl_embedded_end - (uintptr_t)fl_embedded_start;
    if (!path) {
        return g_bytes_new_static(fl_embedded_start, size);
    }
    char *data = fl_file_read(path, MOST_BYTES, &size, error);
    return data ? g_bytes_new_take(data, size) : NULL;
}

fl_predictor *fl_predictor_load(const char *path, char **hash, fl_error *error) {
    g_autoptr(GBytes) bytes = read_bytes(path, error);
    fl_predictor *predictor = bytes ? fl_predictor_parse(bytes, error) : NULL;
    if (!predictor) {
        fl_error_name(error, path ?: "the embedded predictor");
    } else if (hash) {
        *hash = g_strndup((const char *)g_bytes_get_data(bytes, NULL) + HASH_AT, FL_HASH_SIZE);
    }
    return predictor;
}

bool fl_is_predictor_file(const char *path) {
    return fl_file_starts_with(path, MAGIC);
}
