#include "tests/workloads/vit/input/scratch.h"

#include <math.h>
#include <unistd.h>

TestSuite(checkpoint, .init = enter_scratch, .fini = leave_scratch);

static void expect_shapes(const char *name, const char *expected) {
    fl_checkpoint *checkpoint = must_open(name);
    const fl_vit_config *config = fl_checkpoint_config(checkpoint);
    g_autofree char *shapes = g_strdup_printf(
        "%zu+%zu tokens of %zu, %zu blocks of %zu/%zu and %zu, %zux%zu", config->prefix_tokens,
        config->patches, config->patch_values, config->depth, config->width, config->heads,
        config->hidden, config->classifiers, config->classes);
    cr_expect_str_eq(shapes, expected);
    fl_checkpoint_close(checkpoint);
}

Test(checkpoint, every_kind_has_the_shapes_that_it_was_made_with) {
    expect_shapes(FIXTURES "trained", "1+16 tokens of 48, 3 blocks of 32/2 and 64, 1x10");
    expect_shapes(FIXTURES "deit-distilled", "2+9 tokens of 75, 2 blocks of 36/3 and 50, 2x10");
    expect_shapes(FIXTURES "timm-distilled", "2+16 tokens of 27, 2 blocks of 24/4 and 60, 2x10");
    expect_shapes("synthetic/vit-base",
                  "1+196 tokens of 768, 12 blocks of 768/12 and 3072, 1x1000");
    expect_shapes("synthetic/deit-tiny", "1+196 tokens of 768, 12 blocks of 192/3 and 768, 1x1000");
}

Test(checkpoint, timm_takes_its_head_count_from_the_architecture) {
    put_model("timm-distilled");
    change_json("model/config.json", "{\"model_args\": {\"num_heads\": null}}");
    expect_shapes("model", "2+16 tokens of 27, 2 blocks of 24/3 and 60, 2x10");
}

Test(checkpoint, synthetic_weights_are_repeatable_and_scaled_by_their_inputs) {
    fl_checkpoint *checkpoint = must_open("synthetic/deit-tiny");
    const size_t blocks[] = {3, 3, 4};
    const size_t count = (size_t)768 * 192;
    fl_parameters read[3];
    for (size_t i = 0; i < 3; i++) {
        cr_assert(fl_checkpoint_read(checkpoint, FL_PART_FC1, blocks[i], &read[i], &error));
    }
    cr_expect_arr_eq(read[0].weight, read[1].weight, count * sizeof(float));
    cr_expect_arr_neq(read[0].weight, read[2].weight, count * sizeof(float));
    double squares = 0;
    for (size_t i = 0; i < count; i++) {
        squares += read[0].weight[i] * read[0].weight[i];
    }
    cr_expect(fabs(squares / 768 - 1) < 0.02);
    for (size_t i = 0; i < 3; i++) {
        g_free(read[i].weight);
        g_free(read[i].bias);
    }
    fl_checkpoint_close(checkpoint);
}

static void expect_refused_changes(const char *fixture, const char *file,
                                   const char *const (*cases)[2]) {
    for (; (*cases)[0]; cases++) {
        put_model(fixture);
        change_json(file, (*cases)[0]);
        expect_refusal("model", FL_BAD_INPUT, (*cases)[1]);
    }
}

Test(checkpoint, a_configuration_that_does_not_fit_the_weights_is_refused) {
    static const char *const cases[][2] = {
        {"{\"model_type\": \"swin\"}", "\"swin\" is not supported"},
        {"{\"model_type\": \"deit\"}", "lack tensor deit."},
        {"{\"hidden_act\": \"relu\"}", "\"relu\" is not supported"},
        {"{\"hidden_size\": \"32\"}", "hidden_size"},
        {"{\"num_attention_heads\": 0}", "num_attention_heads"},
        {"{\"num_attention_heads\": 5}", "do not divide"},
        {"{\"num_hidden_layers\": 2}", "layer.2."},
        {"{\"num_hidden_layers\": 1000000}", "lack tensor vit.encoder.layer.3."},
        {"{\"intermediate_size\": 65}", "[64, 32], and config.json implies [65, 32]"},
        {"{\"intermediate_size\": 16385}", "the limit for each is 16384"},
        {"{\"hidden_size\": 5464}", "16392 values in Q, K and V"},
        {"{\"patch_size\": 17}", "from one patch"},
        {"{\"num_channels\": 4}", "4 channels"},
        {"{\"qkv_bias\": false}", ".bias is no part of the model"},
        {"{\"id2label\": {\"10\": \"extra\"}}", "names 11 classes"},
        {NULL},
    };
    expect_refused_changes("trained", "model/config.json", cases);
}

Test(checkpoint, preprocessing_that_we_cannot_follow_is_refused) {
    static const char *const cases[][2] = {
        {"{\"size\": 224}", "makes images of 224x224"},
        {"{\"resample\": 1}", "resample"},
        {"{\"image_std\": [1, 0, 1]}", "deviation"},
        {"{\"image_mean\": [1, 2]}", "image_mean"},
        {"{\"image_processor_type\": \"CLIPImageProcessor\"}", "CLIPImageProcessor"},
        {NULL},
    };
    expect_refused_changes("trained", "model/preprocessor_config.json", cases);
}

Test(checkpoint, timm_variants_are_refused_by_name) {
    static const char *const cases[][2] = {
        {"{\"architecture\": \"deit3_small_patch16_224\"}", "layer scale"},
        {"{\"architecture\": \"vit_wee_patch16_reg1_gap_256\"}", "register tokens"},
        {"{\"architecture\": \"vit_base_patch16_clip_224\"}", "pre-norm"},
        {"{\"architecture\": \"resnet50\"}", "\"resnet50\""},
        {"{\"architecture\": \"deit_tiny_patch16_224\"}", "pos_embed"},
        {"{\"global_pool\": \"avg\"}", "global_pool \"avg\""},
        {"{\"model_args\": {\"qk_norm\": true}}", "qk norm"},
        {"{\"model_args\": {\"norm_layer\": \"rmsnorm\"}}", "norm_layer"},
        {"{\"model_args\": {\"embed_dim\": null}}", "number of heads is unknown"},
        {"{\"pretrained_cfg\": {\"crop_mode\": \"border\"}}", "crop_mode"},
        {NULL},
    };
    expect_refused_changes("timm-distilled", "model/config.json", cases);
}

Test(checkpoint, what_is_missing_is_named) {
    expect_refusal("./absent", FL_BAD_INPUT, "./absent: is neither a folder");
    expect_refusal("synthetic/huge", FL_BAD_INPUT, "synthetic/vit-base");
    put_model("trained");
    expect_refusal("model/model.safetensors", FL_BAD_INPUT, "name the folder");
    unlink("model/preprocessor_config.json");
    expect_refusal("model", FL_BAD_INPUT, "no preprocessor_config.json");
    unlink("model/model.safetensors");
    expect_refusal("model", FL_BAD_INPUT, "neither model.safetensors");
    put("model/config.json", "{\n\"model_type\": ", -1);
    expect_refusal("model", FL_BAD_INPUT, "config.json: line 2");
}

Test(checkpoint, a_pickle_is_refused_with_its_twin_and_a_conversion) {
    put_copy("deit-base-distilled-patch16-384/config.json", FIXTURES "deit-distilled/config.json");
    put("deit-base-distilled-patch16-384/pytorch_model.bin", "", 0);
    expect_refusal("deit-base-distilled-patch16-384", FL_BAD_INPUT,
                   "model:timm/deit_base_distilled_patch16_384.fb_in1k");
    expect_error(FL_BAD_INPUT, "save_file");
}

Test(checkpoint, the_inputs_change_with_any_weight_or_setting) {
    put_model("trained");
    fl_checkpoint_close(must_open("model"));
    json_auto_t *before = json_deep_copy(context.inputs);
    fl_checkpoint_close(must_open(FIXTURES "trained"));
    cr_expect(json_equal(before, context.inputs));

    change_json("model/preprocessor_config.json", "{\"image_mean\": 0.4}");
    change_json("model/config.json", "{\"num_attention_heads\": 4}");
    FILE *weights = fopen("model/model.safetensors", "r+b");
    cr_assert(weights && fseek(weights, -4, SEEK_END) == 0 && fputs("abc", weights) >= 0);
    fclose(weights);
    fl_checkpoint_close(must_open("model"));
    cr_expect_eq(json_object_size(before), 3);
    const char *file = NULL;
    json_t *hash = NULL;
    json_object_foreach(before, file, hash) {
        cr_expect(!json_equal(hash, json_object_get(context.inputs, file)), "%s", file);
    }
}
