/* The compilers in the hands of build systems. */
#include "tests/workloads/program/build.h"

PROGRAM_SUITE(compiler_builds);

static void write_project(void) {
    write_file("parts.h", "unsigned from_archive(void), from_shared(void);\n");
    write_file("archive.c",
               "volatile unsigned a = 1;\nunsigned from_archive(void) { return a; }\n");
    write_file("shared lib.c",
               "static volatile unsigned b = 2;\nunsigned from_shared(void) { return b; }\n");
    write_file("main.c",
               "#include <stdio.h>\n#include \"parts.h\"\n"
               "int main(void) { printf(\"%u %u\\n\", from_archive(), from_shared() & MASK); }\n");
}

Test(compiler_builds, make_builds_archives_shared_libraries_and_dependency_files) {
    write_project();
    write_file("options", "-DMASK=0xff \"-O2\"\r\n");
    write_file("exports", "{ global: from_shared; local: *; };\n");
    write_file("Makefile",
               "CFLAGS = @options -MMD -Wall -Werror -flto\n"
               "p: main.o libarchive.a libshared.so\n"
               "\t$(CC) -no-pie main.o -L. -larchive -lshared -Wl,-rpath,'$$ORIGIN' -o $@\n"
               "libarchive.a: archive.o\n\tar rcs $@ $^\n"
               "libshared.so:\n"
               "\t$(CC) -Os -fPIC -shared -Wl,--no-undefined,--version-script=exports 'shared "
               "lib.c' -o $@\n");
    g_autofree char *output = shell_output("make -s CC=faultline-cc; ./p; cat main.d");
    cr_expect_str_eq(output, "1 2\nmain.o: main.c parts.h\n");
    expect_rates("--exhaustive --files archive.c --classes load -- ./p", 1, 0);
    expect_rates("--exhaustive --files 'shared*' --classes load -- ./p", 0.25, 0);
    json_auto_t *run = json_of(0, "verify -- ./p");
    cr_expect_str_eq(text(run, "optimisation.0"), "-Os");
    cr_expect(member(run, "provenance.inputs") &&
              json_object_get(member(run, "provenance.inputs"), "libshared.so"));
}

Test(compiler_builds, cmake_takes_them_for_clang) {
    write_project();
    write_file("CMakeLists.txt", "cmake_minimum_required(VERSION 3.22)\nproject(p C)\n"
                                 "add_library(parts SHARED archive.c \"shared lib.c\")\n"
                                 "add_executable(p main.c)\ntarget_link_libraries(p parts)\n"
                                 "target_compile_definitions(p PRIVATE MASK=3)\n");
    g_autofree char *output =
        shell_output("CC=faultline-cc cmake -B b . && cmake --build b && b/p");
    cr_expect(strstr(output, "identification is Clang 19") && g_str_has_suffix(output, "\n1 2\n"));
    expect_rates("--exhaustive --functions from_shared --classes load -- b/p", 2 / 32.0, 0);
}

Test(compiler_builds, probes_such_as_those_of_configure_get_the_answers_of_clang) {
    write_file("broken.c", "int main(void) { return missing; }\n");
    write_file("unlinked.c", "int absent(void);\nint main(void) { return absent(); }\n");
    g_autofree char *output = shell_output(
        "echo 'WORD' | faultline-cc -E -P -DWORD=42 -\n"
        "echo 'int main(void) { return 3; }' | faultline-cc -static -x c - 2>/dev/null; ./a.out || "
        "echo $?\n"
        "faultline-cc -c broken.c 2>&1 | grep -c 'error: use of undeclared'\n"
        "for words in '-c broken.c' unlinked.c '--no-such-option unlinked.c' absent.c; do\n"
        "    faultline-cc $words 2>/dev/null || echo failed\n"
        "done\n"
        "faultline-cc -S unlinked.c; faultline-cc -c unlinked.s; ls *.o\n");
    cr_expect_str_eq(output, "42\n3\n1\nfailed\nfailed\nfailed\nfailed\nunlinked.o\n");
}

/* Opening the pipe waits until Clang reads its source. */
Test(compiler_builds, an_interrupted_compiler_leaves_no_temporary_file) {
    g_autofree char *output = shell_output("mkdir temporary; mkfifo slow.c\n"
                                           "TMPDIR=$PWD/temporary setsid faultline-cc -c slow.c &\n"
                                           "exec 3>slow.c; kill -TERM -$!\n"
                                           "wait $! 2>/dev/null || echo $?; ls temporary\n");
    cr_expect_str_eq(output, "143\n");
}

Test(compiler_builds, spaces_may_follow_the_commas_of_duplicate) {
    write_file("two.c", "int one(int x) { return x + 1; }\nint two(int x) { return x * 3; }\n");
    shell("faultline-cc -O2 -c two.c --duplicate=one,two -o plain.o && "
          "faultline-cc -O2 -c two.c '--duplicate=one, two' -o spaced.o && cmp plain.o spaced.o");
}
