/* Device memory, and transfers to and from the host. */
#include "kernels/cuda/state.h"

#include <glib.h>
#include <stdio.h>
#include <string.h>

enum {
    STAGING_ALIGNMENT = 256
};

size_t fl_cuda_free_memory(fl_device *device) {
    fl_cuda *cuda = fl_cuda_enter(device);
    size_t available = 0;
    size_t total = 0;
    return cuda && fl_cuda_check(cuda, cudaMemGetInfo(&available, &total), "measure its memory")
               ? available
               : 0;
}

void *fl_cuda_allocate(fl_device *device, size_t bytes) {
    fl_cuda *cuda = fl_cuda_enter(device);
    if (!cuda) {
        return NULL;
    }
    char action[64];
    snprintf(action, sizeof action, "allocate %zu bytes", bytes);
    /* cudaMalloc gives NULL for 0 bytes, which callers would take for a failure. */
    void *memory = NULL;
    return fl_cuda_check(cuda, cudaMalloc(&memory, MAX(bytes, 1)), action) ? memory : NULL;
}

void fl_cuda_release(fl_device *device, void *memory) {
    fl_cuda *cuda = (fl_cuda *)device;
    if (memory) {
        cudaSetDevice(cuda->index);
        fl_cuda_check(cuda, cudaStreamSynchronize(cuda->stream), "finish its work");
        fl_cuda_check(cuda, cudaFree(memory), "release memory");
    }
}

void *fl_cuda_scratch(fl_cuda *cuda, size_t bytes) {
    if (!cuda->scratch || bytes > cuda->scratch_bytes) {
        fl_cuda_release(&cuda->device, cuda->scratch);
        cuda->scratch_bytes = bytes + bytes / 4;
        cuda->scratch = fl_cuda_allocate(&cuda->device, cuda->scratch_bytes);
    }
    return cuda->scratch;
}

bool fl_cuda_open_staging(fl_cuda *cuda) {
    fl_staging *staging = &cuda->staging;
    for (size_t slot = 0; slot < FL_STAGING_SLOTS; slot++) {
        const cudaError_t status =
            cudaEventCreateWithFlags(&staging->consumed[slot], cudaEventDisableTiming);
        if (!fl_cuda_check(cuda, status, "create an event")) {
            return false;
        }
    }
    const size_t bytes = (size_t)FL_STAGING_SLOTS * FL_STAGING_SLOT_BYTES;
    staging->mirror = fl_cuda_allocate(&cuda->device, bytes);
    return staging->mirror &&
           fl_cuda_check(cuda, cudaMallocHost((void **)&staging->pinned, bytes), "pin host memory");
}

void fl_cuda_close_staging(fl_cuda *cuda) {
    g_clear_pointer(&cuda->staging.pinned, cudaFreeHost);
    g_clear_pointer(&cuda->staging.mirror, cudaFree);
    for (size_t slot = 0; slot < FL_STAGING_SLOTS; slot++) {
        g_clear_pointer(&cuda->staging.consumed[slot], cudaEventDestroy);
    }
}

/* Copies host data into the ring, and gives its place. The host waits only when it is a whole
 * ring ahead of the GPU: an event that was never recorded counts as complete. */
static bool pin(fl_cuda *cuda, const void *host, size_t bytes, size_t *offset) {
    fl_staging *staging = &cuda->staging;
    if (staging->used + bytes > FL_STAGING_SLOT_BYTES) {
        const size_t next = (staging->slot + 1) % FL_STAGING_SLOTS;
        if (!fl_cuda_check(cuda, cudaEventRecord(staging->consumed[staging->slot], cuda->stream),
                           "record an event") ||
            !fl_cuda_check(cuda, cudaEventSynchronize(staging->consumed[next]),
                           "finish its work")) {
            return false;
        }
        staging->slot = next;
        staging->used = 0;
    }
    *offset = staging->slot * FL_STAGING_SLOT_BYTES + staging->used;
    staging->used += fl_runs(bytes, STAGING_ALIGNMENT) * STAGING_ALIGNMENT;
    memcpy(staging->pinned + *offset, host, bytes);
    return true;
}

static bool send(fl_cuda *cuda, void *to, size_t offset, size_t bytes) {
    const cudaError_t status = cudaMemcpyAsync(to, cuda->staging.pinned + offset, bytes,
                                               cudaMemcpyHostToDevice, cuda->stream);
    return fl_cuda_check(cuda, status, "upload");
}

const void *fl_cuda_stage(fl_cuda *cuda, const void *host, size_t bytes) {
    char *mirror = cuda->staging.mirror;
    size_t offset;
    const bool sent = pin(cuda, host, bytes, &offset) && send(cuda, mirror + offset, offset, bytes);
    return sent ? mirror + offset : NULL;
}

void fl_cuda_upload(fl_device *device, void *to, const void *host, size_t bytes) {
    fl_cuda *cuda = fl_cuda_enter(device);
    for (size_t done = 0; cuda && done < bytes; done += FL_STAGING_SLOT_BYTES) {
        const size_t part = fl_least(bytes - done, FL_STAGING_SLOT_BYTES);
        size_t offset;
        if (!pin(cuda, (const char *)host + done, part, &offset) ||
            !send(cuda, (char *)to + done, offset, part)) {
            return;
        }
    }
}

void fl_cuda_download(fl_device *device, void *host, const void *from, size_t bytes) {
    if (bytes == 0) {
        return;
    }
    fl_cuda *cuda = fl_cuda_enter(device);
    if (!cuda ||
        !fl_cuda_check(cuda,
                       cudaMemcpyAsync(host, from, bytes, cudaMemcpyDeviceToHost, cuda->stream),
                       "download") ||
        !fl_cuda_check(cuda, cudaStreamSynchronize(cuda->stream), "finish its work")) {
        memset(host, 0, bytes);
    }
}
