/* `bench` of a program: whole runs, by the clock. */
#include "base/clock.h"
#include "workloads/program/program.h"
#include "workloads/program/state.h"

#include <sys/wait.h>

static char **command_of(const fl_program *program, fl_variant variant) {
    return variant == FL_PLAIN && program->baseline ? program->baseline : program->command;
}

static bool run_once(const fl_program *program, fl_variant variant, fl_outputs *outputs,
                     fl_error *error) {
    char **command = command_of(program, variant);
    fl_child child;
    if (!fl_child_run(&child, &program->cell, &(fl_launch){.arguments = command}, error)) {
        return false;
    }
    if (WIFSIGNALED(child.wait_status)) {
        g_autofree char *end = fl_describe_end(child.wait_status);
        return fl_fail(error, FL_BAD_INPUT, "%s crashes with no fault: it %s", command[0], end);
    }
    return !outputs || fl_outputs_read(outputs, program->cell.files, child.wait_status, error);
}

/* A program that gives up at once, as on a missing input, would otherwise pass for a fast one. */
static bool rehearse(const fl_program *program, fl_variant variant, fl_outputs *outputs,
                     fl_error *error) {
    if (!run_once(program, variant, outputs, error)) {
        return false;
    }
    if (outputs->wait_status != 0) {
        g_autofree char *said = fl_outputs_last_words(outputs);
        fl_note(program->context, "The times are of runs in which %s exits with status %d%s.",
                fl_short_path(command_of(program, variant)[0]), WEXITSTATUS(outputs->wait_status),
                said);
    }
    return true;
}

bool fl_program_cases(void *opened, const fl_case **found, size_t *count, fl_error *error) {
    fl_program *program = opened;
    g_auto(fl_outputs) plain = {0};
    g_auto(fl_outputs) protected = {0};
    if (!rehearse(program, FL_PLAIN, &plain, error) ||
        (program->baseline && !rehearse(program, FL_PROTECTED, &protected, error))) {
        return false;
    }
    if (program->baseline && !fl_outputs_equal(&plain, &protected)) {
        fl_note(program->context, "The program's output is not its baseline's.");
    }
    program->timed.name = program->experiment->arguments[0];
    *found = &program->timed;
    *count = 1;
    return true;
}

bool fl_program_time(void *opened, G_GNUC_UNUSED size_t index, fl_variant variant, uint64_t runs,
                     double *seconds, fl_error *error) {
    const double start = fl_seconds();
    bool well = true;
    for (uint64_t i = 0; well && i < runs; i++) {
        well = run_once(opened, variant, NULL, error);
    }
    *seconds = fl_seconds() - start;
    return well;
}
