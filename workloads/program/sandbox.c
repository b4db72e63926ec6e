#include "workloads/program/sandbox.h"

#include "base/file.h"
#include "workloads/program/confine.h"
#include "workloads/program/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    ENVIRONMENT_STEP = 32768
};

static char *find_runtime(fl_error *error) {
    g_autofree char *path = fl_private_file("libfaultline-runtime.so", error);
    if (!path) {
        fl_error_name(error, "the runtime, which is built on x86-64, is missing");
        return NULL;
    }
    if (strpbrk(path, " :")) {
        fl_error_set(error, FL_CANNOT_RUN,
                     "%s cannot be preloaded, as its path has a space or a colon; move Faultline",
                     path);
        return NULL;
    }
    return g_steal_pointer(&path);
}

static char **prepend(char **environment, const char *name, const char *value) {
    g_autofree char *list = g_strjoin(":", value, g_environ_getenv(environment, name), NULL);
    return g_environ_setenv(environment, name, list, true);
}

/* The environment lies at the top of the stack. Padding it to a round size gives the stack the same
 * addresses from any shell, so that a corrupted pointer replays alike. */
static char **pad(char **environment) {
    if (g_strv_length(environment) % 2 == 1) {
        environment = g_environ_setenv(environment, "FAULTLINE_EVEN", "", true);
    }
    size_t size = sizeof "FAULTLINE_PADDING=" + sizeof(char *);
    for (char **each = environment; *each; each++) {
        size += strlen(*each) + 1 + sizeof(char *);
    }
    g_autofree char *padding = g_strnfill(ENVIRONMENT_STEP - size % ENVIRONMENT_STEP, '-');
    return g_environ_setenv(environment, "FAULTLINE_PADDING", padding, true);
}

static char **make_environment(const char *runtime) {
    char **environment = g_environ_unsetenv(g_get_environ(), "FAULTLINE_PADDING");
    environment = g_environ_unsetenv(environment, "FAULTLINE_EVEN");
    environment = prepend(environment, "LD_PRELOAD", runtime);
    /* With rseq, the kernel writes the current core's number into the program's memory. */
    environment = prepend(environment, "GLIBC_TUNABLES", "glibc.pthread.rseq=0");
    /* Trials share cores, where a spinning thread would starve the one that it waits for. */
    environment = g_environ_setenv(environment, "OMP_WAIT_POLICY", "passive", false);
    return pad(environment);
}

static void leave_session(void *unused G_GNUC_UNUSED) {
    setsid();
}

/* A process outside our session, which waits for the lifeline to close and removes the folder. */
static bool start_janitor(fl_sandbox *sandbox) {
    const char *const arguments[] = {
        "/bin/sh", "-c", "read _; rm -rf -- \"$0\" || rm -rf -- \"$0\"", sandbox->path, NULL};
    const char *const environment[] = {"PATH=/usr/bin:/bin", NULL};
    const GSpawnFlags flags =
        G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL;
    return g_spawn_async_with_pipes_and_fds(NULL, arguments, environment, flags, leave_session,
                                            NULL, sandbox->lifeline[0], -1, -1, NULL, NULL, 0,
                                            &sandbox->janitor, NULL, NULL, NULL, NULL);
}

/* Files in memory are much quicker to make and remove, but a container may allow few. */
static const char *choose_place(void) {
    struct statvfs space;
    return !g_getenv("TMPDIR") && access("/dev/shm", W_OK) == 0 &&
                   statvfs("/dev/shm", &space) == 0 &&
                   space.f_bavail * space.f_frsize >= UINT64_C(4) << 30
               ? "/dev/shm"
               : g_get_tmp_dir();
}

static bool check_input(const char *path, fl_error *error) {
    struct stat status;
    if (stat(path, &status) != 0 || access(path, R_OK) != 0) {
        return fl_fail(error, FL_BAD_INPUT, "--stdin %s: %s", path, g_strerror(errno));
    }
    return S_ISREG(status.st_mode) || strcmp(path, "/dev/null") == 0 ||
           fl_fail(error, FL_BAD_INPUT, "--stdin %s: every run reads it anew, so it must be a file",
                   path);
}

bool fl_sandbox_open(fl_sandbox *sandbox, const fl_experiment *experiment, fl_error *error) {
    *sandbox = (fl_sandbox){
        .input = fl_option_text(experiment, "stdin") ?: "/dev/null",
        .timeout = fl_option_real(experiment, "timeout"),
        .folder = -1,
        .lifeline = {-1, -1},
    };
    g_autofree char *runtime = find_runtime(error);
    if (!runtime || !check_input(sandbox->input, error)) {
        return false;
    }
    sandbox->environment = make_environment(runtime);
    /* This takes effect at exec, in all that this thread and its later threads start. */
    sandbox->has_fixed_addresses = personality(ADDR_NO_RANDOMIZE) >= 0;
    if (!fl_option_flag(experiment, "unconfined")) {
        sandbox->filter = fl_confine_filter(error);
        if (!sandbox->filter) {
            return false;
        }
    }
    g_autofree char *path = g_build_filename(choose_place(), "faultline-XXXXXX", NULL);
    if (!g_mkdtemp(path)) {
        return fl_fail(error, FL_CANNOT_RUN, "cannot make %s: %s; TMPDIR chooses another place",
                       path, g_strerror(errno));
    }
    sandbox->path = realpath(path, NULL);
    sandbox->folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (!sandbox->path || sandbox->folder < 0 || pipe2(sandbox->lifeline, O_CLOEXEC) != 0 ||
        !start_janitor(sandbox)) {
        fl_error_set(error, FL_CANNOT_RUN, "cannot set up %s: %s", path, g_strerror(errno));
        rmdir(path);
        return false;
    }
    return true;
}

void fl_sandbox_close(fl_sandbox *sandbox) {
    close(sandbox->folder);
    close(sandbox->lifeline[1]);
    close(sandbox->lifeline[0]);
    if (sandbox->janitor > 0) {
        waitpid(sandbox->janitor, NULL, 0);
    }
    free(sandbox->path);
    g_strfreev(sandbox->environment);
    g_bytes_unref(sandbox->filter);
}

bool fl_cell_open(fl_run_cell *cell, fl_sandbox *sandbox, fl_error *error) {
    *cell = (fl_run_cell){sandbox, -1, -1, -1, -1};
    g_autofree char *name = g_strdup_printf("%u", sandbox->cell_count++);
    const int folder = fl_scratch_make(sandbox->folder, name, error);
    cell->files = folder < 0 ? -1 : fl_scratch_make(folder, "run", error);
    cell->trial_files = cell->files < 0 ? -1 : fl_scratch_make(folder, "trial", error);
    if (cell->trial_files >= 0 && sandbox->filter) {
        cell->rules = fl_confine_rules(folder, error);
        cell->trial_rules = fl_confine_rules(cell->trial_files, error);
    }
    close(folder);
    return cell->trial_files >= 0 && (!sandbox->filter || MIN(cell->rules, cell->trial_rules) >= 0);
}

void fl_cell_close(fl_run_cell *cell) {
    close(cell->files);
    close(cell->trial_files);
    close(cell->rules);
    close(cell->trial_rules);
}
