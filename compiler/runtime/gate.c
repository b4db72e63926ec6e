/* What happens when a countdown runs out: the way to the fault, the fault, and the hang budget. */
#include "compiler/runtime/gate.h"
#include "compiler/runtime/runtime.h"
#include "compiler/system_calls.h"

#include <errno.h>
#include <linux/prctl.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

_Static_assert(FL_COUNTDOWN_AT == FL_COUNTDOWN_OFFSET && FL_STATE_ADDRESS == FL_RUNTIME_START,
               "gate.h and protocol.h agree");
_Static_assert(sizeof(fl_registers) == 4096 + 128 &&
                   offsetof(fl_runtime, has_unknown_threads) == 1 &&
                   offsetof(fl_runtime, recorder) == FL_RECORDER_AT,
               "gate.S and runtime.h agree");

/* No thread runs longer than this, a millisecond or so, without seeing what the others did. */
enum {
    LONGEST_LEASE = 1 << 22
};

/* Grants positions until they cover those that the thread has used, or until it holds the fault. */
static void renew_lease(fl_thread *thread, uint64_t used) {
    const fl_start *start = &fl_state->start;
    while (thread->granted < used && !thread->has_fault) {
        uint64_t lease = LONGEST_LEASE;
        uint64_t first = UINT64_MAX;
        if (fl_state->phase == FL_PHASE_SEEKING && start->thread == FL_ANY_THREAD) {
            lease = start->lease;
            first = atomic_fetch_add(&fl_state->claimed, lease);
        } else if (fl_state->phase == FL_PHASE_SEEKING &&
                   fl_state->threads[start->thread] == thread) {
            lease = UINT64_MAX;
            first = thread->granted;
        }
        thread->has_fault = first <= start->position && start->position - first < lease;
        thread->granted += thread->has_fault ? start->position - first : lease;
    }
}

/* Tells the harness which operand is `offset` positions into the segment, and takes its fault. */
static void ask_for_fault(const fl_module *module, const fl_segment *segment, uint64_t offset) {
    const uint32_t *weights = fl_state->weights + module->first_operand + segment->first_operand;
    uint32_t index = 0;
    for (; offset >= weights[index]; index++) {
        offset -= weights[index];
    }
    fl_state->module = module;
    fl_state->operand = &module->operands[segment->first_operand + index];
    fl_state->hooks_to_skip = index;
    fl_send(&(fl_event){
        .kind = FL_EVENT_REACHED,
        .reached = {module->first_operand + segment->first_operand + index, (uint32_t)offset,
                    fl_can_fork()},
    });
    fl_state->injection = fl_receive().injection;
}

static int64_t seek(fl_thread *thread, const fl_module *module, uint32_t segment,
                    int64_t countdown) {
    const uint64_t used = thread->granted - (uint64_t)countdown;
    for (renew_lease(thread, used); thread->granted < used;) {
        const uint64_t first = used - (uint64_t)fl_segment_weight(module, segment);
        ask_for_fault(module, &module->segments[segment], thread->granted - first);
        if (!fl_state->injection.forks || fl_fork_trial()) {
            fl_state->phase = FL_PHASE_DELIVERING;
            return FL_SLOW_COPY;
        }
        thread->granted = fl_receive().position;
    }
    return (int64_t)(thread->granted - used);
}

static int64_t lease_instructions(fl_thread *thread, uint64_t most) {
    const uint64_t spent = fl_state->spent;
    const uint64_t budget = fl_state->start.limits.instructions;
    if (spent > budget) {
        fl_end_as_hang();
    }
    thread->counts_instructions = true;
    thread->granted = budget - spent < most ? budget - spent : most;
    return (int64_t)thread->granted;
}

static int64_t spend(const fl_registers *registers, fl_thread *thread, const fl_module *module,
                     uint32_t segment, int64_t countdown) {
    /* A wild write to a weight must not pass for a hang. A twin raises one on purpose. */
    const int64_t weight = fl_segment_weight(module, segment);
    if (module->weights[segment] != weight) {
        countdown = (int64_t)((uint64_t)countdown + (uint64_t)(module->weights[segment] - weight));
        module->weights[segment] = weight;
    }
    if (fl_state->window_is_open && (countdown < 0 || fl_state->is_twin)) {
        countdown = fl_pass_window_gate(registers, module, segment, countdown);
    }
    if (countdown >= 0) {
        return countdown;
    }
    if (thread->counts_instructions) {
        fl_state->spent += thread->granted - (uint64_t)countdown;
    }
    return lease_instructions(thread, LONGEST_LEASE);
}

static int64_t pass_gate(const fl_registers *registers, fl_thread *thread, int64_t countdown) {
    uint32_t segment = 0;
    const fl_module *module = fl_gate_module(registers, &segment);
    if (fl_state->phase == FL_PHASE_FAULTY) {
        return spend(registers, thread, module, segment, countdown);
    }
    if (fl_state->phase == FL_PHASE_DELIVERING || fl_state->phase == FL_PHASE_PASSIVE) {
        return LONGEST_LEASE;
    }
    return seek(thread, module, segment, countdown);
}

/* Applies the fault to its lane of the operand, and returns that lane as it was. */
static uint64_t flip(uint8_t *value, uint64_t *after) {
    const fl_injection *injection = &fl_state->injection;
    const unsigned width = fl_state->operand->width;
    uint64_t before = 0;
    *after = 0;
    for (unsigned bit = 0; bit < width; bit++) {
        const size_t at = (size_t)injection->lane * width + bit;
        const uint64_t old = value[at / 8] >> (at % 8) & 1;
        const uint64_t new = (injection->mask >> bit & 1) ^ (injection->replaces ? 0 : old);
        value[at / 8] ^= (uint8_t)((old ^ new) << (at % 8));
        before |= old << bit;
        *after |= new << bit;
    }
    return before;
}

static void deliver(const fl_registers *registers) {
    fl_event event = {.kind = FL_EVENT_DELIVERED};
    event.delivered.before = flip(fl_state->module->value, &event.delivered.after);
    event.delivered.next_instruction = (uint64_t)registers->way_back;
    event.delivered.debugger_flag = (uint64_t)&fl_state->waits_for_debugger;
    event.delivered.pid = getpid();
    fl_state->waits_for_debugger = fl_state->injection.waits_for_debugger;
    fl_apply_limits();
    fl_send(&event);
    while (fl_state->waits_for_debugger) {
        syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = 10000000}, NULL);
    }
}

static int64_t pass_hook(const fl_registers *registers, fl_thread *thread, int64_t countdown) {
    if (fl_state->phase != FL_PHASE_DELIVERING || fl_state->hooks_to_skip-- > 0) {
        return countdown;
    }
    if (!fl_state->is_twin) {
        deliver(registers);
    }
    fl_state->phase = FL_PHASE_FAULTY;
    for (fl_module *module = fl_state->modules; module; module = module->next) {
        fl_set_weights(module);
    }
    const uint64_t window = fl_state->injection.window > 0 ? fl_open_window() : 0;
    return lease_instructions(thread, window > 0 ? window : LONGEST_LEASE);
}

void fl_enter(fl_registers *registers, fl_thread *thread, int entry) {
    fl_state->syscall_switch = FL_DISPATCH_ALLOW;
    const int saved_errno = errno;
    int64_t countdown = *thread->countdown;
    if (entry == FL_ENTRY_GATE) {
        countdown = pass_gate(registers, thread, countdown);
    } else if (entry == FL_ENTRY_HOOK) {
        countdown = pass_hook(registers, thread, countdown);
    } else {
        fl_state->has_alarmed = true;
        fl_send(&(fl_event){.kind = FL_EVENT_ALARM});
    }
    *thread->countdown = countdown;
    errno = saved_errno;
    if (fl_state->window_is_open) {
        fl_state->syscall_switch = FL_DISPATCH_BLOCK;
    }
}
