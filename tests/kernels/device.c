/* Memory, failures, timing and ranges. */
#include "base/clock.h"
#include "tests/kernels/fixture.h"

#include <string.h>

CONFORMANCE_SUITE(device);

Test(device, it_says_what_it_is_and_only_a_gpu_says_cuda) {
    cr_expect(g_regex_match_simple("^(cpu|cuda:\\d+|stand-in:\\d+)$", device->id, 0, 0));
    cr_expect_str_not_empty(device->name);
    cr_expect_str_not_empty(device->libraries);
    cr_expect_gt(device->memory_bytes, 0);
    cr_expect_eq(g_str_has_prefix(device->id, "stand-in"),
                 strstr(device->name, "not a GPU") != NULL);
}

Test(device, memory_is_aligned_and_gives_back_what_was_uploaded) {
    /* The last is more than the CUDA backend's whole ring of pinned memory. */
    const size_t sizes[] = {1, 63, 4097, 21000001};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        const array bytes = blank_array(FL_INT8, sizes[i]);
        cr_expect_eq((uintptr_t)bytes.data % 64, 0);
        g_autofree uint8_t *wanted = g_malloc(sizes[i]);
        for (size_t byte = 0; byte < sizes[i]; byte++) {
            wanted[byte] = (uint8_t)(byte % 251);
        }
        ops->upload(device, bytes.data, wanted, sizes[i]);
        pull(bytes);
        cr_expect_eq(memcmp(bytes.host, wanted, sizes[i]), 0, "%zu bytes", sizes[i]);
    }
}

Test(device, an_upload_reads_the_host_before_it_returns) {
    const array values = blank_array(FL_INT32, 2000);
    for (int32_t i = 0; i < (int32_t)values.count; i++) {
        ops->upload(device, from(values, (size_t)i), &i, sizeof i);
    }
    pull(values);
    for (size_t i = 0; i < values.count; i++) {
        require_near(at(values, i), (double)i, 0, "element %zu", i);
    }
}

Test(device, the_first_failure_is_kept_and_stops_later_operations) {
    fl_device *failing = open_again(1);
    const uint32_t written = 7;
    void *memory = ops->allocate(failing, sizeof written);
    ops->upload(failing, memory, &written, sizeof written);
    const fl_linear_spec spec = {
        .dtype = FL_INT64, .inputs = 1, .outputs = 1, .weights = "01234567"};
    cr_assert_not(ops->supports(failing, spec.dtype));
    cr_expect_null(ops->create_linear(failing, &spec));
    fl_error first;
    cr_assert_not(ops->finish(failing, &first));
    cr_expect_eq(first.status, FL_BAD_INPUT);

    uint32_t read = 1;
    ops->run_linear(failing, NULL, NULL, NULL, 1);
    ops->copy_rows(failing, (fl_rows){0}, (fl_rows){0}, 1, 4);
    ops->download(failing, &read, memory, sizeof read);
    cr_expect_eq(read, 0);
    fl_error again;
    cr_assert_not(ops->finish(failing, &again));
    cr_expect_str_eq(again.message, first.message);
    ops->destroy_linear(failing, NULL);
    ops->release(failing, NULL);
    ops->release(failing, memory);
    ops->close(failing);
}

Test(device, too_large_an_allocation_fails_that_handle_alone) {
#ifdef __SANITIZE_ADDRESS__
    if (!device->asynchronous) {
        cr_skip_test("AddressSanitizer aborts on such a request");
    }
#endif
    fl_device *failing = open_again(1);
    cr_expect_null(ops->allocate(failing, (size_t)1 << 60));
    fl_error error;
    cr_expect_not(ops->finish(failing, &error));
    const array values = blank_array(FL_FP32, 2);
    ops->softmax(device, FL_FP32, from(values, 1), values.data, 1, 1, 1);
    pull(values);
    cr_expect_eq(at(values, 1), 1);
    ops->close(failing);
}

Test(device, operations_on_no_rows_do_nothing) {
    const array values = blank_array(FL_FP32, 8);
    const fl_rows rows = {values.data, NULL};
    const fl_operand operand = {values.data, 2, 4, 4};
    const fl_product product = {FL_FP32, 0, 1, 2, 2, 2, operand, operand, operand, true, 1};
    const checksum check = make_checksum(1, 2, 2, FL_FP32);
    const fl_linear_spec spec = {FL_FP32, 2, 2, 1, values.host, NULL};
    fl_linear *linear = ops->create_linear(device, &spec);
    ops->run_linear(device, linear, values.data, values.data, 0);
    ops->destroy_linear(device, linear);
    ops->copy_rows(device, rows, rows, 0, 4);
    ops->compare_rows(device, values.data, rows, rows, 0, 1, FL_FP32);
    ops->run_pass(device, &(fl_pass){.columns = 2, .input = values.data, .result = values.data});
    ops->run_product(device, &product);
    ops->expect_product(device, &product, &check.sums);
    ops->observe_product(device, &product, &check.sums);
    ops->softmax(device, FL_FP32, values.data, values.data, 0, 2, 2);
    pull(values);
    for (size_t i = 0; i < values.count; i++) {
        cr_expect(is_blank(values, i));
    }
}

Test(device, the_timer_gives_seconds_within_the_hosts_own) {
    const size_t rows = 64;
    const size_t columns = 1024;
    const array input = random_array(FL_FP32, rows * columns, 1);
    const array output = blank_array(FL_FP32, rows * columns);
    const double start = fl_seconds();
    ops->push_range(device, "outer");
    ops->start_timer(device);
    ops->push_range(device, "inner");
    ops->softmax(device, FL_FP32, output.data, input.data, rows, columns, columns);
    ops->pop_range(device);
    const double seconds = ops->stop_timer(device);
    ops->pop_range(device);
    cr_expect_gt(seconds, 5e-7);
    cr_expect_leq(seconds, fl_seconds() - start + 1e-5);
}
