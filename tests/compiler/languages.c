/* Awkward corners of C and C++, in the fast copy of the code and in the slow one. */
#include "tests/workloads/program/build.h"

PROGRAM_SUITE(compiler_languages);

static const char c_corners[] =
    "#include <setjmp.h>\n#include <stdarg.h>\n"
    "typedef float four __attribute__((vector_size(16)));\n"
    "typedef struct { long a, b; } pair;\n"
    "static jmp_buf back;\n"
    "volatile int ten = 10;\n"
    "__attribute__((noinline)) static void leap(int n) { if (n < 3) longjmp(back, n + 1); }\n"
    "__attribute__((noinline)) pair split(long n) { return (pair){n / 3, n % 3}; }\n"
    "long odd(long n);\n"
    "__attribute__((noinline)) long even(long n) { if (!n) return 1; __attribute__((musttail)) "
    "return odd(n - 1); }\n"
    "__attribute__((noinline)) long odd(long n) { if (!n) return 0; __attribute__((musttail)) "
    "return even(n - 1); }\n"
    "static int sum(int n, ...) {\n"
    "    va_list rest; va_start(rest, n); int s = 0;\n"
    "    while (n--) s += va_arg(rest, int);\n"
    "    va_end(rest); return s;\n"
    "}\n"
    "static int interpret(const char *code) {\n"
    "    static void *steps[] = {&&add, &&twice, &&end}; int x = 0;\n"
    "    goto *steps[*code++ - '0'];\n"
    "add: x += ten; goto *steps[*code++ - '0'];\n"
    "twice: x *= 2; goto *steps[*code++ - '0'];\n"
    "end: asm goto(\"jmp %l0\" :::: out); return -1;\n"
    "out: return x;\n"
    "}\n"
    "int main(void) {\n"
    "    volatile int leaps = 0;\n"
    "    setjmp(back); leap(leaps++);\n"
    "    int n = ten; double row[n * 4], dot = 0; four v = {1, 2, 3, n};\n"
    "    for (int i = 0; i < n * 4; i++) row[i] = i % 2 ? i / 3.0 : 0;\n"
    "    for (int i = 0; i < n * 4; i++) dot += row[i] * row[i];\n"
    "    __int128 wide = (__int128)n << 70; long double half = n / 4.0L; pair p = split(n);\n"
    "    printf(\"%d %ld %d %d %.3f %g \", leaps, even(n), sum(3, 1, 2, n), interpret(\"0102\"), "
    "dot, (v * v)[3]);\n"
    "    printf(\"%d %Lg %ld %ld\\n\", (int)(wide >> 68), half, p.a, p.b);\n"
    "    fprintf(stderr, \"%a\\n\", dot);\n"
    "}\n";

/* The squares of the odd numbers below 40 sum to 10660. */
static const char c_output[] = "4 1 13 30 1184.444 100 40 2.5 3 1\n";

/* Writing 0 over a 0 changes nothing but sends the run through a slow copy. */
static void expect_same_alone_and_in_slow_copies(const char *expected) {
    g_autofree char *output = shell_output("./p");
    cr_expect_str_eq(output, expected);
    g_free(output_of(0, "inject -n 120 --fault-model value:0 -- ./p"));
    json_auto_t *trials = latest_trials();
    cr_expect_gt(count_where(trials, "before", "0x0"), 0);
    for (size_t i = 0; i < json_array_size(trials); i++) {
        json_t *trial = json_array_get(trials, i);
        cr_expect(!g_str_equal(text(trial, "before"), "0x0") ||
                      g_str_equal(text(trial, "protected_cause"), "identical"),
                  "trial %zu", i);
    }
}

Test(compiler_languages, c_keeps_its_meaning_at_any_level_and_under_duplication) {
    for (const char *const *options =
             (const char *[]){"-O0 -g", "-O3 -march=native -ffast-math", "-O0 --duplicate",
                              "-O2 -g --duplicate", NULL};
         *options; options++) {
        build(*options, c_corners);
        expect_same_alone_and_in_slow_copies(c_output);
    }
}

Test(compiler_languages, exceptions_unwind_through_instrumented_frames) {
    write_file("p.cc",
               "#include <cstdio>\n#include <vector>\n"
               "static int destroyed;\n"
               "struct guard { ~guard() { destroyed++; } };\n"
               "struct shape { virtual int area(int) const = 0; virtual ~shape() = default; };\n"
               "struct square : shape {\n"
               "    int area(int side) const override { guard g; if (side % 4 == 3) throw side; "
               "return side * side; }\n"
               "};\n"
               "static std::vector<int> sides(8);\n"
               "shape *volatile chosen = new square;\n"
               "int main() {\n"
               "    int total = 0, side = 0;\n"
               "    for (int &each : sides) {\n"
               "        try { guard g; each = chosen->area(side++); } catch (int thrown) { each = "
               "-thrown; }\n"
               "        total += each;\n"
               "    }\n"
               "    std::printf(\"%d %d\\n\", total, destroyed);\n"
               "}\n");
    for (const char *const *options = (const char *[]){"-O0", "-O2 --duplicate", NULL}; *options;
         options++) {
        g_autofree char *command = g_strconcat("faultline-c++ p.cc -o p ", *options, NULL);
        shell(command);
        expect_same_alone_and_in_slow_copies("72 16\n"); /* 0 + 1 + 4 - 3 + 16 + 25 + 36 - 7 */
    }
}

/* The first load of the word faults, and a handler single-steps it and then changes the word, which
 * stands in for a fault in one of the two loads. */
Test(compiler_languages, a_protected_program_alone_stops_at_a_mismatch) {
    build("-O2 --duplicate=main --no-injection -D_GNU_SOURCE",
          "#include <signal.h>\n#include <sys/mman.h>\n"
          "_Alignas(4096) int page[1024];\n"
          "static void step(int number, siginfo_t *unused, void *context) {\n"
          "    ((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] ^= 0x100;\n"
          "    mprotect(page, 4096, PROT_READ | PROT_WRITE);\n"
          "    page[0] = number;\n"
          "}\n"
          "int main(void) {\n"
          "    struct sigaction action = {.sa_sigaction = step, .sa_flags = SA_SIGINFO};\n"
          "    sigaction(SIGSEGV, &action, 0), sigaction(SIGTRAP, &action, 0);\n"
          "    mprotect(page, 4096, PROT_NONE);\n"
          "    printf(\"%d\\n\", page[0]);\n"
          "}\n");
    g_autofree char *said = shell_output("ulimit -c 0; ./p 2>&1 || true");
    cr_expect(g_str_has_prefix(said, "faultline: duplication detected a fault\n"), "%s", said);
}
