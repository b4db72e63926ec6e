/* A block's threads as fibers. Each warp runs all the way to its barrier before the next starts,
 * in an order that changes every time, so a missing barrier gives a wrong result. */
#include "tests/kernels/standin/standin.h"

#include <algorithm>
#include <numeric>
#include <random>
#include <sys/mman.h>
#include <unistd.h>

/* Saves the registers that a call preserves, and goes on from the stack pointer `to`. It is ours
 * because swapcontext makes a system call each time. */
extern "C" void standin_switch(void **from, void *to);
asm(R"(
    .pushsection .text
    .hidden standin_switch
    .globl standin_switch
    .type standin_switch, @function
standin_switch:
    push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
    mov %rsp, (%rdi)
    mov %rsi, %rsp
    pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
    ret
    .popsection
)");

namespace standin {

thread_position position;

namespace {

constexpr unsigned LARGEST_BLOCK = 1024;
constexpr size_t STACK_BYTES = size_t{128} << 10;
constexpr size_t SAVED_REGISTERS = 6;

enum class waiting {
    for_warp,
    for_block,
    returned
};

struct fiber {
    void *stack; /* the saved stack pointer */
    uint3 thread;
    waiting state;
    warp_operation operation;
    void *part;
    fiber *next; /* the lane that runs when this one stops */
};

fiber fibers[LARGEST_BLOCK];
fiber scheduler;
fiber *current;
const std::function<void()> *kernel_body;

void switch_to(fiber *from, fiber *to) {
    current = to;
    position.thread = to->thread;
    standin_switch(&from->stack, to->stack);
}

void stop(waiting state) {
    current->state = state;
    switch_to(current, current->next);
}

/* A fiber serves one thread of every block. */
[[noreturn]] void serve() {
    for (;;) {
        (*kernel_body)();
        stop(waiting::returned);
    }
}

void create_stack(unsigned index) {
    void *memory = mmap(nullptr, STACK_BYTES, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED || mprotect(memory, (size_t)getpagesize(), PROT_NONE) != 0) {
        violation("no memory for a thread's stack");
    }
    /* Staggered, so that the lanes' frames do not compete for the same sets of the cache. */
    void **top = (void **)((char *)memory + STACK_BYTES - size_t{index % WARP} * 384);
    top[-2] = (void *)serve;
    fibers[index].stack = top - 2 - SAVED_REGISTERS;
}

/* Runs each lane that has not returned until it stops. */
void run_lanes(fiber *lanes, unsigned count, bool backwards) {
    fiber *first = &scheduler;
    for (unsigned i = 0; i < count; i++) {
        fiber *lane = &lanes[backwards ? i : count - 1 - i];
        if (lane->state != waiting::returned) {
            lane->next = first;
            first = lane;
        }
    }
    if (first != &scheduler) {
        switch_to(&scheduler, first);
    }
}

/* Runs a warp to its next block barrier. False if it has ended instead. */
bool run_warp(fiber *lanes, unsigned count, bool backwards) {
    for (;;) {
        run_lanes(lanes, count, backwards);
        void *parts[WARP] = {};
        const fiber *leader = nullptr;
        for (unsigned i = 0; i < count; i++) {
            if (lanes[i].state == waiting::returned) {
                continue;
            }
            leader = leader ? leader : &lanes[i];
            if (lanes[i].operation != leader->operation) {
                violation("the lanes of a warp wait at different operations");
            }
            parts[i] = lanes[i].part;
        }
        if (!leader || leader->state == waiting::for_block) {
            return leader != nullptr;
        }
        leader->operation(parts);
    }
}

void run_block(unsigned threads, std::minstd_rand &random) {
    for (unsigned i = 0; i < threads; i++) {
        fibers[i].state = waiting::for_block;
    }
    const unsigned warps = (threads + WARP - 1) / WARP;
    unsigned order[LARGEST_BLOCK / WARP];
    std::iota(order, order + warps, 0);
    for (bool at_barrier = true; at_barrier;) {
        std::shuffle(order, order + warps, random);
        at_barrier = false;
        for (unsigned i = 0; i < warps; i++) {
            const unsigned first = order[i] * WARP;
            at_barrier |= run_warp(fibers + first, std::min(WARP, threads - first), random() % 2);
        }
    }
}

uint3 place_in(dim3 size, size_t index) {
    return {(unsigned)(index % size.x), (unsigned)(index / size.x % size.y),
            (unsigned)(index / size.x / size.y)};
}

size_t volume(dim3 size) {
    return size_t{size.x} * size.y * size.z;
}

void run_grid(dim3 grid, dim3 block, const std::function<void()> &body) {
    static std::minstd_rand random;
    const unsigned threads = (unsigned)volume(block);
    for (unsigned i = 0; i < threads; i++) {
        if (!fibers[i].stack) {
            create_stack(i);
        }
        fibers[i].thread = place_in(block, i);
    }
    kernel_body = &body;
    position.grid_size = grid;
    position.block_size = block;
    const bool backwards = random() % 2;
    for (size_t i = 0; i < volume(grid); i++) {
        position.block = place_in(grid, backwards ? volume(grid) - 1 - i : i);
        run_block(threads, random);
    }
    kernel_body = nullptr;
}

} // namespace

void enqueue_kernel(dim3 grid, dim3 block, std::function<void()> body) {
    if (volume(grid) == 0 || grid.x > INT32_MAX || grid.y > UINT16_MAX || grid.z > UINT16_MAX ||
        volume(block) == 0 || volume(block) > LARGEST_BLOCK || block.z > 64) {
        report(cudaErrorInvalidConfiguration);
        return;
    }
    enqueue([grid, block, body = std::move(body)] { run_grid(grid, block, body); });
}

void wait_for_block() {
    current->operation = nullptr;
    stop(waiting::for_block);
}

void join_warp(warp_operation operation, void *part) {
    current->operation = operation;
    current->part = part;
    stop(waiting::for_warp);
}

} // namespace standin
