#include "harness/stepped/instance.h"

#include "harness/stepped/spread.h"

#include <string.h>

static size_t padded_bytes(const fl_buffer_spec *buffer) {
    return fl_rows_for(buffer->bytes) * FL_ROW_BYTES;
}

static double add_partial_sums(fl_stepper *run, size_t count) {
    fl_device *device = ((fl_instance *)run)->device;
    double sums[FL_MAX_PARTIAL_SUMS];
    device->ops->download(device, sums, run->partial_sums, count * sizeof *sums);
    return fl_sum_in_pairs(sums, count);
}

static void lower_wild_flag(fl_instance *instance) {
    const int32_t lowered = 0;
    instance->device->ops->upload(instance->device, instance->run.wild, &lowered, sizeof lowered);
}

static void prepare_gpu(fl_instance *instance) {
    fl_device *device = instance->device;
    fl_stepper *run = &instance->run;
    run->gpu = (int)g_ascii_strtoll(strchr(device->id, ':') + 1, NULL, 10);
    run->stream = device->stream;
    run->add_partial_sums = add_partial_sums;
    run->partial_sums = device->ops->allocate(device, FL_MAX_PARTIAL_SUMS * sizeof(double));
    run->wild = device->ops->allocate(device, sizeof *run->wild);
    lower_wild_flag(instance);
}

static bool place_buffer(fl_instance *instance, size_t index, bool guarded) {
    const fl_buffer_spec *buffer = &instance->problem->buffers[index];
    void *data = NULL;
    if (!instance->on_cpu) {
        data = instance->device->ops->allocate(instance->device, padded_bytes(buffer));
        instance->allocations[index] = data;
    } else if (fl_pages_map(&instance->pages[index], buffer->bytes, index, guarded)) {
        data = instance->pages[index].data;
    }
    fl_buffer_point(buffer, instance->state, data);
    if (fl_buffer_is(buffer, FL_INPUTS)) {
        fl_stepper *run = &instance->run;
        run->inputs[run->input_count].words = data;
        run->inputs[run->input_count++].pairs = (buffer->bytes + 7) / 8;
    }
    return data != NULL;
}

fl_instance *fl_instance_new(const fl_problem *problem, fl_device *device, unsigned roles,
                             bool for_trials, fl_error *error) {
    fl_instance *instance = g_new(fl_instance, 1);
    *instance = (fl_instance){.run.spread = for_trials ? fl_spread_serially : fl_spread_on_threads,
                              .problem = problem,
                              .device = device,
                              .on_cpu = strcmp(device->id, "cpu") == 0,
                              .roles = roles,
                              .state = g_malloc0(problem->kernel->state_bytes)};
    if (!instance->on_cpu) {
        prepare_gpu(instance);
    }
    instance->row_flags =
        device->ops->allocate(device, fl_rows_for(fl_problem_bytes(problem, FL_CARRIED)));
    bool placed = true;
    for (size_t i = 0; placed && i < problem->buffer_count; i++) {
        placed =
            !fl_buffer_is(&problem->buffers[i], roles) || place_buffer(instance, i, for_trials);
    }
    fl_error_set(error, FL_CANNOT_RUN,
                 "cannot map the kernel's buffers; trials need much address space, though no more "
                 "memory, so lift any `ulimit -v`");
    if (!device->ops->finish(device, error) || !placed) {
        fl_instance_free(instance);
        return NULL;
    }
    fl_instance_load(instance, &problem->start, roles);
    return instance;
}

void fl_instance_free(fl_instance *instance) {
    if (!instance) {
        return;
    }
    fl_device *device = instance->device;
    for (size_t i = 0; i < FL_MAX_BUFFERS; i++) {
        fl_pages_unmap(&instance->pages[i]);
        device->ops->release(device, instance->allocations[i]);
    }
    device->ops->release(device, instance->row_flags);
    device->ops->release(device, instance->run.partial_sums);
    device->ops->release(device, instance->run.wild);
    g_free(instance->state);
    g_free(instance);
}

/* Copies all of a state but its pointers. */
static void copy_scalars(const fl_problem *problem, void *to, const void *from) {
    char *pointers[FL_MAX_BUFFERS] = {0};
    for (size_t i = 0; i < problem->buffer_count; i++) {
        pointers[i] = fl_buffer_in(&problem->buffers[i], to);
    }
    memcpy(to, from, problem->kernel->state_bytes);
    for (size_t i = 0; i < problem->buffer_count; i++) {
        fl_buffer_point(&problem->buffers[i], to, pointers[i]);
    }
}

static void upload_buffers(fl_instance *instance, const fl_image *image, unsigned roles) {
    for (size_t i = 0; i < instance->problem->buffer_count; i++) {
        const fl_buffer_spec *buffer = &instance->problem->buffers[i];
        if (fl_buffer_is(buffer, roles & instance->roles)) {
            instance->device->ops->upload(instance->device, fl_buffer_in(buffer, instance->state),
                                          image->arrays[i].data, padded_bytes(buffer));
        }
    }
}

static void resume_at(fl_instance *instance, size_t step, const void *state) {
    copy_scalars(instance->problem, instance->state, state);
    instance->run.step = step;
    instance->run.stopped = NULL;
    for (size_t i = 0; i < instance->problem->buffer_count; i++) {
        fl_pages_clear_margins(&instance->pages[i]);
    }
}

void fl_instance_load(fl_instance *instance, const fl_image *image, unsigned roles) {
    upload_buffers(instance, image, roles);
    resume_at(instance, image->step, image->state);
}

void fl_instance_reload(fl_instance *instance, unsigned roles) {
    upload_buffers(instance, &instance->problem->start, roles);
}

bool fl_instance_save(const fl_instance *instance, fl_image *image, unsigned roles) {
    const fl_problem *problem = instance->problem;
    image->step = instance->run.step;
    image->state = image->state ? image->state : g_malloc0(problem->kernel->state_bytes);
    copy_scalars(problem, image->state, instance->state);
    for (size_t i = 0; i < problem->buffer_count; i++) {
        const fl_buffer_spec *buffer = &problem->buffers[i];
        fl_pages *array = &image->arrays[i];
        if (!fl_buffer_is(buffer, roles)) {
            continue;
        }
        if (!array->data && !fl_pages_map(array, buffer->bytes, i, false)) {
            return false;
        }
        instance->device->ops->download(instance->device, array->data,
                                        fl_buffer_in(buffer, instance->state), buffer->bytes);
        fl_buffer_point(buffer, image->state, array->data);
    }
    return true;
}

static fl_rows rows_of(const fl_instance *instance, const fl_buffer_spec *buffer) {
    return (fl_rows){fl_buffer_in(buffer, instance->state), NULL};
}

void fl_instance_copy(fl_instance *to, const fl_instance *from) {
    for (size_t i = 0; i < to->problem->buffer_count; i++) {
        const fl_buffer_spec *buffer = &to->problem->buffers[i];
        if (fl_buffer_is(buffer, FL_CARRIED)) {
            to->device->ops->copy_rows(to->device, rows_of(to, buffer), rows_of(from, buffer),
                                       fl_rows_for(buffer->bytes), FL_ROW_BYTES);
        }
    }
    resume_at(to, from->run.step, from->state);
}

static bool buffers_agree(const fl_instance *left, const fl_instance *right,
                          const fl_buffer_spec *buffer) {
    fl_device *device = left->device;
    const size_t rows = fl_rows_for(buffer->bytes);
    g_autofree uint8_t *flags = g_malloc(rows);
    device->ops->compare_rows(device, left->row_flags, rows_of(left, buffer),
                              rows_of(right, buffer), rows, FL_ROW_BYTES / sizeof(int32_t),
                              FL_INT32);
    device->ops->download(device, flags, left->row_flags, rows);
    uint8_t found = 0;
    for (size_t i = 0; i < rows; i++) {
        found |= flags[i];
    }
    return !(found & FL_ROW_DIFFERS);
}

bool fl_instances_agree(const fl_instance *left, const fl_instance *right) {
    const fl_problem *problem = left->problem;
    g_autofree void *mixed = g_memdup2(left->state, problem->kernel->state_bytes);
    copy_scalars(problem, mixed, right->state);
    bool agree = left->run.step == right->run.step &&
                 memcmp(mixed, left->state, problem->kernel->state_bytes) == 0;
    for (size_t i = 0; agree && i < problem->buffer_count; i++) {
        const fl_buffer_spec *buffer = &problem->buffers[i];
        agree = !fl_buffer_is(buffer, FL_CARRIED) || buffers_agree(left, right, buffer);
    }
    return agree;
}

uint64_t fl_instance_read(const fl_instance *instance, size_t buffer, size_t element) {
    const fl_buffer_spec *spec = &instance->problem->buffers[buffer];
    const size_t size = fl_dtype_size(spec->dtype);
    uint64_t stored = 0;
    instance->device->ops->download(instance->device, &stored,
                                    fl_buffer_in(spec, instance->state) + element * size, size);
    return fl_bits_at(spec->dtype, &stored, 0);
}

void fl_instance_write(fl_instance *instance, size_t buffer, size_t element, uint64_t bits) {
    const fl_buffer_spec *spec = &instance->problem->buffers[buffer];
    const size_t size = fl_dtype_size(spec->dtype);
    uint64_t stored = 0;
    fl_set_bits_at(spec->dtype, &stored, 0, bits);
    instance->device->ops->upload(
        instance->device, fl_buffer_in(spec, instance->state) + element * size, &stored, size);
}

void fl_instance_poison_scratch(fl_instance *instance) {
    for (size_t i = 0; i < instance->problem->buffer_count; i++) {
        const fl_buffer_spec *buffer = &instance->problem->buffers[i];
        if (fl_buffer_is(buffer, FL_SCRATCHES)) {
            g_autofree void *poison = memset(g_malloc(buffer->bytes), 0xff, buffer->bytes);
            instance->device->ops->upload(instance->device, fl_buffer_in(buffer, instance->state),
                                          poison, buffer->bytes);
        }
    }
}

bool fl_instance_went_wild(fl_instance *instance) {
    int32_t wild = 0;
    if (!instance->on_cpu) {
        instance->device->ops->download(instance->device, &wild, instance->run.wild, sizeof wild);
    }
    if (wild) {
        lower_wild_flag(instance);
    }
    return wild != 0;
}
