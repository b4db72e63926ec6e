/* The CPU as a device: opening it, its memory and its clock. */
#include "base/clock.h"
#include "kernels/cpu/cpu.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    ALIGNMENT = 64,
    HUGE_PAGE = 2 << 20,
    ELEMENTS_A_THREAD = 8192
};

int fl_cpu_threads_for(const fl_cpu *cpu, size_t elements) {
    /* All or one: libgomp ends its idle threads whenever a team is smaller than the last. */
    return elements / ELEMENTS_A_THREAD >= 2 ? cpu->device.threads : 1;
}

static bool finish(fl_device *device, fl_error *error) {
    const fl_cpu *cpu = (fl_cpu *)device;
    if (fl_cpu_failed(cpu)) {
        *error = cpu->error;
    }
    return !fl_cpu_failed(cpu);
}

static bool supports(fl_device *device, fl_dtype dtype) {
    (void)device;
    return dtype == FL_FP32 || dtype == FL_FP64 || dtype == FL_FP16 || dtype == FL_BF16 ||
           dtype == FL_INT8;
}

void *fl_cpu_allocate(fl_device *device, size_t bytes) {
    fl_cpu *cpu = (fl_cpu *)device;
    if (fl_cpu_failed(cpu)) {
        return NULL;
    }
    const bool huge = bytes >= HUGE_PAGE;
    void *memory = NULL;
    if (bytes > device->memory_bytes ||
        posix_memalign(&memory, huge ? HUGE_PAGE : ALIGNMENT, MAX(bytes, 1)) != 0) {
        fl_error_set(&cpu->error, FL_CANNOT_RUN, "out of memory: cannot allocate %zu bytes", bytes);
        return NULL;
    }
    if (huge) {
        madvise(memory, bytes / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    }
    return memory;
}

static void release(fl_device *device, void *memory) {
    (void)device;
    free(memory);
}

void *fl_cpu_scratch(fl_cpu *cpu, size_t bytes) {
    if (!cpu->scratch || bytes > cpu->scratch_bytes) {
        free(cpu->scratch);
        cpu->scratch = fl_cpu_allocate(&cpu->device, bytes);
        cpu->scratch_bytes = bytes;
    }
    return fl_cpu_failed(cpu) ? NULL : cpu->scratch;
}

static void upload(fl_device *device, void *to, const void *host, size_t bytes) {
    if (bytes && !fl_cpu_failed((fl_cpu *)device)) {
        memcpy(to, host, bytes);
    }
}

static void download(fl_device *device, void *host, const void *from, size_t bytes) {
    if (bytes && fl_cpu_failed((fl_cpu *)device)) {
        memset(host, 0, bytes);
    } else {
        upload(device, host, from, bytes);
    }
}

static char *row_of(fl_rows rows, size_t i, size_t row_bytes) {
    return (char *)rows.data + (rows.index ? rows.index[i] : i) * row_bytes;
}

static void copy_rows(fl_device *device, fl_rows to, fl_rows from, size_t rows, size_t row_bytes) {
    const fl_cpu *cpu = (fl_cpu *)device;
    if (fl_cpu_failed(cpu)) {
        return;
    }
#pragma omp parallel for num_threads(fl_cpu_threads_for(cpu, rows *row_bytes / sizeof(float)))
    for (size_t i = 0; i < rows; i++) {
        memcpy(row_of(to, i, row_bytes), row_of(from, i, row_bytes), row_bytes);
    }
}

static void compare_rows(fl_device *device, uint8_t *flags, fl_rows left, fl_rows right,
                         size_t rows, size_t columns, fl_dtype dtype) {
    const fl_cpu *cpu = (fl_cpu *)device;
    if (fl_cpu_failed(cpu)) {
        return;
    }
    const size_t row_bytes = columns * fl_dtype_size(dtype);
#pragma omp parallel for num_threads(fl_cpu_threads_for(cpu, rows *columns))
    for (size_t i = 0; i < rows; i++) {
        const char *row = row_of(left, i, row_bytes);
        const bool differs = memcmp(row, row_of(right, i, row_bytes), row_bytes) != 0;
        const bool has_nan = cpu->rows->has_nan(dtype, row, columns);
        flags[i] = (uint8_t)((differs ? FL_ROW_DIFFERS : 0) | (has_nan ? FL_ROW_HAS_NAN : 0));
    }
}

static void start_timer(fl_device *device) {
    ((fl_cpu *)device)->timer_start = fl_seconds();
}

static double stop_timer(fl_device *device) {
    return fl_seconds() - ((fl_cpu *)device)->timer_start;
}

/* Ranges are for GPU profilers; a CPU profiler sees the call stack. */
static void push_range(fl_device *device, const char *name) {
    (void)device;
    (void)name;
}

static void pop_range(fl_device *device) {
    (void)device;
}

static void close_cpu(fl_device *device) {
    fl_cpu *cpu = (fl_cpu *)device;
    fl_onednn_close(&cpu->onednn);
    free(cpu->scratch);
    g_free(cpu);
}

static fl_device *split(fl_device *device) {
    const fl_cpu *whole = (fl_cpu *)device;
    fl_cpu *part = g_memdup2(whole, sizeof *whole);
    part->scratch = NULL;
    part->scratch_bytes = 0;
    part->device.threads = 1;
    if (!fl_onednn_share(&part->onednn, &whole->onednn, &part->error)) {
        close_cpu(&part->device);
        return NULL;
    }
    return &part->device;
}

static const fl_device_ops cpu_ops = {
    .close = close_cpu,
    .finish = finish,
    .supports = supports,
    .allocate = fl_cpu_allocate,
    .release = release,
    .upload = upload,
    .download = download,
    .copy_rows = copy_rows,
    .compare_rows = compare_rows,
    .start_timer = start_timer,
    .stop_timer = stop_timer,
    .push_range = push_range,
    .pop_range = pop_range,
    .create_linear = fl_cpu_create_linear,
    .destroy_linear = fl_cpu_destroy_linear,
    .run_linear = fl_cpu_run_linear,
    .read_weights = fl_cpu_read_weights,
    .write_weight = fl_cpu_write_weight,
    .run_pass = fl_cpu_run_pass,
    .run_product = fl_cpu_run_product,
    .expect_product = fl_cpu_expect_product,
    .observe_product = fl_cpu_observe_product,
    .softmax = fl_cpu_softmax,
    .attend = fl_cpu_attend,
    .split = split,
};

/* Our vector code follows oneDNN, so that DNNL_MAX_CPU_ISA caps both. */
static const char *choose_kernels(fl_cpu *cpu) {
#ifdef __x86_64__
    if (cpu->onednn.has_avx512) {
        cpu->rows = &fl_rows_avx512;
        cpu->fp32 = &fl_float_avx512;
        cpu->fp64 = &fl_double_avx512;
        cpu->int8 = cpu->onednn.has_vnni ? &fl_bytes_vnni : NULL;
        return "AVX-512";
    }
    if (cpu->onednn.has_avx2) {
        cpu->rows = &fl_rows_avx2;
        cpu->fp32 = &fl_float_avx2;
        cpu->fp64 = &fl_double_avx2;
        return "AVX2";
    }
#endif
    cpu->rows = &fl_rows_baseline;
    cpu->fp32 = &fl_float_baseline;
    cpu->fp64 = &fl_double_baseline;
    return "baseline";
}

static void name_processor(fl_device *device) {
    g_strlcpy(device->name, "CPU", sizeof device->name);
    g_autofree char *info = NULL;
    if (g_file_get_contents("/proc/cpuinfo", &info, NULL, NULL) && strstr(info, "model name")) {
        sscanf(strstr(info, "model name"), "model name : %127[^\n]", device->name);
    }
}

fl_device *fl_cpu_open(int threads, fl_error *error) {
    fl_cpu *cpu = g_new0(fl_cpu, 1);
    fl_device *device = &cpu->device;
    cpu->device.threads = threads > 0 ? threads : omp_get_num_procs();
    omp_set_dynamic(0);
    omp_set_num_threads(cpu->device.threads);
    if (!fl_onednn_open(&cpu->onednn, error)) {
        close_cpu(device);
        return NULL;
    }
    device->ops = &cpu_ops;
    device->memory_bytes = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    g_strlcpy(device->id, "cpu", sizeof device->id);
    name_processor(device);
    const dnnl_version_t *version = dnnl_version();
    g_snprintf(device->libraries, sizeof device->libraries, "oneDNN %d.%d.%d, %s%s%s",
               version->major, version->minor, version->patch, choose_kernels(cpu),
               cpu->onednn.has_vnni ? ", VNNI" : "", cpu->onednn.has_bf16 ? ", BF16" : "");
    return device;
}
