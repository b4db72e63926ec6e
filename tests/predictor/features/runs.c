/* The traced run itself. */
#include "tests/predictor/features/predicted.h"

#include <string.h>

PROGRAM_SUITE(traced_run);

static const char relaxation[] =
    "double a[300], b[300];\n"
    "int main(void) {\n"
    "    int steps = 0;\n"
    "    if (scanf(\"%d\", &steps) != 1) return 1;\n"
    "    for (int i = 0; i < 300; i++) a[i] = i * i % 17;\n"
    "    for (int step = 0; step < steps; step++) {\n"
    "        for (int i = 1; i < 299; i++) b[i] = (a[i - 1] + a[i + 1]) / 2;\n"
    "        for (int i = 1; i < 299; i++) a[i] = b[i] + 0.25;\n"
    "    }\n"
    "    for (int i = 0; i < 300; i++) printf(\"%.9g\\n\", a[i]);\n"
    "}\n";

Test(traced_run, a_campaign_stores_the_features_that_a_prediction_finds) {
    build("-O2", relaxation);
    write_file("steps", "400\n");
    json_auto_t *first = json_of(0, "predict --stdin steps -- ./p");
    json_auto_t *second = json_of(0, "predict --stdin steps -- ./p");
    json_auto_t *campaign = json_of(0, "inject -n 300 --stdin steps -- ./p");
    cr_expect(json_equal(member(first, "features"), member(second, "features")));
    cr_expect(json_equal(member(first, "features"), member(campaign, "features")));
    expect_feature(first, "estimate.interruption", number(campaign, "rates.interruption.value"),
                   0.12);
    expect_feature(first, "estimate.sdc", number(campaign, "rates.sdc.value"), 0.2);

    json_auto_t *other = json_of(0, "inject -n 1 --fault-in output --stdin steps -- ./p");
    cr_expect_null(json_object_get(other, "features"));
}

/* The check command holds the traced run's output against that of the program alone. */
Test(traced_run, tracing_leaves_the_results_as_they_are) {
    write_file("p.cc", "#include <cstdio>\n"
                       "struct shape { virtual double area(double) const = 0; };\n"
                       "struct disc : shape { double area(double r) const { if (r > 9e3) throw r;"
                       " return 3.14 * r * r; } };\n"
                       "int main() {\n"
                       "    disc one; shape *volatile any = &one; double sum = 0;\n"
                       "    try { for (int r = 0;; r++) sum += any->area(r); } catch (double) {}\n"
                       "    std::printf(\"%a\\n\", sum);\n"
                       "}\n");
    shell("faultline-c++ -O2 p.cc -o p && ./p > alone");
    json_auto_t *run = json_of(0, "predict --check-command 'cmp - alone' -- ./p");
    cr_expect(feature(run, "sdc.real") > feature(run, "share.real") / 3);
}

Test(traced_run, only_the_main_thread_is_traced_and_the_output_says_so) {
    build("-O2 -pthread", "#include <pthread.h>\n"
                          "void *work(void *sum) {\n"
                          "    for (int i = 0; i < 50000; i++) *(volatile long *)sum += i;\n"
                          "    return NULL;\n"
                          "}\n"
                          "int main(void) {\n"
                          "    long sums[2] = {0};\n"
                          "    pthread_t other;\n"
                          "    pthread_create(&other, NULL, work, sums + 1);\n"
                          "    work(sums);\n"
                          "    pthread_join(other, NULL);\n"
                          "    puts(sums[0] == sums[1] ? \"equal\" : \"apart\");\n"
                          "}\n");
    g_autofree char *output = output_of(0, "predict --pass equal -- ./p");
    cr_expect(strstr(output, "Only the main thread was traced"), "%s", output);
}

#ifdef FL_HAS_KERNELS
Test(traced_run, kernels_and_products_are_predicted_through_their_instructions) {
    json_auto_t *kernel = json_of(0, "predict cg --set n=6");
    cr_expect(feature(kernel, "estimate.interruption") > 0.1);

    json_auto_t *strict = json_of(0, "predict gemm:24x32x40");
    json_auto_t *loose = json_of(0, "predict gemm:24x32x40 --tolerance 0.1");
    json_auto_t *campaign = json_of(0, "inject gemm:24x32x40 --fault-in instruction -n 200");
    cr_expect(feature(loose, "estimate.sdc") < feature(strict, "estimate.sdc") - 0.05);
    cr_expect(json_equal(member(strict, "features"), member(campaign, "features")));
    expect_feature(strict, "estimate.sdc", number(campaign, "rates.sdc.value"), 0.2);
    expect_message(2, "predict gemm:deit-base", "one unprotected fp32 product");
}
#endif
