/* faultline-cc and faultline-c++: Clang, with the instrumentation for fault injection. */
#include "base/file.h"
#include "compiler/jobs.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char help[] =
    "This is Clang, with instrumentation for `faultline inject -- PROGRAM`. Its own options:\n"
    "  --duplicate            Protect all code by instruction duplication\n"
    "  --duplicate=GLOB,...   Protect only the functions of these names\n"
    "  --no-injection         Leave out what injection needs, for timing and for production\n\n";

/* Takes our own options into `options`, and returns Clang's command line. */
static char **parse_arguments(const char *clang, char *const *arguments,
                              fl_instrument_options *options) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, clang, FL_DRIVER_MODE, NULL);
    for (; *arguments; arguments++) {
        const char *word = *arguments;
        if (strcmp(word, "--duplicate") == 0 || g_str_has_prefix(word, "--duplicate=")) {
            g_strfreev(options->duplicated);
            options->duplicated = g_regex_split_simple(
                " *, *", strchr(word, '=') ? strchr(word, '=') + 1 : "*", G_REGEX_RAW, 0);
        } else if (strcmp(word, "--no-injection") == 0) {
            options->injection = false;
        } else if (strcmp(word, "-static") == 0 || strcmp(word, "-static-pie") == 0) {
            fprintf(stderr, "%s: warning: %s is ignored: injection needs the shared C library\n",
                    g_get_prgname(), word);
        } else {
            if (strcmp(word, "--help") == 0) {
                fputs(help, stdout);
            }
            g_strv_builder_add(builder, word);
        }
    }
    /* Link-time optimisation would generate code where we cannot instrument it. */
    g_strv_builder_add_many(builder, "--start-no-unused-arguments", "-fno-lto", NULL);
#ifdef FL_OPENMP_HEADERS
    g_strv_builder_add_many(builder, "-idirafter", FL_OPENMP_HEADERS, "-L" FL_OPENMP_LIBRARIES,
                            NULL);
#endif
    g_strv_builder_add(builder, "--end-no-unused-arguments");
    return g_strv_builder_end(builder);
}

/* Holds back the signals that stop a build, and returns the mask as it was. */
static sigset_t hold_signals(void) {
    static const int stopping[] = {SIGHUP, SIGINT, SIGTERM};
    sigset_t held;
    sigemptyset(&held);
    for (size_t i = 0; i < G_N_ELEMENTS(stopping); i++) {
        struct sigaction action;
        if (sigaction(stopping[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN) {
            sigaddset(&held, stopping[i]);
        }
    }
    sigset_t before;
    sigprocmask(SIG_BLOCK, &held, &before);
    return before;
}

/* A signal that was held back then ends the process. */
static void clean_up(const char *folder, const sigset_t *mask) {
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name = NULL; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_remove(path);
    }
    g_rmdir(folder);
    sigprocmask(SIG_SETMASK, mask, NULL);
}

static void print_jobs(const fl_jobs *jobs) {
    for (guint i = 0; i < jobs->commands->len; i++) {
        g_autofree char *line = g_strjoinv(" ", jobs->commands->pdata[i]);
        fprintf(stderr, " %s\n", line);
    }
}

static bool has(char **command, const char *word) {
    return g_strv_contains((const char *const *)command, word);
}

int main(int count, char **arguments) {
    g_autofree char *name = g_path_get_basename(count > 0 ? arguments[0] : "faultline-cc");
    g_set_prgname(name);
    fl_error error = {0};
    g_autofree char *clang = fl_private_file("clang", &error);
    if (!clang) {
        fprintf(stderr, "%s: error: Clang 19 is missing: %s\n", name, error.message);
        return 1;
    }
    fl_instrument_options options = {.injection = true};
    g_auto(GStrv) command = parse_arguments(clang, arguments + (count > 0), &options);
    G_GNUC_UNUSED g_auto(GStrv) duplicated = options.duplicated;

    const sigset_t mask = hold_signals();
    g_autoptr(GError) failure = NULL;
    g_autofree char *folder = g_dir_make_tmp("faultline-cc-XXXXXX", &failure);
    if (!folder) {
        fprintf(stderr, "%s: error: %s\n", name, failure->message);
        return 1;
    }
    g_auto(fl_jobs) jobs = {0};
    if (has(command, "-###") || !fl_jobs_list(&jobs, command, folder) ||
        !fl_jobs_generate_code(&jobs)) {
        /* Linking, preprocessing, a question or a mistake: Clang does it unaided. */
        clean_up(folder, &mask);
        fflush(stdout);
        execv(command[0], command);
        fprintf(stderr, "%s: error: cannot run %s: %s\n", name, command[0], g_strerror(errno));
        return 1;
    }
    fputs(jobs.diagnostics, stderr);
    if (has(command, "-v")) {
        print_jobs(&jobs); /* CMake and libtool learn the implicit libraries from them */
    }
    const bool done = fl_jobs_run(&jobs, folder, options, &error);
    clean_up(folder, &mask);
    if (!done && error.message[0]) {
        fprintf(stderr, "%s: error: %s\n", name, error.message);
    }
    return done ? 0 : 1;
}
