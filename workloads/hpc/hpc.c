#include "workloads/hpc/hpc.h"

#include "base/file.h"
#include "harness/stepped/adapter.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

extern const fl_kernel fl_cpu_kernel_cg, fl_cpu_kernel_stencil, fl_cpu_kernel_fft, fl_cpu_kernel_lu,
    fl_cpu_kernel_nbody, fl_cpu_kernel_kmeans, fl_cpu_kernel_bfs, fl_cpu_kernel_blackscholes;

/* In the order of `examples`. */
static const fl_kernel *const kernels[] = {
    &fl_cpu_kernel_cg,    &fl_cpu_kernel_stencil, &fl_cpu_kernel_fft, &fl_cpu_kernel_lu,
    &fl_cpu_kernel_nbody, &fl_cpu_kernel_kmeans,  &fl_cpu_kernel_bfs, &fl_cpu_kernel_blackscholes,
};

static const fl_example examples[] = {
    {"cg", "Conjugate gradients; --set n=N, or --set matrix=FILE.mtx"},
    {"stencil", "The heat equation in two dimensions"},
    {"fft", "A complex Fourier transform"},
    {"lu", "Dense LU factorisation"},
    {"nbody", "Gravity between all pairs of bodies"},
    {"kmeans", "Lloyd's clustering"},
    {"bfs", "Breadth-first search"},
    {"blackscholes", "Prices of European options"},
    {"cg:large", "Any of these kernels at its large preset"},
    {0},
};

const fl_kernel *fl_hpc_kernel(const char *name) {
    g_autofree char *bare = fl_without_preset(name);
    for (size_t i = 0; i < G_N_ELEMENTS(kernels); i++) {
        if (strcmp(bare, examples[i].name) == 0) {
            return kernels[i];
        }
    }
    return NULL;
}

static bool matches(const char *name) {
    return fl_hpc_kernel(name) != NULL;
}

static const fl_kernel *find_in(const char *path, const char *symbol) {
    void *library = path ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
    return library ? dlsym(library, symbol) : NULL;
}

/* A backend that is named in the environment may bring the kernels with it. */
const fl_kernel *fl_hpc_gpu_kernel(const char *name, fl_error *error) {
    g_autofree char *bare = fl_without_preset(name);
    g_autofree char *symbol = g_strconcat("fl_gpu_kernel_", bare, NULL);
    const fl_kernel *kernel = find_in(getenv("FAULTLINE_CUDA_BACKEND"), symbol);
    g_autofree char *path = kernel ? NULL : fl_private_file("libfaultline-hpc-cuda.so", error);
    kernel = kernel ? kernel : find_in(path, symbol);
    if (!kernel) {
        const char *reason = path ? dlerror() : error->message;
        fl_error_set(error, FL_CANNOT_RUN, "the GPU form of %s cannot be loaded: %s", bare, reason);
    }
    return kernel;
}

static void *open_kernel(fl_context *context, fl_error *error) {
    const char *name = context->experiment->workload;
    const fl_kernel *kernel =
        fl_stepped_on_gpu(context) ? fl_hpc_gpu_kernel(name, error) : fl_hpc_kernel(name);
    return kernel ? fl_stepped_open(context, kernel, error) : NULL;
}

const fl_workload fl_hpc_workload = {
    .family = "hpc",
    .examples = examples,
    .matches = matches,
    .open = open_kernel,
    FL_STEPPED_WORKLOAD,
};
