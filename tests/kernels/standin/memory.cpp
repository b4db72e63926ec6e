/* Device memory. An allocation lies between guard pages, starts full of NaN, and is out of the
 * host's reach: by a protection key, or by mprotect where the CPU or the kernel has no keys. */
#include "tests/kernels/standin/standin.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <sanitizer/asan_interface.h>
#include <sys/mman.h>
#include <unistd.h>
#include <utility>
#include <vector>

using standin::report;

namespace {

constexpr size_t ALIGNMENT = 256;
constexpr unsigned char POISON = 0xff; /* a NaN in every floating type */
constexpr size_t POISON_FILE_BYTES = size_t{1} << 20;
constexpr uintptr_t LOWEST_HOST_ADDRESS = 0x500000000000;

/* mprotect is too slow to follow every wait. It follows this many, then one in this many. */
constexpr uint64_t HIDING_PERIOD = 64;

using extents = std::map<const char *, size_t>;

extents device_memory;
extents pinned_memory;
size_t bytes_in_use;
bool hidden = true; /* by mprotect */

/* Negative where there are none, which pkey_mprotect takes as "no key". */
int protection_key() {
    static const int key = pkey_alloc(0, PKEY_DISABLE_ACCESS);
    return key;
}

bool holds(const extents &memory, const void *start, size_t bytes) {
    auto after = memory.upper_bound((const char *)start);
    if (after == memory.begin()) {
        return false;
    }
    --after;
    return (const char *)start + bytes <= after->first + after->second;
}

size_t round_up(size_t bytes, size_t unit) {
    return (bytes + unit - 1) / unit * unit;
}

/* An allocation ends as close to its upper guard page as alignment allows. */
struct placement {
    size_t page = (size_t)getpagesize();
    size_t body;
    size_t lead;

    explicit placement(size_t bytes)
        : body(round_up(bytes, page)), lead(body - round_up(bytes, ALIGNMENT)) {
    }
};

int create_poison_file() {
    const int file = memfd_create("poison", MFD_CLOEXEC);
    const std::vector<unsigned char> bytes(POISON_FILE_BYTES, POISON);
    if (write(file, bytes.data(), bytes.size()) != (ssize_t)bytes.size()) {
        standin::violation("cannot create the file that new memory is copied from");
    }
    return file;
}

/* Copy on write, so that pages cost nothing until they are used. */
bool map_poison(char *start, size_t bytes) {
    static const int file = create_poison_file();
    for (size_t done = 0; done < bytes; done += POISON_FILE_BYTES) {
        if (mmap(start + done, std::min(bytes - done, POISON_FILE_BYTES), PROT_NONE,
                 MAP_PRIVATE | MAP_FIXED, file, 0) == MAP_FAILED) {
            return false;
        }
    }
    return true;
}

bool untouched(const char *start, const char *end) {
    return std::all_of(start, end, [](char byte) { return (unsigned char)byte == POISON; });
}

int page_protection() {
    return protection_key() < 0 && hidden ? PROT_NONE : PROT_READ | PROT_WRITE;
}

void hide_pages(bool hide) {
    if (std::exchange(hidden, hide) == hide) {
        return;
    }
    for (const auto [start, bytes] : device_memory) {
        const placement place(bytes);
        mprotect((char *)start - place.lead, place.body, page_protection());
    }
}

} // namespace

bool standin::is_device_memory(const void *start, size_t bytes) {
    return holds(device_memory, start, bytes);
}

void standin::expose_device_memory(bool exposed) {
    static uint64_t waits;
    if (protection_key() >= 0) {
        pkey_set(protection_key(), exposed ? 0 : PKEY_DISABLE_ACCESS);
    } else {
        hide_pages(!exposed && (++waits < HIDING_PERIOD || waits % HIDING_PERIOD == 0));
    }
}

void standin::reject_host_pointers(const void *argument, size_t bytes) {
    for (size_t offset = 0; offset + sizeof(uintptr_t) <= bytes; offset += sizeof(uintptr_t)) {
        uintptr_t word;
        memcpy(&word, (const char *)argument + offset, sizeof word);
        unsigned char resident;
        if (word >= LOWEST_HOST_ADDRESS && !is_device_memory((void *)word, 0) &&
            mincore((void *)(word - word % (uintptr_t)getpagesize()), 1, &resident) == 0) {
            violation("a kernel's argument points outside device memory");
        }
    }
}

cudaError_t cudaMemGetInfo(size_t *free, size_t *total) {
    *free = std::min(standin::FREE_BYTES, standin::MEMORY_BYTES - bytes_in_use);
    *total = standin::MEMORY_BYTES;
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **devPtr, size_t size) {
    *devPtr = nullptr;
    if (size > standin::MEMORY_BYTES - bytes_in_use) {
        return report(cudaErrorMemoryAllocation);
    }
    if (size == 0) {
        return cudaSuccess;
    }
    const placement place(size);
    void *mapping =
        mmap(nullptr, place.body + 2 * place.page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *body = (char *)mapping + place.page;
    if (mapping == MAP_FAILED || !map_poison(body, place.body) ||
        pkey_mprotect(body, place.body, page_protection(), protection_key()) != 0) {
        return report(cudaErrorMemoryAllocation);
    }
    char *start = body + place.lead;
    ASAN_POISON_MEMORY_REGION(body, place.lead);
    ASAN_POISON_MEMORY_REGION(start + size, place.body - place.lead - size);
    device_memory[start] = size;
    bytes_in_use += size;
    *devPtr = start;
    return cudaSuccess;
}

cudaError_t cudaFree(void *devPtr) {
    const auto found = device_memory.find((char *)devPtr);
    if (found == device_memory.end()) {
        return devPtr ? report(cudaErrorInvalidValue) : cudaSuccess;
    }
    standin::drain();
    const auto [start, bytes] = *found;
    const placement place(bytes);
    char *body = (char *)devPtr - place.lead;
    ASAN_UNPOISON_MEMORY_REGION(body, place.body);
    standin::expose_device_memory(true);
    if (!untouched(body, start) || !untouched(start + bytes, body + place.body)) {
        standin::violation("something wrote just outside an allocation");
    }
    standin::expose_device_memory(false);
    munmap(body - place.page, place.body + 2 * place.page);
    bytes_in_use -= bytes;
    device_memory.erase(found);
    return cudaSuccess;
}

cudaError_t cudaMallocHost(void **ptr, size_t size) {
    *ptr = new char[size];
    pinned_memory[(char *)*ptr] = size;
    return cudaSuccess;
}

cudaError_t cudaFreeHost(void *ptr) {
    if (pinned_memory.erase((char *)ptr) == 0) {
        return report(cudaErrorInvalidValue);
    }
    standin::drain();
    delete[](char *) ptr;
    return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void *devPtr, int value, size_t count, cudaStream_t) {
    if (!standin::is_device_memory(devPtr, count)) {
        return report(cudaErrorInvalidValue);
    }
    standin::enqueue([=] { memset(devPtr, value, count); });
    return cudaSuccess;
}

cudaError_t cudaMemcpy2DAsync(void *dst, size_t dpitch, const void *src, size_t spitch,
                              size_t width, size_t height, cudaMemcpyKind kind, cudaStream_t) {
    if (width > dpitch || width > spitch) {
        return report(cudaErrorInvalidPitchValue);
    }
    if (width == 0 || height == 0) {
        return cudaSuccess;
    }
    const bool to_device = standin::is_device_memory(dst, (height - 1) * dpitch + width);
    const bool from_device = standin::is_device_memory(src, (height - 1) * spitch + width);
    if (to_device != (kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice) ||
        from_device != (kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice)) {
        return report(cudaErrorInvalidValue);
    }
    standin::enqueue([=] {
        for (size_t row = 0; row < height; row++) {
            memcpy((char *)dst + row * dpitch, (const char *)src + row * spitch, width);
        }
    });
    /* Only pinned memory is read after the call returns. */
    if (!from_device && !holds(pinned_memory, src, width)) {
        standin::drain();
    }
    return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count, cudaMemcpyKind kind,
                            cudaStream_t stream) {
    return cudaMemcpy2DAsync(dst, count, src, count, count, 1, kind, stream);
}
