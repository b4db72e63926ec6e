#include "workloads/program/explain.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SHOWN_DIFFERENCES = 5
};

static void explain_source(const fl_batch *batch, const char *path, uint32_t line) {
    g_autofree char *source = NULL;
    if (line == 0) {
        fl_explain(batch, "The optimiser made that instruction, and gave it no line.");
    } else if (g_file_get_contents(path, &source, NULL, NULL)) {
        g_auto(GStrv) lines = g_strsplit(source, "\n", (int)line + 1);
        if (g_strv_length(lines) >= line) {
            fl_explain(batch, "  %u | %.200s", line, g_strstrip(lines[line - 1]));
        }
    }
}

static char *show_value(const fl_shape *shape, uint64_t bits) {
    const unsigned spare = 64 - shape->site.width;
    if (shape->type == FL_TYPE_POINTER || shape->type == FL_TYPE_WIDE) {
        return g_strdup_printf("0x%" PRIx64, bits);
    }
    if (shape->type == FL_TYPE_INTEGER) {
        return g_strdup_printf("%" PRId64,
                               spare == 63 ? (int64_t)bits : (int64_t)(bits << spare) >> spare);
    }
    return g_strdup_printf("%.*g", spare == 0 ? 17 : 9, fl_dtype_decode(shape->site.dtype, bits));
}

static char *describe_end(const fl_trial *trial, int wait_status) {
    if (trial->cause == FL_CAUSE_CRASH && !WIFSIGNALED(wait_status)) {
        return g_strdup("crashes under the script that started it");
    }
    return trial->cause == FL_CAUSE_HANG ? g_strdup("hangs") : fl_describe_end(wait_status);
}

bool fl_explain_trial(const fl_program *program, const fl_batch *batch, const fl_trial *trial,
                      const fl_code_operand *operand, int folder, int wait_status,
                      fl_error *error) {
    const fl_catalog *catalog = &program->catalog;
    const fl_shape *shape = fl_catalog_shape(catalog, operand);
    fl_explain(batch, "The fault hit %s of an instruction of class %s, in %s at %s:%u.",
               operand->is_result ? "the result" : "an input",
               fl_catalog_label(catalog, trial->cells, FL_CELL_CLASS),
               fl_catalog_label(catalog, trial->cells, FL_CELL_FUNCTION),
               fl_catalog_label(catalog, trial->cells, FL_CELL_FILE), operand->line);
    explain_source(batch, catalog->text->str + operand->file, operand->line);
    g_autofree char *before = show_value(shape, trial->before);
    g_autofree char *after = show_value(shape, trial->after);
    fl_explain(batch, "Its value (%s) was %s and became %s.", shape->name, before, after);
    if (trial->detected) {
        fl_explain(batch, "Duplication detected it. With the alarm ignored:");
    }
    g_autofree char *end = describe_end(trial, wait_status);
    g_auto(fl_outputs) outputs = {0};
    if (!fl_outputs_read(&outputs, folder, wait_status, error)) {
        return false;
    }
    g_autoptr(GPtrArray) lines = fl_judge_differences(&program->judge, &outputs, SHOWN_DIFFERENCES);
    fl_explain(batch, "The program %s. %s", end,
               lines->len > 0 ? "Its first differences (-: golden, +: this trial):"
                              : "Its output is the golden one.");
    for (guint i = 0; i < lines->len; i++) {
        fl_explain(batch, "%s", (const char *)lines->pdata[i]);
    }
    return true;
}

bool fl_debugger_start(fl_debugger *debugger, const fl_event *delivery, fl_error *error) {
    g_autofree char *pid = g_strdup_printf("%d", delivery->delivered.pid);
    g_autofree char *stop =
        g_strdup_printf("tbreak *0x%" PRIx64, delivery->delivered.next_instruction);
    g_autofree char *release =
        g_strdup_printf("set {char}0x%" PRIx64 " = 0", delivery->delivered.debugger_flag);
    /* gdb's own exit kills the trial only if it started it; this one then runs on to its end. */
    const char *command[] = {"gdb", "-q",    "-p",  pid,        "-ex", stop,
                             "-ex", release, "-ex", "continue", NULL};
    /* A worker has no input of its own, and its output is the coordinator's standard error. */
    g_autofree char *keyboard = g_strdup_printf("/proc/%d/fd/%d", getppid(), STDIN_FILENO);
    const int input = open(keyboard, O_RDONLY | O_NOCTTY | O_CLOEXEC);
    g_autoptr(GError) failure = NULL;
    const bool started = g_spawn_async_with_pipes_and_fds(
        NULL, command, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, input, -1,
        -1, NULL, NULL, 0, &debugger->pid, NULL, NULL, NULL, &failure);
    close(input);
    return started || fl_fail(error, FL_CANNOT_RUN, "%s", failure->message);
}

void fl_debugger_await(fl_debugger *debugger) {
    if (debugger->pid > 0) {
        waitpid(debugger->pid, NULL, 0);
    }
}
