#include "workloads/program/confine.h"

#include "compiler/system_calls.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SCRATCH_RIGHTS                                                                             \
    (FL_LANDLOCK_WRITE_FILE | FL_LANDLOCK_REMOVE_DIR | FL_LANDLOCK_REMOVE_FILE |                   \
     FL_LANDLOCK_MAKE_DIR | FL_LANDLOCK_MAKE_REG | FL_LANDLOCK_MAKE_SYM)
#define OTHER_RIGHTS                                                                               \
    (FL_LANDLOCK_MAKE_CHAR | FL_LANDLOCK_MAKE_SOCK | FL_LANDLOCK_MAKE_FIFO | FL_LANDLOCK_MAKE_BLOCK)

/* Any other call fails with ENOSYS, which also makes the C library fall back from clone3 and
 * openat2, whose arguments a filter cannot see. */
static const char allowed[] =
    "access alarm arch_prctl brk chdir clock_getres clock_gettime clock_nanosleep close "
    "close_range "
    "copy_file_range dup dup2 dup3 epoll_create epoll_create1 epoll_ctl epoll_pwait epoll_wait "
    "eventfd2 execve exit exit_group faccessat faccessat2 fadvise64 fchdir fgetxattr fork fstat "
    "fstatfs ftruncate futex get_mempolicy getcpu getcwd getdents getdents64 getegid geteuid "
    "getgid "
    "getgroups getitimer getpgid getpgrp getpid getppid getpriority getrandom getresgid getresuid "
    "getrlimit getrusage getsid gettid gettimeofday getuid getxattr kill landlock_restrict_self "
    "lgetxattr lseek lstat madvise mbind membarrier mincore mkdirat mlock mlockall mmap mprotect "
    "mremap msync munlock munlockall munmap nanosleep newfstatat pause pipe pipe2 poll ppoll prctl "
    "pread64 preadv pselect6 pwrite64 pwritev read readlink readlinkat readv recvfrom renameat2 "
    "restart_syscall rseq rt_sigaction rt_sigpending rt_sigprocmask rt_sigreturn rt_sigsuspend "
    "rt_sigtimedwait sched_get_priority_max sched_get_priority_min sched_getaffinity "
    "sched_getparam "
    "sched_getscheduler sched_yield seccomp select sendfile sendto set_mempolicy set_robust_list "
    "set_tid_address setitimer setrlimit sigaltstack stat statfs statx symlinkat sysinfo tgkill "
    "time "
    "timer_create timer_delete timer_gettime timer_settime timerfd_create timerfd_settime times "
    "umask uname unlinkat vfork wait4 waitid write writev";

/* These would reach the user's files, or cost time for nothing. They succeed, and do nothing. */
static const char skipped[] = "chmod chown fchmod fchmodat fchown fchownat fdatasync flock fsync "
                              "futimesat lchown sync syncfs utime utimensat utimes";

static bool allow_beneath(int rules, int target, uint64_t rights) {
    const fl_landlock_path_beneath beneath = {rights, target};
    return syscall(FL_SYS_LANDLOCK_ADD_RULE, rules, FL_LANDLOCK_RULE_PATH_BENEATH, &beneath, 0) ==
           0;
}

int fl_confine_rules(int folder, fl_error *error) {
    const uint64_t handled = SCRATCH_RIGHTS | OTHER_RIGHTS;
    const int rules = (int)syscall(FL_SYS_LANDLOCK_CREATE_RULESET, &handled, sizeof handled, 0);
    const int sink = open("/dev/null", O_PATH | O_CLOEXEC);
    const bool made = rules >= 0 && allow_beneath(rules, folder, SCRATCH_RIGHTS) &&
                      allow_beneath(rules, sink, FL_LANDLOCK_WRITE_FILE);
    close(sink);
    if (!made) {
        fl_error_set(
            error, FL_CANNOT_RUN,
            "your files cannot be protected from a corrupted trial, since this kernel or "
            "container offers no Landlock (Linux 5.13 and later have it). Where nothing of "
            "value can be written, pass --unconfined");
        close(rules);
    }
    return made ? rules : -1;
}

static int add_names(scmp_filter_ctx filter, uint32_t action, const char *names) {
    g_auto(GStrv) list = g_strsplit(names, " ", -1);
    int failures = 0;
    for (char **name = list; *name; name++) {
        failures |= seccomp_rule_add(filter, action, seccomp_syscall_resolve_name(*name), 0);
    }
    return failures;
}

static int allow_if(scmp_filter_ctx filter, int call, unsigned argument, uint64_t mask,
                    uint64_t value) {
    return seccomp_rule_add(filter, SCMP_ACT_ALLOW, call, 1,
                            SCMP_CMP(argument, SCMP_CMP_MASKED_EQ, mask, value));
}

/* Landlock's first version lets O_TRUNC empty a file that is not opened for writing. */
static int allow_opening(scmp_filter_ctx filter, int call, unsigned flags) {
    return allow_if(filter, call, flags, O_TRUNC, 0) |
           allow_if(filter, call, flags, O_ACCMODE, O_WRONLY) |
           allow_if(filter, call, flags, O_ACCMODE, O_RDWR);
}

static int add_conditions(scmp_filter_ctx filter) {
    /* Not F_SETOWN, which aims signals, nor leases, which stall other processes. */
    static const int commands[] = {F_DUPFD, F_DUPFD_CLOEXEC, F_GETFD, F_SETFD,
                                   F_GETFL, F_SETFL,         F_GETLK};
    const uint64_t namespaces = CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWUTS | CLONE_NEWIPC |
                                CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNET;
    int failures = allow_opening(filter, SCMP_SYS(open), 1) |
                   allow_opening(filter, SCMP_SYS(openat), 2) |
                   allow_if(filter, SCMP_SYS(clone), 0, namespaces | CLONE_PARENT, 0) |
                   allow_if(filter, SCMP_SYS(prlimit64), 0, UINT32_MAX, 0) |
                   allow_if(filter, SCMP_SYS(sched_setaffinity), 0, UINT32_MAX, 0) |
                   allow_if(filter, SCMP_SYS(ioctl), 1, UINT32_MAX, TCGETS) |
                   allow_if(filter, SCMP_SYS(ioctl), 1, UINT32_MAX, FIONREAD) |
                   seccomp_rule_add(filter, SCMP_ACT_ERRNO(0), SCMP_SYS(sched_setaffinity), 1,
                                    SCMP_A0(SCMP_CMP_NE, 0)) |
                   seccomp_rule_add(filter, SCMP_ACT_ERRNO(EOPNOTSUPP), SCMP_SYS(fallocate), 0);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        failures |= allow_if(filter, SCMP_SYS(fcntl), 1, UINT32_MAX, (uint64_t)commands[i]);
    }
    /* Trials run side by side, each with files of its own, so locks are granted unasked. */
    for (uint64_t command = F_SETLK; command <= F_SETLKW; command++) {
        failures |= seccomp_rule_add(filter, SCMP_ACT_ERRNO(0), SCMP_SYS(fcntl), 1,
                                     SCMP_A1(SCMP_CMP_MASKED_EQ, UINT32_MAX, command));
    }
    return failures;
}

GBytes *fl_confine_filter(fl_error *error) {
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(ENOSYS));
    const int file = memfd_create("filter", MFD_CLOEXEC);
    const bool built = filter && add_names(filter, SCMP_ACT_ALLOW, allowed) == 0 &&
                       add_names(filter, SCMP_ACT_ERRNO(0), skipped) == 0 &&
                       add_conditions(filter) == 0 && seccomp_export_bpf(filter, file) == 0;
    g_autoptr(GMappedFile) code = built ? g_mapped_file_new_from_fd(file, false, NULL) : NULL;
    seccomp_release(filter);
    close(file);
    if (!code) {
        fl_error_set(error, FL_CANNOT_RUN,
                     "libseccomp could not build the filter that confines trials; version 2.5.4 or "
                     "later can. Where nothing of value can be written, pass --unconfined");
    }
    return code ? g_mapped_file_get_bytes(code) : NULL;
}

bool fl_confine_self(int rules, const void *filter, size_t filter_size) {
    const struct sock_fprog code = {(unsigned short)(filter_size / sizeof(struct sock_filter)),
                                    (void *)filter};
    /* Without the flag, older kernels turn off store bypass, and the program slows down. */
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           syscall(FL_SYS_LANDLOCK_RESTRICT_SELF, rules, 0) == 0 &&
           syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &code) ==
               0;
}
