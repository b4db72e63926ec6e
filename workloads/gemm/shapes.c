#include "workloads/gemm/shapes.h"

#include "base/number.h"

/* So that a row fits 32-bit indices on every device, and a matrix 64-bit sizes. */
enum {
    LARGEST_SIDE = 1 << 24
};

/* A transformer's sizes, as its authors published them. */
typedef struct {
    const char *name;
    size_t tokens;
    size_t width;
    size_t qkv;    /* outputs of Q, K and V together */
    size_t up;     /* outputs of the MLP's first product, a gate's included */
    size_t hidden; /* inputs of its second */
    size_t depth;
    size_t classes; /* of an image classifier on 16 x 16 patches; otherwise 0 */
} transformer;

static const transformer transformers[] = {
    {"deit-tiny", 197, 192, 576, 768, 768, 12, 1000},
    {"deit-base", 197, 768, 2304, 3072, 3072, 12, 1000},
    {"vit-large", 197, 1024, 3072, 4096, 4096, 24, 1000},
    {"bert-base", 512, 768, 2304, 3072, 3072, 12, 0},
    {"gpt2", 1024, 768, 2304, 3072, 3072, 12, 0},
    {"llama3-8b-prefill", 512, 4096, 6144, 28672, 14336, 32, 0},
    {"llama3-8b-decode", 1, 4096, 6144, 28672, 14336, 32, 0},
};

const fl_example fl_gemm_examples[] = {
    {"gemm:MxKxN", "One product of seeded matrices, as in gemm:197x768x2304"},
    {"gemm:deit-tiny", "The six products of DeiT-tiny, for one image"},
    {"gemm:deit-base", "The six products of DeiT-base and ViT-base, for one image"},
    {"gemm:vit-large", "The six products of ViT-large, for one image"},
    {"gemm:bert-base", "The four products of a BERT-base block, at 512 tokens"},
    {"gemm:gpt2", "The four products of a GPT-2 block, at 1024 tokens"},
    {"gemm:llama3-8b-prefill", "The four products of a Llama-3-8B block, at 512 tokens"},
    {"gemm:llama3-8b-decode", "The four products of a Llama-3-8B block, at one token"},
    {0},
};

static size_t shapes_of(const transformer *model, fl_gemm_shape *shapes) {
    const size_t tokens = model->tokens;
    const size_t patch_values = (size_t)3 * 16 * 16;
    size_t count = 0;
    if (model->classes) {
        shapes[count++] = (fl_gemm_shape){"embed", tokens - 1, patch_values, model->width, 1};
    }
    shapes[count++] = (fl_gemm_shape){"qkv", tokens, model->width, model->qkv, model->depth};
    shapes[count++] = (fl_gemm_shape){"proj", tokens, model->width, model->width, model->depth};
    shapes[count++] = (fl_gemm_shape){"fc1", tokens, model->width, model->up, model->depth};
    shapes[count++] = (fl_gemm_shape){"fc2", tokens, model->hidden, model->width, model->depth};
    if (model->classes) {
        shapes[count++] = (fl_gemm_shape){"head", 1, model->width, model->classes, 1};
    }
    return count;
}

static bool parse_sides(const char *name, uint64_t sides[3]) {
    g_auto(GStrv) words = g_regex_split_simple("[xX\u00d7]", name, 0, 0);
    bool valid = g_strv_length(words) == 3;
    for (size_t i = 0; valid && i < 3; i++) {
        valid = fl_parse_count(words[i], &sides[i]) && sides[i] >= 1 && sides[i] <= LARGEST_SIDE;
    }
    return valid;
}

size_t fl_gemm_shapes(const char *name, fl_gemm_shape shapes[FL_MOST_SHAPES], fl_error *error) {
    for (size_t i = 0; i < G_N_ELEMENTS(transformers); i++) {
        if (g_ascii_strcasecmp(name, transformers[i].name) == 0) {
            return shapes_of(&transformers[i], shapes);
        }
    }
    uint64_t sides[3] = {0};
    if (!g_utf8_validate(name, -1, NULL) || !parse_sides(name, sides)) {
        fl_error_set(error, FL_BAD_INPUT,
                     "'%s' is neither MxKxN, with sides from 1 to %d, nor a set of shapes that "
                     "'faultline list' names",
                     name, LARGEST_SIDE);
        return 0;
    }
    shapes[0] = (fl_gemm_shape){NULL, sides[0], sides[1], sides[2], 1};
    return 1;
}
