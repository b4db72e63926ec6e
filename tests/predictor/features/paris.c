/* The paper's features, for programs that are counted here by hand. */
#include "tests/predictor/features/predicted.h"

PROGRAM_SUITE(paris_features);

/* Three chunks. Beside each instruction are its tolerant bits, of all that a fault can hit. */
static const char three_chunks[] =
    "target triple = \"x86_64-pc-linux-gnu\"\n"
    "@seed = global i32 4660\n"
    "@unread = global i32 0\n"
    "@terms = global [4 x double] [double 1.0, double 2.0, double 3.0, double 4.0]\n"
    "@format = private constant [7 x i8] c\"%d %f\\0A\\00\"\n"
    "declare i32 @printf(ptr, ...)\n"
    "define i32 @main() {\n"
    "start:\n"
    "  %seed = load i32, ptr @seed\n"  /* 32 of 32 */
    "  %high = lshr i32 %seed, 8\n"    /* 8 + 32 of 64 */
    "  store i32 %high, ptr @unread\n" /* 0 of 32 */
    "  br label %loop\n"
    "loop:\n"
    "  %i = phi i64 [0, %start], [%j, %loop]\n"
    "  %sum = phi double [0.0, %start], [%total, %loop]\n"
    "  %place = getelementptr double, ptr @terms, i64 %i\n" /* 64 of 128 */
    "  %term = load double, ptr %place\n"                   /* 64 of 128 */
    "  %total = fadd double %sum, %term\n"                  /* 64 of 192 */
    "  %j = add i64 %i, 1\n"                                /* 64 of 128 */
    "  %more = icmp ult i64 %j, 4\n"                        /* 1 + (2, 2, 2, then 63) of 65 */
    "  br i1 %more, label %loop, label %end\n"              /* 0 of 1 */
    "end:\n"
    "  %again = load i32, ptr @seed\n"                                       /* 32 of 32 */
    "  %byte = trunc i32 %again to i8\n"                                     /* 24 + 8 of 40 */
    "  %wide = zext i8 %byte to i32\n"                                       /* 32 of 40 */
    "  call i32 (ptr, ...) @printf(ptr @format, i32 %wide, double %total)\n" /* 0 of 96 */
    "  ret i32 0\n"
    "}\n";

typedef struct {
    const char *name;
    double weighted[3];
    double unweighted[3];
} by_chunk;

static void expect_means(json_t *run, const char *family, const char *name, const double *chunks) {
    const char *const parts[] = {"", "first.", "second."};
    const double means[] = {(chunks[0] + chunks[1] + chunks[2]) / 3, (chunks[0] + chunks[1]) / 2,
                            (chunks[1] + chunks[2]) / 2};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        g_autofree char *key = g_strconcat(family, ".", parts[i], name, NULL);
        expect_feature(run, key, means[i], 1e-12);
    }
}

Test(paris_features, all_thirty_match_a_count_on_paper) {
    /* The chunks have 4, 8 for each turn, and 5 instructions. */
    static const by_chunk expected[] = {
        {"control", {0, 0, 0}, {1. / 4, 3. / 8, 2. / 5}},
        {"floating", {0, 1. / 3 / 8, 0}, {0, 1. / 8, 0}},
        {"integer", {0, .5 / 8, 0}, {0, 1. / 8, 0}},
        {"memory", {1. / 4, 1. / 8, 1. / 5}, {2. / 4, 2. / 8, 1. / 5}},
        {"condition", {0, (1 + 69. / 4) / 65 / 8, 0}, {0, 1. / 8, 0}},
        {"shift", {40. / 64 / 4, 0, 0}, {1. / 4, 0, 0}},
        {"truncation", {0, 0, 64. / 40 / 5}, {0, 0, 2. / 5}},
        {"overwriting", {64. / 128, 257. / 642, 72. / 208}, {2. / 4, 5. / 8, 3. / 5}},
        {"dead_locations", {.5, 1, 1}, {.5, 1, 1}},
        {"repeated_addition", {0, (1. / 3 + .5) / 8, 0}, {0, 2. / 8, 0}},
    };
    write_file("p.ll", three_chunks);
    shell("faultline-cc p.ll -o p");
    json_auto_t *run = json_of(0, "predict -- ./p");
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        expect_means(run, "paris", expected[i].name, expected[i].weighted);
        expect_means(run, "unweighted", expected[i].name, expected[i].unweighted);
    }
    cr_expect_eq(number(run, "operand_bits"), 128 + 4 * 642 + 208);
    expect_feature(run, "comparison.margin", 69. / 4 / 64, 1e-12);

    /* 4 operands, 12 in each turn, and 7. */
    expect_feature(run, "share.pointer", 4 * 2 / 59., 1e-12);
    expect_feature(run, "share.real", (4 * 4 + 1) / 59., 1e-12);
    expect_feature(run, "share.condition", 4 * 2 / 59., 1e-12);
    expect_feature(run, "share.integer", (4 + 4 * 4 + 6) / 59., 1e-12);
}

/* Five chunks: no memory; `first` is filled, and lives; no memory; `first` and `second` are used
 * for the last time; no memory. The loops in `pass` are inside the second loop of `main`. */
Test(paris_features, a_loop_called_from_a_loop_is_no_chunk_of_its_own) {
    build("-O1 -fno-unroll-loops", "int first[500], second[500];\n"
                                   "__attribute__((noinline)) void pass(void) {\n"
                                   "    for (int i = 0; i < 500; i++) second[i] += first[i];\n"
                                   "}\n"
                                   "int main(void) {\n"
                                   "    for (int i = 0; i < 500; i++) first[i] = i;\n"
                                   "    puts(\"filled\");\n"
                                   "    for (int i = 0; i < 3000; i++) pass();\n"
                                   "    puts(\"done\");\n"
                                   "}\n");
    json_auto_t *run = json_of(0, "predict -- ./p");
    expect_feature(run, "paris.dead_locations", 1. / 5, 0.02);

    /* A turn of the inner loop: two addresses (256 bits), two loads (192), the sum (96), the store
     * (96), the step (128), the test (65) and the branch (1). */
    const double exact = 3000 * 500 * 834.;
    cr_expect(fabs(number(run, "operand_bits") / exact - 1) < 0.15, "%g",
              number(run, "operand_bits") / exact);
}
