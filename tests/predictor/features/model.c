/* The model's estimates, for programs whose rates follow on paper. */
#include "tests/predictor/features/predicted.h"

PROGRAM_SUITE(error_model);

/* Four operands of 32 bits: of the load's result and the mask's input, 8 bits reach the output. */
Test(error_model, a_mask_hides_the_bits_that_it_clears) {
    build("-O2", "volatile unsigned input = 0x1234;\n"
                 "int main(void) { printf(\"%u\\n\", input & 0xff); }\n");
    json_auto_t *run = json_of(0, "predict -- ./p");
    const double sdc = (0.25 + 0.25 + 1 + 1) / 4;
    expect_feature(run, "estimate.sdc", sdc, 1e-6);
    expect_feature(run, "estimate.success", 1 - sdc, 1e-6);
    expect_feature(run, "estimate.interruption", 0, 0);
    expect_feature(run, "bound.sdc", sdc, 1e-6);
    expect_feature(run, "sdc.integer", sdc, 1e-6);
    expect_feature(run, "reach.output", 1, 0);
    expect_feature(run, "reach.branch", 0, 0);
    expect_feature(run, "judged.by_verdict", 0, 0);
}

/* Of the load's result and the comparison's input, 24 of 32 bits cross the limit; so does the one
 * bit of the comparison's result and of the branch's input. */
Test(error_model, a_flip_past_a_threshold_takes_the_other_way) {
    build("-O2", "volatile unsigned input = 5;\n"
                 "int main(void) { if (input > 255) abort(); puts(\"small\"); }\n");
    json_auto_t *run = json_of(0, "predict -- ./p");
    expect_feature(run, "estimate.interruption", (0.75 + 0.75 + 1 + 1) / 4, 1e-6);
    expect_feature(run, "bound.interruption", (0.75 + 0.75 + 1 + 1) / 4, 1e-6);
    expect_feature(run, "interruption.integer", (0.75 + 0.75) / 4, 1e-6);
    expect_feature(run, "interruption.condition", 0.5, 1e-6);
    expect_feature(run, "comparison.margin", 0.25, 1e-6);
    expect_feature(run, "reach.branch", 1, 0);
    expect_feature(run, "estimate.sdc", 0, 0);
}

/* Two operands, both 1.5. Its sign and exponent always count. Bit k of its mantissa, from the top,
 * is worth 2^-k, and shows with the chance of that over the step: log2(1 / step) + 1 bits in all.
 */
Test(error_model, mantissa_bits_count_down_to_the_digits_or_the_tolerance) {
    build("-O2", "volatile double input = 1.5;\n"
                 "int main(void) { printf(\"%.6f\\n\", input); puts(\"fine\"); }\n");
    const struct {
        const char *arguments;
        double step;
    } cases[] = {{"predict -- ./p", 1e-6},
                 {"predict --tolerance 0.01 -- ./p", 0.015},
                 {"predict --absolute-tolerance 1e-4 -- ./p", 1e-4}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        json_auto_t *run = json_of(0, cases[i].arguments);
        const double counting = log2(1 / cases[i].step) + 1;
        expect_feature(run, "sdc.real", (12 + counting) / 64, 1e-3);
        expect_feature(run, "mantissa.tolerated", 1 - counting / 52, 1e-3);
    }
    json_auto_t *by_verdict = json_of(0, "predict --pass fine -- ./p");
    expect_feature(by_verdict, "estimate.sdc", 0, 0);
    expect_feature(by_verdict, "judged.by_verdict", 1, 0);
    json_auto_t *ignored = json_of(0, "predict --ignore '\\.' -- ./p");
    expect_feature(ignored, "estimate.sdc", 0, 0);
}

/* The pointer is two of the four operands. It stays in its 64 KiB only if one of its low 16 bits
 * flips; a few higher ones may find other memory. */
Test(error_model, an_address_crashes_once_it_leaves_its_mapping) {
    build("-O2",
          "#include <sys/mman.h>\n"
          "char *volatile place = (char *)0x123400000000;\n"
          "int main(void) {\n"
          "    mmap((void *)0x123400000000, 1 << 16, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);\n"
          "    printf(\"%d\\n\", *(int *)place);\n"
          "}\n");
    json_auto_t *run = json_of(0, "predict -- ./p");
    expect_feature(run, "share.pointer", 0.5, 1e-6);
    expect_feature(run, "reach.address", 0.5, 1e-6);
    expect_feature(run, "interruption.pointer", 0.5 * 48 / 64, 1e-6);
    expect_feature(run, "sdc.pointer", 0.5 * 16 / 64, 1e-6);
}

/* Ten operands: the two loads' results, the three of the minimum, the store's input; the other load
 * and store; and the last load and the call. An error in the larger number, 2^20, wins only if it
 * clears that bit or sets the sign. */
Test(error_model, errors_pass_through_memory_only_if_it_is_read) {
    build("-O2", "volatile int small = 3, large = 1 << 20, kept, lost;\n"
                 "int main(void) {\n"
                 "    int a = small, b = large;\n"
                 "    kept = a < b ? a : b;\n"
                 "    lost = small;\n"
                 "    printf(\"%d\\n\", kept);\n"
                 "}\n");
    json_auto_t *run = json_of(0, "predict -- ./p");
    expect_feature(run, "estimate.sdc", (6 + 2 * 2. / 32) / 10, 1e-6);
    expect_feature(run, "share.selection", 0.3, 1e-6);
    expect_feature(run, "reach.output", 0.8, 1e-6);
}
