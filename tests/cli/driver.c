#include "tests/cli/driver.h"

#include <dirent.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

void enter_scratch(void) {
    g_autofree char *folder = g_dir_make_tmp("faultline-test-XXXXXX", NULL);
    cr_assert(folder && chdir(folder) == 0);
    g_autofree char *path = g_strconcat(FL_BINARY_DIR "/tests:", g_getenv("PATH"), NULL);
    g_setenv("PATH", path, true);
    g_setenv("SCRATCH", folder, true);
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int type, G_GNUC_UNUSED struct FTW *place) {
    return remove(path);
}

void leave_scratch(void) {
    nftw(g_getenv("SCRATCH"), remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void write_file(const char *path, const char *text) {
    g_autofree char *folder = g_path_get_dirname(path);
    cr_assert(g_mkdir_with_parents(folder, 0700) == 0 && g_file_set_contents(path, text, -1, NULL));
}

void expect_files(const char *folder, const char *pattern) {
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, NULL, alphasort);
    cr_assert_geq(count, 0, "there is no %s", folder);
    g_autoptr(GString) names = g_string_new(NULL);
    for (int i = 0; i < count; i++) {
        if (!g_strv_contains((const char *[]){".", "..", NULL}, entries[i]->d_name)) {
            g_string_append_printf(names, "%s ", entries[i]->d_name);
        }
        free(entries[i]);
    }
    free(entries);
    g_autofree char *whole = g_strconcat("^(", pattern, ")$", NULL);
    cr_expect(g_regex_match_simple(whole, names->str, 0, 0), "%s holds: %s", folder, names->str);
}

static char *run(int status, const char *arguments, char **messages) {
    g_autofree char *command = g_strconcat("exec \"${PROGRAM:-toy-faultline}\" ", arguments, NULL);
    char *output = NULL;
    int ending = 0;
    cr_assert(g_spawn_sync(NULL, (char *[]){"/bin/sh", "-c", command, NULL}, NULL, 0, NULL, NULL,
                           &output, messages, &ending, NULL));
    cr_assert(WIFEXITED(ending) && WEXITSTATUS(ending) == status && !strstr(*messages, "Sanitizer"),
              "%s: wait status %#x, after:\n%s", arguments, ending, *messages);
    return output;
}

char *output_of(int status, const char *arguments) {
    g_autofree char *messages = NULL;
    return run(status, arguments, &messages);
}

json_t *json_of(int status, const char *arguments) {
    g_auto(GStrv) parts = g_strsplit(arguments, " ", 2);
    g_autofree char *with_json = g_strconcat(parts[0], " --json ", parts[1], NULL);
    g_autofree char *output = output_of(status, with_json);
    json_t *object = json_loads(output, 0, NULL);
    cr_assert(json_is_object(object), "%s printed:\n%s", arguments, output);
    return object;
}

void expect_message(int status, const char *arguments, const char *words) {
    g_autofree char *messages = NULL;
    g_free(run(status, arguments, &messages));
    cr_expect(strstr(messages, words), "%s: no '%s' in:\n%s", arguments, words, messages);
}

char *trials_of(const char *path) {
    g_autofree char *arguments = g_strconcat("report --table trials --format csv ", path, NULL);
    return output_of(0, arguments);
}

json_t *member(json_t *object, const char *path) {
    g_auto(GStrv) names = g_strsplit(path, ".", -1);
    for (char **name = names; *name; name++) {
        object = json_is_array(object) ? json_array_get(object, g_ascii_strtoull(*name, NULL, 10))
                                       : json_object_get(object, *name);
    }
    cr_assert(object, "there is no %s", path);
    return object;
}

double number(json_t *object, const char *path) {
    cr_assert(json_is_number(member(object, path)), "%s is no number", path);
    return json_number_value(member(object, path));
}

const char *text(json_t *object, const char *path) {
    cr_assert(json_is_string(member(object, path)), "%s is no text", path);
    return json_string_value(member(object, path));
}

static void become_foreground_job(G_GNUC_UNUSED void *data) {
    setpgid(0, 0);
    signal(SIGINT, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

background start(const char *command) {
    background process = {0};
    int messages = -1;
    cr_assert(g_spawn_async_with_pipes(NULL, (char *[]){"/bin/sh", "-c", (char *)command, NULL},
                                       NULL, G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL,
                                       become_foreground_job, NULL, &process.pid, NULL, NULL,
                                       &messages, NULL));
    process.messages = fdopen(messages, "r");
    return process;
}

char *await_message(const background *process, const char *words) {
    char line[4096];
    while (fgets(line, sizeof line, process->messages)) {
        if (strstr(line, words)) {
            return g_strdup(strstr(line, words) + strlen(words));
        }
    }
    cr_assert_fail("it never said '%s'", words);
    return NULL;
}

int await_end(background *process) {
    int status = 0;
    cr_assert_eq(waitpid(process->pid, &status, 0), process->pid);
    /* Workers share the pipe, so it ends only when they have all gone too. */
    while (fgetc(process->messages) != EOF) {
    }
    fclose(process->messages);
    return status;
}
