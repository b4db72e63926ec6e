/* The one device, and the runtime's errors. */
#include "tests/kernels/standin/standin.h"

#include <cstdio>
#include <cstdlib>
#include <utility>

namespace {
cudaError_t last_error = cudaSuccess;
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
    default:
        return "invalid argument";
    }
}

cudaError_t cudaGetDeviceCount(int *count) {
    *count = 1;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
    return device == 0 ? cudaSuccess : standin::report(cudaErrorInvalidDevice);
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *prop, int device) {
    *prop = {};
    snprintf(prop->name, sizeof prop->name, "CUDA stand-in on the CPU (not a GPU)");
    prop->totalGlobalMem = standin::MEMORY_BYTES;
    prop->major = 9;
    prop->multiProcessorCount = 1;
    return cudaSetDevice(device);
}

cudaError_t cudaDriverGetVersion(int *driverVersion) {
    *driverVersion = CUDART_VERSION;
    return cudaSuccess;
}

cudaError_t cudaRuntimeGetVersion(int *runtimeVersion) {
    *runtimeVersion = CUDART_VERSION;
    return cudaSuccess;
}
