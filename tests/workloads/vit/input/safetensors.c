#include "workloads/vit/input/safetensors.h"

#include "tests/workloads/vit/input/scratch.h"

#include <unistd.h>

TestSuite(safetensors, .init = enter_scratch, .fini = leave_scratch);

static void put_tensors(const char *path, const char *header, const void *data, size_t size) {
    g_autoptr(GString) file = g_string_new(NULL);
    uint64_t length = GUINT64_TO_LE(strlen(header));
    g_string_append_len(file, (const char *)&length, sizeof length);
    g_string_append(file, header);
    g_string_append_len(file, data, (gssize)size);
    put(path, file->str, (gssize)file->len);
}

#define ENTRY(name, dtype, shape, offsets)                                                         \
    "\"" name "\": {\"dtype\": \"" dtype "\", \"shape\": " shape ", \"data_offsets\": " offsets "}"

/* Reads the values of tensor "a". */
static bool read_file(const char *header, const void *data, size_t size, float *values) {
    put_tensors("file", header, data, size);
    fl_tensors *tensors = fl_tensors_new();
    uint64_t hash = 0;
    bool read = fl_tensors_add_file(tensors, "file", &hash, &error) &&
                fl_tensor_read(fl_tensors_find(tensors, "a"), values, &error);
    fl_tensors_free(tensors);
    return read;
}

Test(safetensors, narrow_types_are_widened_exactly) {
    const uint16_t bits[] = {0x3C00, 0xC100};
    float values[2];
    cr_assert(read_file("{" ENTRY("a", "F16", "[2]", "[0, 4]") "}", bits, 4, values));
    cr_expect(values[0] == 1 && values[1] == -2.5F);
    cr_assert(read_file("{" ENTRY("a", "BF16", "[2]", "[0, 4]") "}", bits, 4, values));
    cr_expect(values[0] == 0.0078125F && values[1] == -8);
}

Test(safetensors, an_inconsistent_file_is_refused) {
    static const char *const cases[][2] = {
        {"{" ENTRY("a", "F32", "[3]", "[0, 12]") "}", "cut short"},
        {"{" ENTRY("a", "F32", "[1]", "[0, 4]") "}", "too long"},
        {"{" ENTRY("a", "F32", "[3]", "[0, 8]") "}", "does not fit"},
        {"{" ENTRY("a", "F32", "[1]", "[4, 8]") "}", "gap"},
        {"{" ENTRY("a", "F32", "[2]", "[0, 8]") "," ENTRY("b", "F32", "[1]", "[4, 8]") "}",
         "overlaps"},
        {"{" ENTRY("a", "F32", "[4294967296, 4294967296]", "[0, 0]") "}", "damaged"},
        {"{" ENTRY("a", "F32", "[-2]", "[0, 8]") "}", "damaged"},
        {"{" ENTRY("a", "I8", "[8]", "[0, 8]") "}", "is I8"},
        {"{" ENTRY("a", "F32", "[2]", "[0, 8]") "}", "NaN or infinity"},
        {"[]", "header is damaged"},
    };
    const uint32_t bits[] = {0, 0x7F800000};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        float values[2];
        cr_expect_not(read_file(cases[i][0], bits, sizeof bits, values), "%s", cases[i][0]);
        expect_error(FL_BAD_INPUT, cases[i][1]);
    }
}

Test(safetensors, other_kinds_of_file_are_named) {
    put_model("trained");
    put("model/model.safetensors", "version https://git-lfs.github.com/spec/v1\n", -1);
    expect_refusal("model", FL_BAD_INPUT, "git lfs pull");
    put("model/model.safetensors", "<html>Sign in</html>", -1);
    expect_refusal("model", FL_BAD_INPUT, "model.safetensors: is not a safetensors file");
}

/* Writes each tensor of a fixture as a shard of its own, with parts of its name replaced. */
static void put_shards(const char *fixture, const char *const (*renames)[2]) {
    put_model(fixture);
    g_autoptr(GBytes) file = contents_of("model/model.safetensors");
    unlink("model/model.safetensors");
    const char *bytes = g_bytes_get_data(file, NULL);
    uint64_t length = 0;
    memcpy(&length, bytes, sizeof length);
    json_auto_t *header = json_loadb(bytes + 8, length, 0, NULL);
    json_object_del(header, "__metadata__");
    json_auto_t *index = json_pack("{s:{}}", "weight_map");
    const char *key = NULL;
    json_t *entry = NULL;
    json_object_foreach(header, key, entry) {
        g_autoptr(GString) name = g_string_new(key);
        for (size_t i = 0; renames && renames[i][0]; i++) {
            g_string_replace(name, renames[i][0], renames[i][1], 1);
        }
        int begin = 0;
        int end = 0;
        json_unpack(entry, "{s:[ii]}", "data_offsets", &begin, &end);
        json_object_set_new(entry, "data_offsets", json_pack("[ii]", 0, end - begin));
        json_auto_t *part = json_pack("{s:O}", name->str, entry);
        g_autofree char *text = json_dumps(part, 0);
        g_autofree char *path = g_strconcat("model/", key, NULL);
        put_tensors(path, text, bytes + 8 + length + begin, (size_t)(end - begin));
        json_object_set_new(json_object_get(index, "weight_map"), name->str, json_string(key));
    }
    json_dump_file(index, "model/model.safetensors.index.json", 0);
}

static void expect_same_attention(const char *original, size_t width) {
    fl_parameters read[2];
    for (size_t i = 0; i < 2; i++) {
        fl_checkpoint *checkpoint = must_open(i ? original : "model");
        cr_assert(fl_checkpoint_read(checkpoint, FL_PART_QKV, 1, &read[i], &error));
        fl_checkpoint_close(checkpoint);
    }
    cr_expect_arr_eq(read[0].weight, read[1].weight, 3 * width * width * sizeof(float));
    cr_expect_arr_eq(read[0].bias, read[1].bias, 3 * width * sizeof(float));
    for (size_t i = 0; i < 2; i++) {
        g_free(read[i].weight);
        g_free(read[i].bias);
    }
}

Test(safetensors, shards_give_the_weights_of_one_file) {
    put_shards("trained", NULL);
    expect_same_attention(FIXTURES "trained", 32);
    unlink("model/classifier.bias");
    expect_refusal("model", FL_BAD_INPUT, "has no classifier.bias");
    put("model/model.safetensors.index.json", "{\"weight_map\": {\"a\": \"../file\"}}", -1);
    expect_refusal("model", FL_BAD_INPUT, "plain file name");
}

Test(safetensors, the_module_names_of_transformers_5_are_read) {
    static const char *const renames[][2] = {
        {"encoder.layer", "layers"},
        {"attention.query", "q_proj"},
        {"attention.key", "k_proj"},
        {"attention.value", "v_proj"},
        {"attention.output.dense", "attention.o_proj"},
        {"intermediate.dense", "mlp.fc1"},
        {"output.dense", "mlp.fc2"},
        {NULL},
    };
    put_shards("deit-distilled", renames);
    expect_same_attention(FIXTURES "deit-distilled", 36);
}

Test(safetensors, a_deit_without_a_teacher_has_two_tokens_and_one_classifier) {
    static const char *const renames[][2] = {
        {"cls_classifier", "classifier"}, {"distillation_classifier", "deit.pooler.dense"}, {NULL}};
    put_shards("deit-distilled", renames);
    fl_checkpoint *checkpoint = must_open("model");
    cr_expect_eq(fl_checkpoint_config(checkpoint)->prefix_tokens, 2);
    cr_expect_eq(fl_checkpoint_config(checkpoint)->classifiers, 1);
    fl_checkpoint_close(checkpoint);
}

Test(safetensors, a_variant_is_recognised_by_its_tensors) {
    static const char *const renames[][2] = {{"norm.", "fc_norm."}, {NULL}};
    put_shards("timm-distilled", renames);
    expect_refusal("model", FL_BAD_INPUT, "average pooling");
}

Test(safetensors, a_damaged_header_or_a_cut_is_refused_as_bad_input) {
    put_model("timm-distilled");
    g_autoptr(GBytes) original = contents_of("model/model.safetensors");
    size_t size = g_bytes_get_size(original);
    fl_random random = fl_random_stream(1, "damage", 0);
    for (int round = 0; round < 200; round++) {
        g_autofree char *bytes = g_memdup2(g_bytes_get_data(original, NULL), size);
        bool cut = round % 4 == 0;
        if (!cut) {
            /* The header is longer than this, and has no byte that means nothing. */
            size_t place = fl_random_below(&random, 2000);
            bytes[place] = (char)(bytes[place] ^ (1 << fl_random_below(&random, 8)));
        }
        put("model/model.safetensors", bytes,
            (gssize)(cut ? fl_random_below(&random, size) : size));
        expect_refusal("model", FL_BAD_INPUT, "model");
    }
}
