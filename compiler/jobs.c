#include "compiler/jobs.h"

#include <signal.h>
#include <string.h>

static bool has(char *const *command, const char *argument) {
    return g_strv_contains((const char *const *)command, argument);
}

/* The last argument that starts with `prefix`, or NULL. */
static const char *find(char *const *command, const char *prefix) {
    const char *found = NULL;
    for (; *command; command++) {
        found = g_str_has_prefix(*command, prefix) ? *command : found;
    }
    return found;
}

static bool generates_code(char *const *command) {
    return g_strv_length((char **)command) > 4 && strcmp(command[1], "-cc1") == 0 &&
           g_str_has_prefix(command[3], "x86_64") && !g_str_has_suffix(command[3], "x32") &&
           (has(command, "-emit-obj") || has(command, "-S"));
}

/* A job is a line of quoted words, which may themselves hold line breaks. */
static const char *end_of_job(const char *text) {
    bool is_quoted = false;
    for (; *text && (is_quoted || *text != '\n'); text++) {
        is_quoted ^= *text == '"';
        text += *text == '\\' && text[1];
    }
    return text;
}

static bool parse_listing(fl_jobs *jobs, const char *listing) {
    g_autoptr(GString) diagnostics = g_string_new("");
    for (const char *line = listing, *end = NULL; *line; line = end + (*end != '\0')) {
        const bool is_job = g_str_has_prefix(line, " \"");
        end = is_job ? end_of_job(line) : strchrnul(line, '\n');
        g_autofree char *text = g_strndup(line, (size_t)(end - line));
        char **command = NULL;
        if (is_job && g_shell_parse_argv(text, NULL, &command, NULL)) {
            g_ptr_array_add(jobs->commands, command);
        } else if (is_job || strstr(text, "error: ")) {
            return false;
        } else if (strstr(text, "warning: ")) {
            g_string_append_printf(diagnostics, "%s\n", text);
        }
    }
    jobs->diagnostics = g_strdup(diagnostics->str);
    return true;
}

bool fl_jobs_list(fl_jobs *jobs, char *const *command, const char *folder) {
    *jobs = (fl_jobs){.commands = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev)};
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, command[0], "-###", NULL);
    g_strv_builder_addv(builder, (const char **)command + 1);
    g_auto(GStrv) question = g_strv_builder_end(builder);
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "TMPDIR", folder, true);
    g_autofree char *listing = NULL;
    int status = 0;
    /* Open descriptors stay open: a response file may be named /dev/fd/N. */
    return g_spawn_sync(NULL, question, environment,
                        G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_LEAVE_DESCRIPTORS_OPEN, NULL, NULL,
                        NULL, &listing, &status, NULL) &&
           status == 0 && parse_listing(jobs, listing);
}

void fl_jobs_clear(fl_jobs *jobs) {
    g_clear_pointer(&jobs->commands, g_ptr_array_unref);
    g_clear_pointer(&jobs->diagnostics, g_free);
}

bool fl_jobs_generate_code(const fl_jobs *jobs) {
    bool any = false;
    for (guint i = 0; i < jobs->commands->len; i++) {
        any |= generates_code(jobs->commands->pdata[i]);
    }
    return any;
}

static void hold_no_signal(G_GNUC_UNUSED void *unused) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static bool is_interrupted(void) {
    sigset_t pending;
    sigpending(&pending);
    return sigismember(&pending, SIGHUP) || sigismember(&pending, SIGINT) ||
           sigismember(&pending, SIGTERM);
}

static bool run(char **command, fl_error *error) {
    if (is_interrupted()) {
        return fl_fail(error, FL_CANNOT_RUN, "it was interrupted");
    }
    g_autoptr(GError) failure = NULL;
    int status = 0;
    const GSpawnFlags flags =
        G_SPAWN_SEARCH_PATH | G_SPAWN_CHILD_INHERITS_STDIN | G_SPAWN_LEAVE_DESCRIPTORS_OPEN;
    if (g_spawn_sync(NULL, command, NULL, flags, hold_no_signal, NULL, NULL, NULL, &status,
                     &failure) &&
        g_spawn_check_wait_status(status, &failure)) {
        return true;
    }
    if (failure->domain == G_SPAWN_EXIT_ERROR) {
        return fl_fail(error, FL_VERDICT_FAILED, "%s", "");
    }
    return fl_fail(error, FL_CANNOT_RUN, "%s: %s", command[0], failure->message);
}

/* The job up to the end of optimisation. Faults are attributed by line, so lines are always kept.
 */
static char **front_half(char *const *job, const char *bitcode) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (char *const *word = job; *word; word++) {
        const bool is_action = strcmp(*word, "-emit-obj") == 0 || strcmp(*word, "-S") == 0;
        const bool is_output = word > job && strcmp(word[-1], "-o") == 0;
        g_strv_builder_add(builder, is_output ? bitcode : is_action ? "-emit-llvm-bc" : *word);
    }
    if (!find(job, "-debug-info-kind=")) {
        g_strv_builder_add_many(builder, "-debug-info-kind=line-tables-only", "-dwarf-version=4",
                                NULL);
    }
    return g_strv_builder_end(builder);
}

/* The job's code generation alone, under strict arithmetic (see prepare.c). */
static char **back_half(char *const *job, const char *bitcode) {
    static const char *const dropped[] = {
        "-ffast-math",
        "-ffinite-math-only",
        "-funsafe-math-optimizations",
        "-menable-no-infs",
        "-menable-no-nans",
        "-fno-signed-zeros",
        "-mreassociate",
        "-freciprocal-math",
        "-fapprox-func",
        "-ffp-contract=fast",
        NULL,
    };
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    /* A job ends in -x LANGUAGE FILE. */
    char *const *end = job + g_strv_length((char **)job) - 3;
    for (char *const *word = job; word < end; word++) {
        if (strcmp(*word, "-dependency-file") == 0) {
            word++;
        } else if (!g_strv_contains(dropped, *word)) {
            g_strv_builder_add(builder, *word);
        }
    }
    /* Without a profile, slow copies would otherwise be laid out inside their loops. */
    g_strv_builder_add_many(builder, "-mllvm", "-force-loop-cold-block", NULL);
    g_strv_builder_add_many(builder, "-disable-llvm-passes", "-x", "ir", bitcode, NULL);
    return g_strv_builder_end(builder);
}

static bool compile(char *const *job, const char *folder, fl_instrument_options options,
                    fl_error *error) {
    g_autofree char *bitcode = g_build_filename(folder, "instrumented.bc", NULL);
    g_auto(GStrv) front = front_half(job, bitcode);
    g_auto(GStrv) back = back_half(job, bitcode);
    const char *level = find(job, "-O");
    options.optimisation = level ? level : "-O0";
    return run(front, error) && fl_instrument_file(bitcode, &options, error) && run(back, error);
}

bool fl_jobs_run(const fl_jobs *jobs, const char *folder, fl_instrument_options options,
                 fl_error *error) {
    for (guint i = 0; i < jobs->commands->len; i++) {
        char **job = jobs->commands->pdata[i];
        if (!(generates_code(job) ? compile(job, folder, options, error) : run(job, error))) {
            return false;
        }
    }
    return true;
}
