/* Chooses a device, and loads the GPU backend. */
#include "base/file.h"
#include "base/number.h"
#include "kernels/backend.h"
#include "kernels/cpu/cpu.h"
#include "kernels/probes.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The library stays loaded: the CUDA runtime cannot be unloaded safely. */
static int load_backend(const fl_backend **backend, fl_error *error) {
    const char *chosen = getenv("FAULTLINE_CUDA_BACKEND");
    const bool has_gpu = access("/dev/nvidiactl", F_OK) == 0;
    /* Loading cuBLASLt takes a third of a second, which a machine with no driver is spared. */
    if (!chosen && !has_gpu && !dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL)) {
        fl_error_set(error, FL_CANNOT_RUN, "there is no NVIDIA driver");
        return 0;
    }
    g_autofree char *path =
        chosen ? g_strdup(chosen) : fl_private_file("libfaultline-cuda.so", error);
    if (!path) {
        fl_error_name(error, "this Faultline was built without the CUDA toolkit");
        return has_gpu ? -1 : 0;
    }
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    *backend = library ? dlsym(library, FL_BACKEND_SYMBOL) : NULL;
    if (!*backend) {
        const char *reason = dlerror();
        fl_error_set(error, FL_CANNOT_RUN, "the CUDA backend cannot be loaded: %s", reason);
        return chosen || has_gpu ? -1 : 0;
    }
    if ((*backend)->version != FL_BACKEND_VERSION) {
        fl_error_set(error, FL_CANNOT_RUN,
                     "the CUDA backend is version %d, and this build needs %d", (*backend)->version,
                     FL_BACKEND_VERSION);
        return -1;
    }
    return (*backend)->count(error);
}

int fl_device_count_gpus(fl_error *error) {
    const fl_backend *backend = NULL;
    return load_backend(&backend, error);
}

static fl_device *open_cpu(int threads, fl_error *error) {
    fl_device *device = fl_cpu_open(threads, error);
    if (device) {
        device->probes = &fl_cpu_probes;
    }
    return device;
}

fl_device *fl_device_open(const char *request, int threads, fl_error *error) {
    if (strcmp(request, "cpu") == 0) {
        return open_cpu(threads, error);
    }
    const bool automatic = strcmp(request, "auto") == 0;
    uint64_t index = 0;
    if (!automatic && strcmp(request, "cuda") != 0 &&
        !(g_str_has_prefix(request, "cuda:") &&
          fl_parse_count(request + strlen("cuda:"), &index))) {
        fl_error_set(error, FL_BAD_INPUT, "unknown device '%s': use auto, cpu, cuda or cuda:N",
                     request);
        return NULL;
    }
    const fl_backend *backend = NULL;
    const int count = load_backend(&backend, error);
    if (count == 0 && automatic) {
        return open_cpu(threads, error);
    }
    if (count <= 0) {
        fl_error_set(error, FL_CANNOT_RUN, "%s; --device cpu runs on the CPU", error->message);
        return NULL;
    }
    if (index >= (uint64_t)count) {
        fl_error_set(error, FL_CANNOT_RUN, "there is no %s: the last GPU is cuda:%d", request,
                     count - 1);
        return NULL;
    }
    return backend->open((int)index, error);
}
