/* The runtime's life: its memory, its orders, the program's modules, and the report at the end. */
#include "compiler/runtime/runtime.h"

#include <cpuid.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PAGE = 4096,
    WEIGHTS_AT = 1 << 20,
};

void *fl_hidden_function(void **cache, const char *name) {
    if (!*cache) {
        *cache = dlsym(RTLD_NEXT, name);
    }
    return *cache;
}

static _Noreturn void leave(int status) {
    for (;;) {
        syscall(SYS_exit_group, status);
    }
}

void fl_send(const fl_event *event) {
    while (syscall(SYS_sendto, FL_FD_CONTROL, event, sizeof *event, MSG_NOSIGNAL, NULL, 0) < 0 &&
           errno == EINTR) {
    }
}

static bool receive(fl_order *order, int flags) {
    long size = 0;
    do {
        size = syscall(SYS_recvfrom, FL_FD_CONTROL, order, sizeof *order, flags, NULL, NULL);
    } while (size < 0 && errno == EINTR);
    return size == sizeof *order;
}

fl_order fl_receive(void) {
    fl_order order;
    if (!receive(&order, 0)) {
        leave(EXIT_FAILURE);
    }
    return order;
}

void fl_give_up(const char *what) {
    fl_event event = {.kind = FL_EVENT_FAILED};
    snprintf(event.failure, sizeof event.failure, "%s: %m", what);
    fl_send(&event);
    leave(EXIT_FAILURE);
}

void fl_end_as_hang(void) {
    fl_send(&(fl_event){.kind = FL_EVENT_HANG});
    leave(EXIT_FAILURE);
}

void fl_survey(fl_survey_kind kind, const void *bytes, size_t size) {
    fl_survey_entry entry = {kind, (uint32_t)size};
    const struct iovec parts[] = {{&entry, sizeof entry}, {(void *)bytes, size}};
    if (fl_state->is_surveying &&
        syscall(SYS_writev, FL_FD_SURVEY, parts, 2) != (ssize_t)(sizeof entry + size)) {
        fl_give_up("cannot describe the program");
    }
}

void *fl_runtime_map(uint64_t offset, size_t size, int sharing) {
    void *wanted = (void *)(FL_RUNTIME_START + offset);
    if (mmap(wanted, size, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS | MAP_NORESERVE, -1,
             0) != wanted) {
        return NULL;
    }
    return wanted;
}

/* Other libraries' constructors may call us before our own has run. */
__attribute__((constructor)) void fl_runtime_prepare(void) {
    static bool is_prepared;
    if (!is_prepared) {
        is_prepared = true;
        const int saved_errno = errno;
        if (!fl_runtime_map(0, sizeof(fl_runtime), MAP_PRIVATE)) {
            fl_give_up("cannot map the runtime's memory");
        }
        fl_state->is_surveying = fcntl(FL_FD_SURVEY, F_GETFD) >= 0;
        errno = saved_errno;
    }
}

int64_t fl_segment_weight(const fl_module *module, uint32_t index) {
    const fl_segment *segment = &module->segments[index];
    if (fl_state->phase == FL_PHASE_FAULTY || fl_state->start.mode == FL_MODE_SURVEY) {
        return segment->instructions;
    }
    int64_t weight = 0;
    if (module->first_operand + module->header.operand_count <= fl_state->weight_count) {
        for (uint32_t i = 0; i < segment->operand_count; i++) {
            weight += fl_state->weights[module->first_operand + segment->first_operand + i];
        }
    }
    return weight;
}

void fl_set_weights(fl_module *module) {
    for (uint32_t i = 0; i < module->header.segment_count; i++) {
        module->weights[i] = fl_segment_weight(module, i);
    }
}

static void before_fork(void) {
    if (++fl_state->forks > fl_state->start.limits.forks && fl_state->phase == FL_PHASE_FAULTY) {
        fl_end_as_hang();
    }
}

/* Faults fall in the first process only. */
static void in_forked_child(void) {
    if (fl_state->phase != FL_PHASE_FAULTY) {
        fl_state->phase = FL_PHASE_PASSIVE;
    }
}

static void map_weights(void) {
    const off_t size = lseek(FL_FD_WEIGHTS, 0, SEEK_END);
    void *wanted = (void *)(FL_RUNTIME_START + WEIGHTS_AT);
    if (size > 0 &&
        mmap(wanted, (size_t)size, PROT_READ, MAP_PRIVATE, FL_FD_WEIGHTS, 0) != wanted) {
        fl_give_up("cannot map the weights");
    }
    fl_state->weights = wanted;
    fl_state->weight_count = size > 0 ? (uint64_t)size / sizeof(uint32_t) : 0;
}

static void report_exit(int status, void *unused) {
    (void)unused;
    if (fl_state->is_wrapped && getpid() == fl_state->pid) {
        fl_send(&(fl_event){.kind = FL_EVENT_EXITING, .wait_status = W_EXITCODE(status & 0xff, 0)});
    }
}

/* Of the processes that one command starts, the first instrumented one finds the orders. */
static void look_for_orders(void) {
    fl_order order;
    fl_state->has_looked_for_orders = true;
    if (!receive(&order, MSG_DONTWAIT)) {
        return;
    }
    fcntl(FL_FD_CONTROL, F_SETFD, FD_CLOEXEC);
    fl_state->start = order.start;
    fl_state->pid = getpid();
    fl_state->phase = order.start.mode == FL_MODE_TRIAL ? FL_PHASE_SEEKING : FL_PHASE_COUNTING;
    unsigned features[4] = {0};
    __get_cpuid(1, &features[0], &features[1], &features[2], &features[3]);
    if (!(features[2] & bit_OSXSAVE)) {
        errno = ENOTSUP;
        fl_give_up("the processor lacks XSAVE");
    }
    map_weights();
    fl_adopt_main_thread();
    if (order.start.mode == FL_MODE_TRACE) {
        fl_trace_begin();
    }
    if (order.start.buffers_stderr) {
        static char buffer[BUFSIZ];
        setvbuf(stderr, buffer, _IOFBF, sizeof buffer);
    }
    pthread_atfork(before_fork, NULL, in_forked_child);
    if (fl_state->phase == FL_PHASE_COUNTING) {
        fl_forbid_signals(true);
    }
    fl_state->is_wrapped = getppid() != order.start.harness;
    if (fl_state->is_wrapped) {
        on_exit(report_exit, NULL);
    }
    fl_send(&(fl_event){.kind = FL_EVENT_STARTED, .flag = fl_state->is_wrapped});
}

static void unprotect(const void *start, size_t size) {
    const uintptr_t first = (uintptr_t)start & -(uintptr_t)PAGE;
    if (mprotect((void *)first, (uintptr_t)start + size - first, PROT_READ | PROT_WRITE) != 0) {
        fl_give_up("cannot write to a module's tables");
    }
}

static void survey_module(const fl_module *module) {
    fl_survey(FL_SURVEY_MODULE, &module->header, sizeof module->header);
    fl_survey(FL_SURVEY_OPERANDS, module->operands,
              module->header.operand_count * sizeof(fl_code_operand));
    fl_survey(FL_SURVEY_TEXT, module->text, module->header.text_size);
    Dl_info symbol;
    struct link_map *library = NULL;
    char path[PATH_MAX];
    if (dladdr1(module, &symbol, (void **)&library, RTLD_DL_LINKMAP) &&
        realpath(*library->l_name ? library->l_name : "/proc/self/exe", path)) {
        fl_survey(FL_SURVEY_BINARY, path, strlen(path) + 1);
    }
}

FL_EXPORT void fl_runtime_register(fl_module *module) {
    const int saved_errno = errno;
    fl_runtime_prepare();
    if (!fl_state->has_looked_for_orders) {
        look_for_orders();
    }
    if (fl_state->phase != FL_PHASE_PASSIVE) {
        if (module->header.version != FL_PROTOCOL_VERSION) {
            errno = EPROTO;
            fl_give_up("part of it was built by another version of faultline-cc; rebuild it");
        }
        unprotect(module, sizeof *module);
        unprotect(module->weights, module->header.segment_count * sizeof(int64_t));
        module->gate = fl_gate_entry;
        module->hook = fl_hook_entry;
        module->alarm = fl_alarm_entry;
        module->first_operand = fl_state->operand_count;
        module->next = fl_state->modules;
        fl_state->operand_count += module->header.operand_count;
        fl_state->modules = module;
        fl_set_weights(module);
        if (fl_state->is_surveying) {
            survey_module(module);
        }
        if (fl_state->start.mode == FL_MODE_TRACE) {
            fl_trace_module(module);
        }
    }
    errno = saved_errno;
}

/* The list of modules points into libraries, so they stay. */
static int keep_library(void *library) {
    (void)library;
    return 0;
}
FL_REPLACES(dlclose, keep_library);

static uint64_t peak_memory(void) {
    char status[4096] = "";
    const int file = (int)syscall(SYS_open, "/proc/self/status", O_RDONLY);
    const char *line = read(file, status, sizeof status - 1) > 0 ? strstr(status, "VmPeak:") : NULL;
    close(file);
    return line ? strtoull(line + strlen("VmPeak:"), NULL, 10) * 1024 : 0;
}

static bool started_processes(void) {
    struct rusage children;
    siginfo_t child;
    syscall(SYS_getrusage, RUSAGE_CHILDREN, &children);
    return fl_state->forks > 0 || children.ru_minflt > 0 ||
           waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0;
}

__attribute__((destructor)) static void report_counts(void) {
    if (fl_state->phase != FL_PHASE_COUNTING || getpid() != fl_state->pid) {
        return;
    }
    if (fl_state->start.mode == FL_MODE_TRACE) {
        fl_trace_end();
    }
    for (unsigned i = 0; i < fl_state->thread_count && i < FL_MAX_THREADS; i++) {
        const fl_thread *thread = fl_state->threads[i];
        fl_send(&(fl_event){.kind = FL_EVENT_THREAD,
                            .count = thread ? fl_thread_count_so_far(thread) : 0});
    }
    fl_state->phase = FL_PHASE_PASSIVE;
    fl_send(&(fl_event){
        .kind = FL_EVENT_FINISHED,
        .finished = {fl_state->forks, peak_memory(), fl_state->read_a_clock, started_processes(),
                     fl_state->has_unknown_threads},
    });
}

static _Noreturn void report_and_leave(int status) {
    fl_runtime_prepare();
    if (fl_state->start.buffers_stderr) {
        fflush_unlocked(stderr);
    }
    report_counts();
    report_exit(status, NULL);
    leave(status);
}
FL_REPLACES(_exit, report_and_leave);
FL_REPLACES(_Exit, report_and_leave);
