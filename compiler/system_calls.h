/* Linux's system calls that the headers of an older system do not know. Their numbers are the same
 * on x86-64 and Arm, and a kernel without them fails the call. */
#pragma once

#include <stdint.h>

enum {
    FL_SYS_PIDFD_OPEN = 434,
    FL_SYS_CLOSE_RANGE = 436,
    FL_SYS_LANDLOCK_CREATE_RULESET = 444,
    FL_SYS_LANDLOCK_ADD_RULE = 445,
    FL_SYS_LANDLOCK_RESTRICT_SELF = 446,
};

enum {
    FL_CLOSE_RANGE_CLOEXEC = 1 << 2,
    FL_LANDLOCK_RULE_PATH_BENEATH = 1,
};

/* The option of prctl that turns system calls into signals, its modes, and its switch's values. */
enum {
    FL_PR_SET_SYSCALL_USER_DISPATCH = 59,
    FL_DISPATCH_OFF = 0,
    FL_DISPATCH_ON = 1,
    FL_DISPATCH_ALLOW = 0,
    FL_DISPATCH_BLOCK = 1,
};

enum {
    FL_LANDLOCK_WRITE_FILE = 1 << 1,
    FL_LANDLOCK_REMOVE_DIR = 1 << 4,
    FL_LANDLOCK_REMOVE_FILE = 1 << 5,
    FL_LANDLOCK_MAKE_CHAR = 1 << 6,
    FL_LANDLOCK_MAKE_DIR = 1 << 7,
    FL_LANDLOCK_MAKE_REG = 1 << 8,
    FL_LANDLOCK_MAKE_SOCK = 1 << 9,
    FL_LANDLOCK_MAKE_FIFO = 1 << 10,
    FL_LANDLOCK_MAKE_BLOCK = 1 << 11,
    FL_LANDLOCK_MAKE_SYM = 1 << 12,
};

typedef struct __attribute__((packed)) {
    uint64_t rights;
    int32_t folder;
} fl_landlock_path_beneath;
