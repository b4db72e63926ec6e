/* The devices, and the runtime's errors. */
#include "tests/kernels/standin/standin.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iterator>
#include <utility>

namespace {

cudaError_t last_error = cudaSuccess;
int current_device;

int device_count() {
    static const char *const count = getenv("FAULTLINE_STANDIN_DEVICES");
    return count ? (int)strtol(count, nullptr, 10) : 1;
}

} // namespace

bool standin::has_defect(const char *name) {
    static const char *const defect = getenv("FAULTLINE_STANDIN_DEFECT");
    return defect && strcmp(defect, name) == 0 && current_device == device_count() - 1;
}

int32_t standin::multiprocessor() {
    return MULTIPROCESSORS[position.block.x % std::size(MULTIPROCESSORS)];
}

void standin::violation(const char *what) {
    fprintf(stderr, "CUDA stand-in: %s\n", what);
    abort();
}

cudaError_t standin::report(cudaError_t status) {
    last_error = status;
    return status;
}

cudaError_t cudaGetLastError() {
    return std::exchange(last_error, cudaSuccess);
}

const char *cudaGetErrorString(cudaError_t error) {
    switch (error) {
    case cudaSuccess:
        return "no error";
    case cudaErrorMemoryAllocation:
        return "out of memory";
    case cudaErrorInvalidConfiguration:
        return "invalid configuration argument";
    case cudaErrorIllegalAddress:
        return "an illegal memory access was encountered";
    default:
        return "invalid argument";
    }
}

cudaError_t cudaGetDeviceCount(int *count) {
    *count = device_count();
    return *count > 0 ? cudaSuccess : standin::report(cudaErrorNoDevice);
}

cudaError_t cudaSetDevice(int device) {
    if (device < 0 || device >= device_count()) {
        return standin::report(cudaErrorInvalidDevice);
    }
    current_device = device;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *prop, int device) {
    *prop = {};
    snprintf(prop->name, sizeof prop->name, "CUDA stand-in on the CPU (not a GPU)");
    prop->totalGlobalMem = standin::MEMORY_BYTES;
    prop->major = 9;
    prop->multiProcessorCount = std::size(standin::MULTIPROCESSORS);
    memset(prop->uuid.bytes, 0xa0 + device, sizeof prop->uuid.bytes);
    return device < device_count() ? cudaSuccess : standin::report(cudaErrorInvalidDevice);
}

cudaError_t cudaDriverGetVersion(int *driverVersion) {
    *driverVersion = CUDART_VERSION;
    return cudaSuccess;
}

cudaError_t cudaRuntimeGetVersion(int *runtimeVersion) {
    *runtimeVersion = CUDART_VERSION;
    return cudaSuccess;
}
