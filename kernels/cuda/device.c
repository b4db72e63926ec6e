/* The backend's entry points: finding and opening GPUs, failures, timing and profiler ranges. */
#include "kernels/backend.h"
#include "kernels/cuda/state.h"

#include <cublasLt.h>
#include <glib.h>
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
#include <unistd.h>

enum {
    OLDEST_CAPABILITY = 80
};

bool fl_cuda_fail(fl_cuda *cuda, const char *action, const char *reason) {
    if (cuda->failure.status == FL_OK) {
        fl_error_set(&cuda->failure, FL_CANNOT_RUN, "%s failed to %s: %s", cuda->device.id, action,
                     reason);
    }
    return false;
}

/* The errors that running work leaves behind. A display's watchdog, another client of MPS and a
 * lack of resources are not among them. */
static bool is_crash(cudaError_t status) {
    switch (status) {
    case cudaErrorECCUncorrectable:
    case cudaErrorNvlinkUncorrectable:
    case cudaErrorIllegalAddress:
    case cudaErrorHardwareStackError:
    case cudaErrorIllegalInstruction:
    case cudaErrorMisalignedAddress:
    case cudaErrorInvalidAddressSpace:
    case cudaErrorInvalidPc:
    case cudaErrorLaunchFailure:
        return true;
    default:
        return false;
    }
}

bool fl_cuda_check(fl_cuda *cuda, cudaError_t status, const char *action) {
    if (status == cudaSuccess) {
        return true;
    }
    /* The runtime keeps a copy for each thread, which another device's next launch would read. */
    cudaGetLastError();
    cuda->device.crashed |= is_crash(status);
    return fl_cuda_fail(cuda, action, cudaGetErrorString(status));
}

fl_cuda *fl_cuda_enter(fl_device *device) {
    fl_cuda *cuda = (fl_cuda *)device;
    const bool usable = cuda->failure.status == FL_OK &&
                        fl_cuda_check(cuda, cudaSetDevice(cuda->index), "become current");
    return usable ? cuda : NULL;
}

static bool finish(fl_device *device, fl_error *error) {
    fl_cuda *cuda = (fl_cuda *)device;
    if (fl_cuda_enter(device) &&
        fl_cuda_check(cuda, cudaStreamSynchronize(cuda->stream), "finish its work")) {
        return true;
    }
    *error = cuda->failure;
    return false;
}

static void start_timer(fl_device *device) {
    fl_cuda *cuda = fl_cuda_enter(device);
    if (cuda) {
        fl_cuda_check(cuda, cudaEventRecord(cuda->started, cuda->stream), "start a timer");
    }
}

static double stop_timer(fl_device *device) {
    fl_cuda *cuda = fl_cuda_enter(device);
    float milliseconds = 0;
    if (cuda && fl_cuda_check(cuda, cudaEventRecord(cuda->stopped, cuda->stream), "stop a timer") &&
        fl_cuda_check(cuda, cudaEventSynchronize(cuda->stopped), "finish its work")) {
        fl_cuda_check(cuda, cudaEventElapsedTime(&milliseconds, cuda->started, cuda->stopped),
                      "read a timer");
    }
    return milliseconds * 1e-3;
}

static void push_range(G_GNUC_UNUSED fl_device *device, const char *name) {
    nvtxRangePushA(name);
}

static void pop_range(G_GNUC_UNUSED fl_device *device) {
    nvtxRangePop();
}

/* Also takes a device that was only partly opened. */
static void close_device(fl_device *device) {
    fl_cuda *cuda = (fl_cuda *)device;
    cudaSetDevice(cuda->index);
    if (cuda->stream) {
        cudaStreamSynchronize(cuda->stream);
    }
    g_clear_pointer(&cuda->blas, cublasLtDestroy);
    g_clear_pointer(&cuda->workspace, cudaFree);
    g_clear_pointer(&cuda->scratch, cudaFree);
    fl_cuda_close_staging(cuda);
    g_clear_pointer(&cuda->started, cudaEventDestroy);
    g_clear_pointer(&cuda->stopped, cudaEventDestroy);
    g_clear_pointer(&cuda->stream, cudaStreamDestroy);
    cudaGetLastError();
    g_free(cuda);
}

static const fl_device_ops operations = {
    .close = close_device,
    .finish = finish,
    .supports = fl_cuda_supports,
    .allocate = fl_cuda_allocate,
    .release = fl_cuda_release,
    .upload = fl_cuda_upload,
    .download = fl_cuda_download,
    .copy_rows = fl_cuda_copy_rows,
    .compare_rows = fl_cuda_compare_rows,
    .start_timer = start_timer,
    .stop_timer = stop_timer,
    .push_range = push_range,
    .pop_range = pop_range,
    .create_linear = fl_cuda_create_linear,
    .destroy_linear = fl_cuda_destroy_linear,
    .run_linear = fl_cuda_run_linear,
    .read_weights = fl_cuda_read_weights,
    .write_weight = fl_cuda_write_weight,
    .run_pass = fl_cuda_run_pass,
    .run_product = fl_cuda_run_product,
    .expect_product = fl_cuda_expect_product,
    .observe_product = fl_cuda_observe_product,
    .softmax = fl_cuda_softmax,
    .attend = fl_cuda_attend,
};

static void describe_libraries(fl_device *device, int multiprocessors) {
    int driver = 0;
    int runtime = 0;
    cudaDriverGetVersion(&driver);
    cudaRuntimeGetVersion(&runtime);
    const size_t blas = cublasLtGetVersion();
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "driver for CUDA %d.%d, runtime %d.%d, cuBLASLt %zu.%zu.%zu, %d SMs",
                    driver / 1000, driver % 1000 / 10, runtime / 1000, runtime % 1000 / 10,
                    blas / 10000, blas / 100 % 100, blas % 100, multiprocessors);
    for (char **setting = environ; *setting; setting++) {
        if (g_str_has_prefix(*setting, "NVIDIA_TF32_OVERRIDE=") ||
            g_str_has_prefix(*setting, "CUBLAS_EMULAT")) {
            g_string_append_printf(text, ", %s", *setting);
        }
    }
    g_strlcpy(device->libraries, text->str, sizeof device->libraries);
}

static void spell_uuid(fl_device *device, const cudaUUID_t *uuid) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < sizeof uuid->bytes; i++) {
        const bool starts_group = i == 4 || i == 6 || i == 8 || i == 10;
        g_string_append_printf(text, "%s%02x", starts_group ? "-" : "", (uint8_t)uuid->bytes[i]);
    }
    g_strlcpy(device->uuid, text->str, sizeof device->uuid);
}

static bool describe(fl_cuda *cuda) {
    struct cudaDeviceProp card;
    if (!fl_cuda_check(cuda, cudaGetDeviceProperties(&card, cuda->index), "describe itself")) {
        return false;
    }
    g_strlcpy(cuda->device.name, card.name, sizeof cuda->device.name);
    cuda->device.memory_bytes = card.totalGlobalMem;
    cuda->device.multiprocessors = card.multiProcessorCount;
    cuda->device.integrated = card.integrated;
    spell_uuid(&cuda->device, &card.uuid);
    cuda->capability = 10 * card.major + card.minor;
    describe_libraries(&cuda->device, card.multiProcessorCount);
    return cuda->capability >= OLDEST_CAPABILITY ||
           fl_cuda_fail(cuda, "open",
                        "it is older than compute capability 8.0 (Ampere); use --device cpu");
}

static bool create_resources(fl_cuda *cuda) {
    return fl_cuda_check(cuda, cudaStreamCreateWithFlags(&cuda->stream, cudaStreamNonBlocking),
                         "create a stream") &&
           fl_cuda_check(cuda, cudaEventCreate(&cuda->started), "create an event") &&
           fl_cuda_check(cuda, cudaEventCreate(&cuda->stopped), "create an event") &&
           fl_cuda_check_blas(cuda, cublasLtCreate(&cuda->blas), "start cuBLASLt") &&
           fl_cuda_check(cuda, cudaMalloc(&cuda->workspace, FL_WORKSPACE_BYTES),
                         "allocate cuBLASLt's workspace") &&
           fl_cuda_open_staging(cuda);
}

static fl_device *open_device(int index, fl_error *error) {
    fl_cuda *cuda = g_new0(fl_cuda, 1);
    cuda->index = index;
    cuda->device.ops = &operations;
    cuda->device.probes = &fl_cuda_probes;
    cuda->device.asynchronous = true;
    snprintf(cuda->device.id, sizeof cuda->device.id, FL_CUDA_KIND ":%d", index);
    if (!fl_cuda_enter(&cuda->device) || !describe(cuda) || !create_resources(cuda)) {
        *error = cuda->failure;
        close_device(&cuda->device);
        return NULL;
    }
    cuda->device.stream = cuda->stream;
    return &cuda->device;
}

static int count_devices(fl_error *error) {
    int count = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    if (status == cudaSuccess && count > 0) {
        return count;
    }
    cudaGetLastError();
    /* With no driver at all, the runtime's own message speaks of an old one. */
    int driver = 0;
    cudaDriverGetVersion(&driver);
    if (driver == 0 || status == cudaErrorStubLibrary) {
        if (access("/dev/nvidiactl", F_OK) == 0) {
            fl_error_set(error, FL_CANNOT_RUN,
                         "there is an NVIDIA GPU, but the driver's libcuda.so.1 cannot be loaded; "
                         "add its folder to LD_LIBRARY_PATH, or use --device cpu");
            return -1;
        }
        fl_error_set(error, FL_CANNOT_RUN, "no NVIDIA driver is installed");
        return 0;
    }
    if (status == cudaSuccess || status == cudaErrorNoDevice) {
        fl_error_set(error, FL_CANNOT_RUN, "the NVIDIA driver shows no GPU");
        return 0;
    }
    if (status == cudaErrorSystemNotReady) {
        fl_error_set(
            error, FL_CANNOT_RUN,
            "CUDA cannot start: %s; a node with NVSwitches needs its fabric manager running",
            cudaGetErrorString(status));
        return -1;
    }
    fl_error_set(error, FL_CANNOT_RUN,
                 "CUDA cannot start: %s (the driver is for CUDA %d.%d, and this build for %d)",
                 cudaGetErrorString(status), driver / 1000, driver % 1000 / 10,
                 CUDART_VERSION / 1000);
    return -1;
}

__attribute__((visibility("default"))) const fl_backend fl_gpu_backend = {
    .version = FL_BACKEND_VERSION,
    .count = count_devices,
    .open = open_device,
};
