#include "tests/qualify/fixture.h"

#include <sched.h>

void prepare(void) {
    enter_scratch();
    g_setenv("PROGRAM", "faulty-faultline", true);
    g_setenv("FAULTY_CLOCK", "1", true);
}

void use_stand_in(const char *count) {
#ifdef FL_STANDIN_BACKEND
    g_setenv("FAULTLINE_CUDA_BACKEND", FL_STANDIN_BACKEND, true);
    g_setenv("FAULTLINE_STANDIN_DEVICES", count, true);
    g_setenv("LD_LIBRARY_PATH", FL_BINARY_DIR "/tests/nvml", true);
#else
    cr_skip_test("there is no stand-in for %s devices", count);
#endif
}

char *core_name(unsigned place) {
    cpu_set_t allowed;
    cr_assert_eq(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    for (size_t core = 0; core < CPU_SETSIZE; core++) {
        if (CPU_ISSET(core, &allowed) && place-- == 0) {
            return g_strdup_printf("cpu:%zu", core);
        }
    }
    return NULL;
}

json_t *qualify(int status, const char *defect, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *own = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *all =
        g_strconcat("qualify --duration 0.001 --memory 256K -o results.h5 ", own, NULL);
    g_setenv("FAULTY_DEFECT", defect, true);
    return json_of(status, all);
}
