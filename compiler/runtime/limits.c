/* The part of confinement that only the process itself can apply, since it depends on its pid or
 * would hinder the fork server. The rest is in workloads/program/confine.c. */
#include "compiler/runtime/runtime.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LOAD(member) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, member))

/* Written by hand, since libseccomp allocates. It stacks on the harness's filter, which has checked
 * the architecture and refused every other way to send a signal or start a process. */
void fl_forbid_signals(bool starts_processes) {
    if (!fl_state->start.is_confined) {
        return;
    }
    struct sock_filter steps[] = {
        /* 0 */ LOAD(nr),
        /* 1 */ BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_kill, 6, 0),
        /* 2 */ BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_tgkill, 5, 0),
        /* 3 */ BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_fork, 8, 0),
        /* 4 */ BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_vfork, 7, 0),
        /* 5 */ BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clone, 0, 5),
        /* 6 */ LOAD(args[0]),
        /* 7 */ BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, CLONE_THREAD, 3, 4),
        /* 8 */ LOAD(args[0]),
        /* 9 */ BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (uint32_t)getpid(), 1, 0),
        /* 10 */ BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        /* 11 */ BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        /* 12 */
        BPF_STMT(BPF_RET | BPF_K, starts_processes ? SECCOMP_RET_ALLOW : SECCOMP_RET_ERRNO | EPERM),
    };
    const struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
    if (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                SECCOMP_FILTER_FLAG_TSYNC | SECCOMP_FILTER_FLAG_SPEC_ALLOW, &filter) != 0) {
        fl_give_up("cannot filter a trial's signals");
    }
}

static void lower_limit(__rlimit_resource_t resource, uint64_t most) {
    struct rlimit limit;
    if (getrlimit(resource, &limit) == 0 && limit.rlim_cur > most &&
        setrlimit(resource, &(struct rlimit){most, most}) != 0) {
        fl_give_up("cannot limit a trial");
    }
}

void fl_apply_limits(void) {
    const fl_limits *limits = &fl_state->start.limits;
    lower_limit(RLIMIT_AS, limits->memory_bytes);
    lower_limit(RLIMIT_FSIZE, limits->file_bytes);
    fl_forbid_signals(limits->starts_processes);
}
