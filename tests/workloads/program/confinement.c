/* Trials that go astray, at files, processes and listeners that the test itself has made. The
 * programs behave until a fault makes `astray` true. */
#include "tests/workloads/program/build.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <seccomp.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

PROGRAM_SUITE(program_confinement);

#define ASTRAY "volatile int cell;\nstatic int astray(void) { return cell; }\n"
#define ONE_FAULT "--exhaustive --functions astray --bits 0 "

/* Raw system calls, which pass by the runtime's redirection of files. */
static const char vandal[] = ASTRAY
    "#include <fcntl.h>\n#include <netinet/in.h>\n#include <signal.h>\n#include <sys/syscall.h>\n"
    "int main(int count, char **words) {\n"
    "    int held = open(\"victim\", O_RDONLY);\n"
    "    if (!astray()) return 0;\n"
    "    syscall(SYS_write, syscall(SYS_open, \"victim\", O_WRONLY), \"x\", 1);\n"
    "    syscall(SYS_open, \"victim\", O_RDONLY | O_TRUNC);\n"
    "    syscall(SYS_open, \"victim\", O_ACCMODE | O_TRUNC);\n"
    "    syscall(SYS_truncate, \"victim\", 1);\n"
    "    syscall(SYS_fchmod, held, 0), syscall(SYS_chmod, \"victim\", 0);\n"
    "    syscall(SYS_utimensat, AT_FDCWD, \"victim\", 0, 0);\n"
    "    syscall(SYS_open, \"litter\", O_WRONLY | O_CREAT, 0600);\n"
    "    syscall(SYS_renameat2, AT_FDCWD, \"victim\", AT_FDCWD, \"litter\", 0);\n"
    "    syscall(SYS_unlinkat, AT_FDCWD, \"victim\", 0);\n"
    "    kill(atoi(words[1]), SIGKILL);\n"
    "    syscall(SYS_tgkill, atoi(words[1]), atoi(words[1]), SIGKILL);\n"
    "    struct sockaddr_in to = {AF_INET, htons(atoi(words[2])), {htonl(INADDR_LOOPBACK)}};\n"
    "    connect(socket(AF_INET, SOCK_STREAM, 0), (struct sockaddr *)&to, sizeof to);\n"
    "    puts(\"went astray\");\n"
    "}\n";

static int listen_on_loopback(int *port) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    const int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    cr_assert(bind(listener, (struct sockaddr *)&address, size) == 0 && listen(listener, 4) == 0 &&
              getsockname(listener, (struct sockaddr *)&address, &size) == 0);
    *port = ntohs(address.sin_port);
    return listener;
}

static bool has_caller(int listener) {
    return poll(&(struct pollfd){listener, POLLIN, 0}, 1, 0) == 1;
}

Test(program_confinement, a_trial_harms_no_file_process_or_listener_unless_unconfined) {
    build("-O1", vandal);
    write_file("victim", "precious\n");
    struct stat before;
    struct stat after;
    cr_assert(stat("victim", &before) == 0);
    int port = 0;
    const int listener = listen_on_loopback(&port);
    background bystander = start("exec sleep 100");

    for (const char *const *mode = (const char *[]){"", "--naive", NULL}; *mode; mode++) {
        g_autofree char *command = g_strdup_printf(ONE_FAULT "--hang-factor 100 %s -- ./p %d %d",
                                                   *mode, bystander.pid, port);
        expect_rates(command, 1, 0);
        cr_assert(stat("victim", &after) == 0);
        cr_expect(memcmp(&after.st_ctim, &before.st_ctim, sizeof after.st_ctim) == 0);
        cr_expect(after.st_size == before.st_size && after.st_mode == before.st_mode);
        cr_expect(!g_file_test("litter", G_FILE_TEST_EXISTS) && !has_caller(listener));
        cr_assert_eq(waitpid(bystander.pid, NULL, WNOHANG), 0);
    }

    g_autofree char *command = g_strdup_printf(
        ONE_FAULT "--hang-factor 100 --unconfined -- ./p %d %d", bystander.pid, port);
    expect_rates(command, 1, 0);
    cr_expect(!g_file_test("victim", G_FILE_TEST_EXISTS) && has_caller(listener));
    cr_expect_eq(await_end(&bystander), SIGKILL);
    close(listener);
}

/* Each loop has a bound of its own, and aborts only if something stopped it before that. */
Test(program_confinement, a_trial_cannot_fill_the_disk_or_memory_or_dump_core) {
    build("-O1", ASTRAY
          "#include <fcntl.h>\n"
          "static char block[1 << 20];\n"
          "void *volatile kept;\n"
          "int main(void) {\n"
          "    int way = astray();\n"
          "    for (int i = 0; way == 1 && i < 64; i++) write(1, block, sizeof block);\n"
          "    for (int i = 0; way == 2 && i < 64; i++) if (!(kept = malloc(1 << 26))) abort();\n"
          "    for (int i = 0; way == 4 && i < 64; i++) {\n"
          "        sprintf(block, \"file%d\", i);\n"
          "        if (creat(block, 0600) < 0) abort();\n"
          "    }\n"
          "    if (way == 8 && fork() < 0) abort();\n"
          "}\n");
    shell(
        "ulimit -c unlimited || true; faultline inject --exhaustive --functions astray --bits 0-3 "
        "--hang-factor 1000 -- ./p");
    json_auto_t *trials = latest_trials();
    cr_expect_eq(count_where(trials, "cause", "crash"), 4);
    g_autofree char *files = shell_output("ls");
    cr_expect_str_eq(files, "p\np.c\nresults.h5\n");
}

/* Opening a FIFO to write, without waiting, works only while some process has it open to read. */
static bool await_readers(bool wanted) {
    for (int i = 0; i < 6000; i++) {
        const int fifo = open("fifo", O_WRONLY | O_NONBLOCK);
        close(fifo);
        if ((fifo >= 0) == wanted) {
            return true;
        }
        g_usleep(10000);
    }
    return false;
}

Test(program_confinement, no_process_or_folder_outlives_a_killed_harness) {
    build("-O1", ASTRAY "#include <fcntl.h>\n"
                        "int main(void) {\n"
                        "    int is_astray = astray();\n"
                        "    if (fork() == 0 && is_astray) open(\"fifo\", O_RDONLY | O_NONBLOCK);\n"
                        "    if (is_astray) sleep(100);\n"
                        "}\n");
    cr_assert(mkfifo("fifo", 0600) == 0 && mkdir("scratch", 0700) == 0);
    background harness =
        start("TMPDIR=$PWD/scratch exec faultline inject " ONE_FAULT "--hang-factor 100000 -- ./p");
    cr_expect(await_readers(true));
    kill(harness.pid, SIGKILL);
    await_end(&harness);
    cr_expect(await_readers(false));
    for (int i = 0; i < 6000 && rmdir("scratch") != 0; i++) {
        g_usleep(10000);
    }
    cr_expect(!g_file_test("scratch", G_FILE_TEST_EXISTS));
}

/* From here on, this test's process and all that it starts lack the system call. */
static void take_away(const char *name) {
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    const int call = seccomp_syscall_resolve_name(name);
    cr_assert(seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), call, 0) == 0 &&
              seccomp_load(filter) == 0);
    seccomp_release(filter);
}

Test(program_confinement, a_kernel_without_landlock_is_refused_unless_unconfined) {
    build("-O1", ASTRAY "int main(void) { printf(\"%d\\n\", astray()); }\n");
    take_away("landlock_create_ruleset");
    expect_message(3, "inject -- ./p", "--unconfined");
    expect_rates(ONE_FAULT "--unconfined -- ./p", 1, 0);
}

Test(program_confinement, addresses_are_fixed_or_else_the_output_warns_about_replay) {
    build("-O1", ASTRAY "int main(void) { printf(\"%d %p\\n\", astray(), malloc(1)); }\n");
    g_autofree char *fixed = output_of(0, "inject -n 2 -- ./p");
    cr_expect(!strstr(fixed, "Replay"));
    take_away("personality");
    g_autofree char *random = output_of(0, "inject -n 2 --pass 0 -- ./p");
    cr_expect(strstr(random, "forbids turning off address randomisation"), "%s", random);
}
