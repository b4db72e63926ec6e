#include "cli/command.h"

#include "cli/arguments.h"
#include "harness/pool/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

const fl_cli_command *const fl_cli_commands[] = {
#define FL_CLI_COMMAND(name) &fl_##name##_command,
#include "cli/commands/all.h"
#undef FL_CLI_COMMAND
    NULL,
};

const fl_cli_command *fl_find_command(const char *name) {
    for (size_t i = 0; fl_cli_commands[i]; i++) {
        if (strcmp(fl_cli_commands[i]->name, name) == 0) {
            return fl_cli_commands[i];
        }
    }
    return NULL;
}

const char *fl_command_name(fl_command command) {
    size_t i = 0;
    while (fl_cli_commands[i + 1] && fl_cli_commands[i]->command != command) {
        i++;
    }
    return fl_cli_commands[i]->name;
}

static void print_overview(FILE *stream) {
    fputs("Usage: faultline COMMAND [OPTION...]\n"
          "Measures what flipped bits do to a computation, and what protection costs.\n\n",
          stream);
    for (size_t i = 0; fl_cli_commands[i]; i++) {
        fprintf(stream, "  %-8s %s\n", fl_cli_commands[i]->name, fl_cli_commands[i]->summary);
    }
    fputs("\n`faultline COMMAND --help` lists a command's options. Try `faultline run quick`.\n",
          stream);
}

static fl_status run_command(const fl_cli_command *command, char **argv, fl_console *console) {
    fl_invocation invocation = {.console = console, .command_line = argv};
    fl_error error;
    fl_status status = FL_OK;
    if (fl_parse_arguments(command, &invocation, &error)) {
        if (command->starts_workers) {
            fl_console_hold_signals(console);
        }
        status = command->run(&invocation);
    } else {
        status = fl_console_fail(console, &error);
    }
    fl_invocation_clear(&invocation);
    return status;
}

static fl_status dispatch(char **argv, fl_console *console) {
    const char *word = argv[1];
    if (!word) {
        print_overview(stderr);
        return FL_BAD_INPUT;
    }
    const fl_cli_command *command = fl_find_command(word);
    if (command) {
        return run_command(command, argv, console);
    }
    if (g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, word)) {
        print_overview(stdout);
        return FL_OK;
    }
    if (strcmp(word, "--version") == 0) {
        puts("faultline " FL_VERSION);
        return FL_OK;
    }
    fl_console_say(console, "faultline: there is no command '%s'; `faultline --help` lists them",
                   word);
    return FL_BAD_INPUT;
}

/* Were one closed, the next file opened would take its number, and messages would go into it. */
static void keep_standard_streams_open(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        if (fcntl(stream, F_GETFD) < 0) {
            open("/dev/null", O_RDWR);
        }
    }
}

int fl_cli_main(int argc, char **argv, const fl_workload *const *workloads) {
    if (fl_is_worker(argc, argv)) {
        return fl_worker_main(argv, workloads);
    }
    keep_standard_streams_open();
    fl_console console = fl_console_open(workloads);
    fl_status status = dispatch(argv, &console);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status != FL_CANNOT_RUN) {
        fl_console_say(&console, "faultline: cannot write to standard output: %s", strerror(errno));
        status = FL_CANNOT_RUN;
    }
    fl_console_close(&console);
    return (int)status;
}
