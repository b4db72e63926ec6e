#include "harness/stepped/plugin.h"

#include "base/file.h"
#include "base/hash.h"
#include "harness/stepped/adapter.h"

#include <dlfcn.h>
#include <string.h>

static const size_t most_library_bytes = (size_t)2 << 30;
static const char cpu_symbol[] = "fl_cpu_kernel_plugin";
static const char gpu_symbol[] = "fl_gpu_kernel_plugin";

static bool matches(const char *name) {
    g_autofree char *path = fl_without_preset(name);
    return g_str_has_suffix(path, ".so");
}

/* The coordinator asks this, and must run none of the library's code. A library that does not
 * hold the symbol's name cannot export it. */
static bool matches_without_gpu_form(const char *name) {
    g_autofree char *path = fl_without_preset(name);
    const bool readable = matches(name) && g_file_test(path, G_FILE_TEST_IS_REGULAR);
    g_autoptr(GMappedFile) file = readable ? g_mapped_file_new(path, false, NULL) : NULL;
    return file && g_mapped_file_get_length(file) > 0 &&
           g_mapped_file_get_length(file) <= most_library_bytes &&
           !memmem(g_mapped_file_get_contents(file), g_mapped_file_get_length(file), gpu_symbol,
                   sizeof gpu_symbol);
}

static bool check_kernel(const fl_kernel *kernel, const char *path, fl_error *error) {
    if (kernel->version != FL_API_VERSION) {
        return fl_fail(error, FL_BAD_INPUT,
                       "%s is for version %d of faultline.h, and this Faultline has version %d: "
                       "set .version = FL_API_VERSION and build it again with this header",
                       path, kernel->version, FL_API_VERSION);
    }
    return (kernel->state_bytes && kernel->criterion && kernel->setup && kernel->step &&
            kernel->verify) ||
           fl_fail(error, FL_BAD_INPUT,
                   "the kernel in %s lacks one of state_bytes, criterion, setup, step and verify",
                   path);
}

/* The library stays loaded: the CUDA runtime inside it cannot be unloaded safely. */
static const fl_kernel *load(const char *path, bool on_gpu, fl_error *error) {
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    void *library = dlopen(absolute, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        const char *reason = dlerror();
        fl_error_set(error, FL_BAD_INPUT, "cannot load the library: %s", reason);
        return NULL;
    }
    const fl_kernel *kernel = dlsym(library, on_gpu ? gpu_symbol : cpu_symbol);
    if (kernel) {
        return check_kernel(kernel, path, error) ? kernel : NULL;
    }
    if (dlsym(library, on_gpu ? cpu_symbol : gpu_symbol)) {
        fl_error_set(error, FL_BAD_INPUT, "%s was built for the %s alone: build it with %s", path,
                     on_gpu ? "CPU" : "GPU", on_gpu ? "nvcc -x cu" : "a C compiler");
    } else {
        fl_error_set(error, FL_BAD_INPUT, "%s has no kernel: define one with FL_KERNEL", path);
    }
    return NULL;
}

static void *open_plugin(fl_context *context, fl_error *error) {
    g_autofree char *path = fl_without_preset(context->experiment->workload);
    size_t bytes = 0;
    g_autofree char *contents = fl_file_read(path, most_library_bytes, &bytes, error);
    if (!contents) {
        fl_error_name(error, path);
        return NULL;
    }
    char hash[FL_HASH_SIZE];
    fl_hash_bytes(contents, bytes, hash);
    json_object_set_new(context->inputs, "library", json_string(hash));
    const fl_kernel *kernel = load(path, fl_stepped_on_gpu(context), error);
    return kernel ? fl_stepped_open(context, kernel, error) : NULL;
}

const fl_workload fl_cpu_plugin_workload = {
    .family = "C library",
    .examples = (const fl_example[]){{0}},
    .cpu_only = true,
    .matches = matches_without_gpu_form,
    .open = open_plugin,
    FL_STEPPED_WORKLOAD,
};

const fl_workload fl_plugin_workload = {
    .family = "library",
    .examples = (const fl_example[]){{"./mine.so", "Your own kernel, built on faultline.h"}, {0}},
    .matches = matches,
    .open = open_plugin,
    FL_STEPPED_WORKLOAD,
};
