/* Streams and events. All streams are one queue, which runs as late as CUDA allows, so host code
 * that forgets to wait reads or overwrites its data too soon. */
#include "tests/kernels/standin/standin.h"

#include <chrono>
#include <deque>

struct CUstream_st {};

struct CUevent_st {
    bool timed;
    uint64_t ticket; /* it is complete once this much work is done; 0 if never recorded */
    std::chrono::steady_clock::time_point time;
};

namespace {

constexpr size_t QUEUE_DEPTH = 1024;
constexpr uint64_t WORK_BEFORE_CRASH = 20;

uint64_t work_done;
int open_streams;

std::deque<std::function<void()>> &queue() {
    static std::deque<std::function<void()>> pending;
    return pending;
}

void run_until(uint64_t ticket) {
    standin::expose_device_memory(true);
    for (; work_done < ticket; work_done++) {
        queue().front()();
        queue().pop_front();
    }
    standin::expose_device_memory(false);
}

} // namespace

void standin::enqueue(std::function<void()> work) {
    queue().push_back(std::move(work));
    if (queue().size() > QUEUE_DEPTH) {
        run_until(work_done + 1);
    }
}

void standin::drain() {
    run_until(work_done + queue().size());
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *pStream, unsigned) {
    *pStream = new CUstream_st;
    open_streams++;
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    delete stream;
    if (--open_streams == 0) {
        standin::require_closed_ranges();
    }
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t) {
    standin::drain();
    const bool crashed = work_done > WORK_BEFORE_CRASH && standin::has_defect("illegal-address");
    return crashed ? standin::report(cudaErrorIllegalAddress) : cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) {
    *event = new CUevent_st{(flags & cudaEventDisableTiming) == 0, 0, {}};
    return cudaSuccess;
}

cudaError_t cudaEventCreate(cudaEvent_t *event) {
    return cudaEventCreateWithFlags(event, cudaEventDefault);
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    run_until(event->ticket);
    delete event;
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t) {
    standin::enqueue([event] { event->time = std::chrono::steady_clock::now(); });
    event->ticket = work_done + queue().size();
    return cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    run_until(event->ticket);
    return cudaSuccess;
}

cudaError_t cudaEventElapsedTime(float *ms, cudaEvent_t start, cudaEvent_t end) {
    if (!start->timed || !end->timed || start->ticket == 0 || end->ticket == 0) {
        return standin::report(cudaErrorInvalidResourceHandle);
    }
    if (start->ticket > work_done || end->ticket > work_done) {
        return cudaErrorNotReady;
    }
    *ms = std::chrono::duration<float, std::milli>(end->time - start->time).count();
    return cudaSuccess;
}
