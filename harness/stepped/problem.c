#include "harness/stepped/problem.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/number.h"
#include "base/random.h"

#include <setjmp.h>
#include <string.h>

enum {
    USUAL_CHECK_INTERVAL = 32,
    MOST_FILE_MEBIBYTES = 8 << 10,
};

typedef struct {
    fl_setup setup; /* first, so that a callback can find the rest */
    const fl_problem_request *request;
    fl_problem *problem;
    fl_random random;
    GPtrArray *temporaries;
    GPtrArray *asked; /* the names of settings */
    fl_error *error;
    jmp_buf refusal;
} builder;

__attribute__((noreturn, format(printf, 2, 3))) static void refuse(fl_setup *setup,
                                                                   const char *format, ...) {
    builder *build = (builder *)setup;
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(build->error->message, sizeof build->error->message, format, arguments);
    va_end(arguments);
    build->error->status = FL_BAD_INPUT;
    longjmp(build->refusal, 1);
}

static void check_declaration(builder *build, size_t field, const char *name, size_t count) {
    const fl_problem *problem = build->problem;
    if (problem->buffer_count == FL_MAX_BUFFERS) {
        refuse(&build->setup, "a kernel may have at most %d buffers", FL_MAX_BUFFERS);
    }
    if (count == 0 || !g_utf8_validate(name, -1, NULL)) {
        refuse(&build->setup, "a buffer needs a name in UTF-8 and at least one element");
    }
    if (field >= problem->kernel->state_bytes ||
        field + sizeof(void *) > problem->kernel->state_bytes) {
        refuse(&build->setup,
               "the buffer '%s' needs the address of a pointer within the state's %zu bytes", name,
               problem->kernel->state_bytes);
    }
    for (size_t i = 0; i < problem->buffer_count; i++) {
        if (problem->buffers[i].field == field || strcmp(problem->buffers[i].name, name) == 0) {
            refuse(&build->setup, "the buffer '%s' has another's name or pointer", name);
        }
    }
}

static void add_buffer(fl_setup *setup, void *pointer, const char *name, fl_element element,
                       size_t count, fl_role role) {
    static const fl_dtype dtypes[] = {FL_FP32, FL_FP64, FL_INT32, FL_INT64};
    builder *build = (builder *)setup;
    fl_problem *problem = build->problem;
    const size_t field = (uintptr_t)pointer - (uintptr_t)problem->start.state;
    check_declaration(build, field, name, count);
    if ((unsigned)element >= G_N_ELEMENTS(dtypes) || (unsigned)role > FL_ROLE_REFERENCE) {
        refuse(setup, "the buffer '%s' has an unknown element or role", name);
    }
    const size_t size = fl_dtype_size(dtypes[element]);
    const size_t room = build->request->memory_bytes - fl_problem_bytes(problem, ~0U);
    fl_pages *array = &problem->start.arrays[problem->buffer_count];
    if (count > room / size || !fl_pages_map(array, count * size, problem->buffer_count, false)) {
        refuse(setup, "there is no memory for the %.3g GB of '%s': choose a smaller size",
               1e-9 * (double)count * (double)size, name);
    }
    fl_buffer_spec *buffer = &problem->buffers[problem->buffer_count++];
    *buffer = (fl_buffer_spec){g_strdup(name), field, dtypes[element], count, count * size, role};
    fl_buffer_point(buffer, problem->start.state, array->data);
}

static void *add_temporary(fl_setup *setup, size_t bytes) {
    builder *build = (builder *)setup;
    void *memory = bytes <= build->request->memory_bytes ? g_try_malloc0(MAX(bytes, 1)) : NULL;
    if (!memory) {
        refuse(setup, "there is no memory for %.3g GB: choose a smaller size",
               1e-9 * (double)bytes);
    }
    g_ptr_array_add(build->temporaries, memory);
    return memory;
}

/* The value in `setting`, if that is for `name`. */
static const char *value_for(const char *setting, const char *name) {
    const size_t length = strlen(name);
    return strncmp(setting, name, length) == 0 && setting[length] == '=' ? setting + length + 1
                                                                         : NULL;
}

static const char *ask(builder *build, const char *name) {
    g_ptr_array_add(build->asked, g_strdup(name));
    const char *last = NULL;
    for (size_t i = 0; i < json_array_size(build->request->settings); i++) {
        const char *setting = json_string_value(json_array_get(build->request->settings, i));
        last = value_for(setting, name) ? value_for(setting, name) : last;
    }
    return last;
}

static double read_number(fl_setup *setup, const char *name, double usual, double lowest,
                          double highest, bool whole) {
    builder *build = (builder *)setup;
    const char *text = ask(build, name);
    double value = usual;
    if (text && (!fl_parse_real(text, &value) || value < lowest || value > highest ||
                 (whole && !fl_parse_count(text, &(uint64_t){0})))) {
        refuse(setup, "--set %s=%s: expected a %s from %.10g to %.10g", name, text,
               whole ? "whole number" : "number", lowest, highest);
    }
    json_object_set_new(build->problem->parameters, name,
                        whole ? json_integer((json_int_t)value) : json_real(value));
    return value;
}

static const char *read_file(fl_setup *setup, const char *name, size_t *bytes) {
    builder *build = (builder *)setup;
    const char *path = ask(build, name);
    if (!path) {
        return NULL;
    }
    fl_error failure;
    const size_t limit = MIN((size_t)MOST_FILE_MEBIBYTES << 20, build->request->memory_bytes);
    char *contents = fl_file_read(path, limit, bytes, &failure);
    if (!contents) {
        refuse(setup, "--set %s=%s: that %s", name, path, failure.message);
    }
    g_ptr_array_add(build->temporaries, contents);
    char hash[FL_HASH_SIZE];
    fl_hash_bytes(contents, *bytes, hash);
    json_object_set_new(build->problem->files, name, json_string(hash));
    return contents;
}

static double draw_uniform(fl_setup *setup) {
    return fl_random_unit(&((builder *)setup)->random);
}

static void add_remark(fl_setup *setup, const char *sentence) {
    json_array_append_new(((builder *)setup)->problem->remarks, json_string(sentence));
}

static bool run_setup(builder *build) {
    if (setjmp(build->refusal)) {
        return false;
    }
    build->problem->kernel->setup(&build->setup, build->problem->start.state);
    return true;
}

static bool check_settings(builder *build) {
    for (size_t i = 0; i < json_array_size(build->request->settings); i++) {
        const char *setting = json_string_value(json_array_get(build->request->settings, i));
        bool used = false;
        g_autoptr(GString) names = g_string_new(NULL);
        for (guint k = 0; k < build->asked->len; k++) {
            used = used || value_for(setting, build->asked->pdata[k]);
            g_string_append_printf(names, "%s%s", k ? ", " : "", (char *)build->asked->pdata[k]);
        }
        if (!used) {
            return fl_fail(build->error, FL_BAD_INPUT, "--set %s: this kernel's settings are: %s",
                           setting, names->len ? names->str : "none");
        }
    }
    return true;
}

fl_problem *fl_problem_new(const fl_problem_request *request, fl_error *error) {
    g_autoptr(fl_problem) problem = g_new(fl_problem, 1);
    *problem = (fl_problem){.kernel = request->kernel,
                            .start.state = g_malloc0(request->kernel->state_bytes),
                            .parameters = json_object(),
                            .files = json_object(),
                            .remarks = json_array()};
    g_autoptr(GPtrArray) temporaries = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) asked = g_ptr_array_new_with_free_func(g_free);
    builder build = {.setup = {.large = request->large,
                               .check_every = USUAL_CHECK_INTERVAL,
                               .buffer = add_buffer,
                               .temporary = add_temporary,
                               .number = read_number,
                               .file = read_file,
                               .uniform = draw_uniform,
                               .remark = add_remark,
                               .refuse = refuse},
                     .request = request,
                     .problem = problem,
                     .random = fl_random_stream(request->seed, "kernel data", 0),
                     .temporaries = temporaries,
                     .asked = asked,
                     .error = error};
    if (!run_setup(&build) || !check_settings(&build)) {
        return NULL;
    }
    if (fl_problem_bytes(problem, FL_RESULTS) == 0 || build.setup.check_every == 0) {
        fl_error_set(error, FL_BAD_INPUT,
                     "a kernel needs a buffer with FL_ROLE_RESULT, and check_every above 0");
        return NULL;
    }
    problem->declared = build.setup;
    for (size_t i = 0; i < problem->buffer_count; i++) {
        fl_pages_seal(&problem->start.arrays[i]);
    }
    return g_steal_pointer(&problem);
}

void fl_problem_free(fl_problem *problem) {
    if (problem) {
        for (size_t i = 0; i < problem->buffer_count; i++) {
            g_free(problem->buffers[i].name);
        }
        fl_image_clear(&problem->start);
        json_decref(problem->parameters);
        json_decref(problem->files);
        json_decref(problem->remarks);
        g_free(problem);
    }
}

bool fl_buffer_is(const fl_buffer_spec *buffer, unsigned roles) {
    return roles >> buffer->role & 1;
}

size_t fl_problem_bytes(const fl_problem *problem, unsigned roles) {
    size_t bytes = 0;
    for (size_t i = 0; i < problem->buffer_count; i++) {
        bytes += fl_buffer_is(&problem->buffers[i], roles) ? problem->buffers[i].bytes : 0;
    }
    return bytes;
}

char *fl_buffer_in(const fl_buffer_spec *buffer, const void *state) {
    char *data = NULL;
    memcpy(&data, (const char *)state + buffer->field, sizeof data);
    return data;
}

void fl_buffer_point(const fl_buffer_spec *buffer, void *state, const void *data) {
    memcpy((char *)state + buffer->field, &data, sizeof data);
}

double fl_problem_verify(const fl_problem *problem, const void *state) {
    g_autofree void *view = g_memdup2(problem->start.state, problem->kernel->state_bytes);
    for (size_t i = 0; i < problem->buffer_count; i++) {
        const fl_buffer_spec *buffer = &problem->buffers[i];
        if (fl_buffer_is(buffer, FL_RESULTS)) {
            fl_buffer_point(buffer, view, fl_buffer_in(buffer, state));
        }
    }
    return problem->kernel->verify(view);
}

/* Adding 1 to an exponent of all ones carries into the sign. Floats are taken in pairs, with the
 * padding after an odd one. */
static bool has_non_finite(const fl_buffer_spec *buffer, const uint64_t *words) {
    const bool wide = buffer->dtype == FL_FP64;
    const uint64_t exponents = wide ? 0x7ff0000000000000 : 0x7f8000007f800000;
    const uint64_t ones = exponents & ~(exponents << 1);
    uint64_t carried = 0;
#pragma omp simd reduction(| : carried)
    for (size_t i = 0; i < (buffer->bytes + 7) / 8; i++) {
        carried |= (words[i] & exponents) + ones;
    }
    return (carried & (exponents + ones)) != 0;
}

bool fl_problem_has_non_finite(const fl_problem *problem, const void *state) {
    for (size_t i = 0; i < problem->buffer_count; i++) {
        const fl_buffer_spec *buffer = &problem->buffers[i];
        if (fl_buffer_is(buffer, FL_RESULTS) && !fl_dtype_is_integer(buffer->dtype) &&
            has_non_finite(buffer, (const uint64_t *)fl_buffer_in(buffer, state))) {
            return true;
        }
    }
    return false;
}

void fl_image_clear(fl_image *image) {
    for (size_t i = 0; i < FL_MAX_BUFFERS; i++) {
        fl_pages_unmap(&image->arrays[i]);
    }
    g_clear_pointer(&image->state, g_free);
}
