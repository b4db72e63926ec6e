#include "tests/workloads/program/build.h"

#include <math.h>

void enter_program_scratch(void) {
    enter_scratch();
    g_autofree char *path = g_strconcat(FL_BINARY_DIR "/bin:", g_getenv("PATH"), NULL);
    g_setenv("PATH", path, true);
    g_setenv("PROGRAM", "faultline", true);
}

char *shell_output(const char *command) {
    char *output = NULL;
    g_autofree char *messages = NULL;
    int ending = 0;
    cr_assert(g_spawn_sync(NULL, (char *[]){"/bin/sh", "-ec", (char *)command, NULL}, NULL, 0, NULL,
                           NULL, &output, &messages, &ending, NULL));
    cr_assert_eq(ending, 0, "%s failed:\n%s%s", command, output, messages);
    return output;
}

void shell(const char *command) {
    g_free(shell_output(command));
}

void build(const char *options, const char *source) {
    write_file("p.c", source);
    g_autofree char *command =
        g_strconcat("faultline-cc -include stdio.h -include stdlib.h -include unistd.h p.c -o p ",
                    options, NULL);
    shell(command);
}

json_t *latest_trials(void) {
    g_autofree char *table = trials_of("results.h5");
    g_auto(GStrv) lines = g_regex_split_simple("\r?\n", g_strchomp(table), 0, 0);
    g_auto(GStrv) names = g_strsplit(lines[0], ",", -1);
    json_t *trials = json_array();
    for (char **line = lines + 1; *line; line++) {
        g_auto(GStrv) cells = g_strsplit(*line, ",", -1);
        json_t *trial = json_object();
        for (size_t i = 0; names[i] && cells[i]; i++) {
            json_object_set_new(trial, names[i], json_string(cells[i]));
        }
        json_array_append_new(trials, trial);
    }
    return trials;
}

size_t count_where(json_t *trials, const char *column, const char *value) {
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(trials); i++) {
        count += g_str_equal(text(json_array_get(trials, i), column), value);
    }
    return count;
}

void expect_rates(const char *arguments, double sdc, double interruption) {
    g_autofree char *command = g_strconcat("inject ", arguments, NULL);
    json_auto_t *run = json_of(0, command);
    const double found[] = {number(run, "rates.sdc.value"),
                            number(run, "rates.interruption.value")};
    cr_expect(fabs(found[0] - sdc) < 1e-9 && fabs(found[1] - interruption) < 1e-9,
              "%s: SDC %g and interruption %g, not %g and %g", arguments, found[0], found[1], sdc,
              interruption);
}
