/* The ways into the runtime from instrumented code (see fl_module). Each moves to the thread's own
 * runtime stack and saves every register there, as an fl_registers. */
#include "compiler/runtime/gate.h"

    .text
    .macro entry name
    .globl \name
    .hidden \name
    .type \name, @function
\name:
    .endm

    .macro enter kind
    cmpq $FL_THREAD_BUSY, %fs:FL_THREAD_OFFSET
    jb unknown_thread
    je turn_back
    movq %rsp, %fs:FL_SPARE_OFFSET
    movq %fs:FL_THREAD_OFFSET, %rsp
    movq $FL_THREAD_BUSY, %fs:FL_THREAD_OFFSET
    pushq %fs:FL_SPARE_OFFSET
    pushq %r11
    movl $\kind, %r11d
    jmp save_and_call
    .endm

entry fl_gate_entry
    enter FL_ENTRY_GATE

entry fl_hook_entry
    enter FL_ENTRY_HOOK

entry fl_trace_gate_entry
    enter FL_ENTRY_TRACE

/* Only copies the operand into the sample, so it needs neither a stack nor the vector state. */
entry fl_trace_hook_entry
    movq %r11, %fs:FL_SPARE_OFFSET
    movabsq $(FL_STATE_ADDRESS + FL_RECORDER_AT), %r11
    movq %rax, 24(%r11)
    movq %rcx, 32(%r11)
    movq (%r11), %rax
    movq (%rax), %rax
    movq 8(%r11), %rcx
    movq %rax, (%rcx)
    addq $8, 8(%r11)
    movq 16(%r11), %rax
    movq %rax, %fs:FL_COUNTDOWN_AT
    movq 24(%r11), %rax
    movq 32(%r11), %rcx
    jmpq *%fs:FL_SPARE_OFFSET

entry fl_alarm_entry
    pushq %r11
    movabsq $FL_STATE_ADDRESS, %r11
    cmpb $0, (%r11)
    jne 1f
    leaq 1f(%rip), %r11
    enter FL_ENTRY_ALARM
1:  popq %r11
    ret

unknown_thread:
    movq %r11, %fs:FL_SPARE_OFFSET
    movabsq $FL_STATE_ADDRESS, %r11
    movb $1, 1(%r11)
    movq %fs:FL_SPARE_OFFSET, %r11
turn_back: /* also for a signal handler that has interrupted the runtime */
    movq $0x7fffffff, %fs:FL_COUNTDOWN_AT
    jmpq *%r11

save_and_call:
    .irp register, rax, rbx, rcx, rdx, rsi, rdi, rbp, r8, r9, r10, r12, r13, r14, r15
    pushq %\register
    .endr
    leaq 128(%rsp), %rbx /* the fl_thread */
    subq $4096, %rsp
    cmpl $FL_ENTRY_TRACE, %r11d
    je call_trace
    movl $0xff, %eax /* x87 to AVX-512 */
    xorl %edx, %edx
    xsave64 (%rsp)

    movq %rsp, %rdi
    movq %rbx, %rsi
    movl %r11d, %edx
    call fl_enter

    movl $0xff, %eax
    xorl %edx, %edx
    xrstor64 (%rsp)
restore:
    addq $4096, %rsp
    movq %rbx, %fs:FL_SPARE_OFFSET
    .irp register, r15, r14, r13, r12, r10, r9, r8, rbp, rdi, rsi, rdx, rcx, rbx, rax
    popq %\register
    .endr
    popq %r11
    popq %rsp
    xchgq %r11, %fs:FL_SPARE_OFFSET
    movq %r11, %fs:FL_THREAD_OFFSET
    jmpq *%fs:FL_SPARE_OFFSET

call_trace:
    movq %rsp, %rdi
    movq %rbx, %rsi
    call fl_enter_trace
    jmp restore

    .section .note.GNU-stack, "", @progbits
