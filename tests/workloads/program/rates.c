/* Programs so small that their rates follow on paper. */
#include "tests/workloads/program/build.h"

#include <math.h>
#include <stdint.h>

PROGRAM_SUITE(program_rates);

/* Four 32-bit operands: the load's result, the mask's input and result, and the call's input. Only
 * the low 8 bits of the first two reach the output. */
static const char masks[] = "volatile unsigned input = 0x1234;\n"
                            "int main(void) {\n"
                            "    unsigned low = input & 0xff;\n"
                            "    printf(\"%u\\n\", low);\n"
                            "}\n";

/* The load's result and the comparison's input, where 24 of 32 bits cross the limit; then the
 * comparison's result and the branch's input, of one bit each. */
static const char branches[] = "volatile unsigned input = 5;\n"
                               "int main(void) { if (input > 255) abort(); puts(\"small\"); }\n";

Test(program_rates, a_mask_hides_the_bits_that_it_clears) {
    build("-O2", masks);
    expect_rates("--exhaustive --fault-in output -- ./p", (0.25 + 1) / 2, 0);
    expect_rates("--exhaustive --classes load -- ./p", 0.25, 0);
    expect_rates("--exhaustive --fault-in input --classes call -- ./p", 1, 0);
    expect_rates("--exhaustive --bits 8-31 -- ./p", 0.5, 0);
    expect_rates("--exhaustive --fault-model value:52 -- ./p", 0, 0); /* 0x34 */
    expect_rates("--exhaustive -- ./p", (0.25 + 0.25 + 1 + 1) / 4, 0);

    g_autofree char *lines = output_of(0, "report results.h5 --table lines --format csv");
    cr_expect(strstr(lines, "\np.c,3,main,0.75,96,48,0.5,0.5,0.5,"), "%s", lines);
    cr_expect(strstr(lines, "\np.c,4,main,0.25,32,32,1,1,1,"), "%s", lines);
    g_autofree char *classes = output_of(0, "report results.h5 --table classes --format csv");
    cr_expect(strstr(classes, "\nlogic,0.5,64,40,0.625,"), "%s", classes);
    g_autofree char *bits = output_of(0, "report results.h5 --table bits --format csv");
    cr_expect(strstr(bits, "\nint32,7,0.03125,4,4,1,") &&
              strstr(bits, "\nint32,8,0.03125,4,2,0.5,"));
}

Test(program_rates, operands_weigh_the_same_whatever_their_width) {
    build("-O2", branches);
    expect_rates("--exhaustive -- ./p", 0, (0.75 + 0.75 + 1 + 1) / 4);
    json_auto_t *every = latest_trials();
    cr_expect_eq(json_array_size(every), 32 + 32 + 1 + 1);

    json_auto_t *sample = json_of(0, "inject -n 400 -- ./p");
    cr_expect(number(sample, "rates.interruption.low") < 0.875);
    cr_expect(number(sample, "rates.interruption.high") > 0.875);
    json_auto_t *drawn = latest_trials();
    cr_expect(fabs((double)count_where(drawn, "type", "int1") - 200) < 40);
}

Test(program_rates, fault_models_change_as_many_bits_as_they_say) {
    build("-O2", branches);
    g_free(output_of(0, "inject -n 20 --fault-model bits:3 -- ./p"));
    json_auto_t *trials = latest_trials();
    for (size_t i = 0; i < 20; i++) {
        json_t *trial = json_array_get(trials, i);
        const uint64_t after = g_ascii_strtoull(text(trial, "after"), NULL, 16);
        cr_expect(__builtin_popcountll(after ^ 5) == 3 && after <= UINT32_MAX);
    }
    g_free(output_of(0, "inject -n 20 --bits 8-63 -- ./p"));
    json_auto_t *wide = latest_trials();
    cr_expect_eq(count_where(wide, "type", "int32"), 20);
    /* All but 255 of a word's other values are past the limit. */
    expect_rates("-n 40 --fault-model random -- ./p", 0, 1);
}

/* 1000 has bits 3 and 5 to 9. Bits 10 and 11 make 2024 and 3048 rounds; 12 makes 5096, and 13,
 * 9192. */
Test(program_rates, a_hang_is_four_times_the_golden_instructions) {
    build("-O1",
          "volatile unsigned input = 1000, sink;\n"
          "static unsigned rounds(void) { return input; }\n"
          "int main(void) { for (unsigned i = rounds(); i > 0; i--) sink = i; puts(\"done\"); }\n");
    expect_rates("--exhaustive --functions rounds --bits 0-15 -- ./p", 0, 4.0 / 16);
    json_auto_t *trials = latest_trials();
    cr_expect_eq(count_where(trials, "cause", "hang"), 4);
    expect_rates("--exhaustive --functions rounds --bits 0-15 --hang-factor 6 -- ./p", 0, 3.0 / 16);
}

/* A flip of mantissa bit k changes 1.0 by 2^(k - 52), which is within 1e-6 up to k = 32. */
Test(program_rates, a_tolerance_admits_the_low_bits_of_a_mantissa) {
    build("-O2",
          "volatile double input = 1;\nint main(void) { printf(\"x = %.17g\\n\", input); }\n");
    expect_rates("--exhaustive --bits mantissa -- ./p", 1, 0);
    expect_rates("--exhaustive --classes load --tolerance 1e-6 -- ./p", (64 - 33) / 64.0, 0);
    json_auto_t *trials = latest_trials();
    cr_expect_eq(count_where(trials, "cause", "tolerated"), 33);
    cr_expect_eq(count_where(trials, "cause", "not_finite"), 1); /* bit 62 makes infinity */
}

/* A double would lose the lowest eleven bits of this checksum. */
Test(program_rates, an_absolute_tolerance_hides_no_bit_of_a_64_bit_integer) {
    build("-O2", "volatile unsigned long sum = 0xc000000000000000;\n"
                 "int main(void) { printf(\"%lu\\n\", sum); }\n");
    expect_rates("--exhaustive --classes load --absolute-tolerance 1e-9 -- ./p", 1, 0);
}

/* Bit 0 turns 100.003 into 100.002, and bit 1 into 100.001. In binary the first gap is above 0.001.
 */
Test(program_rates, a_difference_of_exactly_the_tolerance_is_admitted) {
    build("-O2", "volatile int last = 3;\nint main(void) { printf(\"100.00%d\\n\", last); }\n");
    expect_rates("--exhaustive --classes load --bits 0-1 --absolute-tolerance 0.001 -- ./p", 0.5,
                 0);
}

Test(program_rates, each_lane_of_a_vector_is_an_operand) {
    build("-O2", "typedef int four __attribute__((vector_size(16)));\n"
                 "volatile four input = {1, 2, 3, 4};\n"
                 "int main(void) { four v = input; printf(\"%d\\n\", v[2]); }\n");
    expect_rates("--exhaustive --classes load -- ./p", 0.25, 0);
}

/* Every fault up to the check is detected, harmful or not. One in the call's input comes after it.
 * So of the SDCs, which weigh 0.25 + 0.25 + 1 + 1, the last are missed. The load must not be
 * volatile, which is never repeated. */
Test(program_rates, duplication_catches_all_but_the_faults_after_its_check) {
    const char source[] = "unsigned input = 0x1234;\n"
                          "static unsigned low(void) { return input & 0x0f0f; }\n"
                          "int main(void) { printf(\"%u\\n\", low()); }\n";
    build("-O2 --duplicate", source);
    json_auto_t *run = json_of(0, "inject --exhaustive --protect duplicate -- ./p");
    cr_expect_float_eq(number(run, "rates.sdc.value"), 2.5 / 4, 1e-9);
    cr_expect_float_eq(number(run, "coverage.value"), 1.5 / 2.5, 1e-9);
    cr_expect_float_eq(number(run, "protected_variant.rates.sdc.value"), 0.25, 1e-9);

    build("-O2 --duplicate=low", source);
    json_auto_t *named = json_of(0, "inject --exhaustive --fault-in output -- ./p");
    cr_expect_eq(number(named, "coverage.value"), 1);

    build("-O2 --duplicate=main", source);
    expect_message(2, "inject --protect duplicate -- ./p", "faultline-cc --duplicate");
}
