#include "predictor/features/library.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* `words` has a space on each side of each. */
static bool is_among(const char *name, size_t length, const char *words) {
    char wanted[48];
    return length + 3 <= sizeof wanted &&
           g_snprintf(wanted, sizeof wanted, " %.*s ", (int)length, name) && strstr(words, wanted);
}

static bool is_math(const char *name, const char *words) {
    const size_t length = strlen(name);
    return is_among(name, length, words) ||
           (g_str_has_suffix(name, "f") && is_among(name, length - 1, words));
}

fl_call fl_describe_call(const fl_trace *trace, uint32_t node) {
    static const struct {
        const char *names;
        fl_call call;
    } known[] = {
        {" printf ", {FL_CALL_PRINT, 0, -1, -1, false}},
        {" fprintf ", {FL_CALL_PRINT, 1, 0, -1, false}},
        {" sprintf dprintf __printf_chk ", {FL_CALL_PRINT, 1, -1, -1, false}},
        {" __fprintf_chk ", {FL_CALL_PRINT, 2, 0, -1, false}},
        {" snprintf ", {FL_CALL_PRINT, 2, -1, -1, false}},
        {" puts putchar putchar_unlocked perror vprintf ", {FL_CALL_WRITE, -1, -1, -1, false}},
        {" fputs fputc putc putc_unlocked fputc_unlocked ", {FL_CALL_WRITE, -1, 1, -1, false}},
        {" vfprintf ", {FL_CALL_WRITE, -1, 0, -1, false}},
        {" fwrite fwrite_unlocked ", {FL_CALL_WRITE, -1, 3, 1, true}},
        {" write ", {FL_CALL_WRITE, -1, -1, 2, false}},
        {" malloc calloc aligned_alloc memalign _Znwm _Znam ", {FL_CALL_ALLOCATE, -1, -1, -1, 0}},
        {" free _ZdlPv _ZdaPv _ZdlPvm _ZdaPvm fclose ", {FL_CALL_FREE, -1, -1, -1, false}},
        {" memcpy memmove strncpy ", {FL_CALL_COPY, -1, -1, 2, false}},
        {" strcpy strcat stpcpy ", {FL_CALL_COPY, -1, -1, -1, false}},
        {" exit _exit _Exit quick_exit ", {FL_CALL_EXIT, -1, -1, -1, false}},
        {" memcmp bcmp strncmp strncasecmp memchr ", {FL_CALL_INSPECT, -1, -1, 2, false}},
        {" strcmp strcasecmp strlen strchr strrchr strstr atoi atol atof strtol strtod tolower "
         "toupper __ctype_b_loc __ctype_tolower_loc __ctype_toupper_loc __errno_location clock "
         "time gettimeofday clock_gettime omp_get_wtime fflush ",
         {FL_CALL_INSPECT, -1, -1, -1, false}},
        {" qsort ", {FL_CALL_INSPECT, -1, -1, -1, false}},
    };
    fl_call call = {FL_CALL_UNKNOWN, -1, -1, -1, false};
    const fl_node *instruction = &trace->nodes[node];
    const char *name = instruction->detail == FL_NONE ? "" : trace->text + instruction->detail;
    if (instruction->operation == FL_OP_MATH ||
        is_math(name, " sqrt cbrt exp exp2 exp10 expm1 log log2 log10 log1p pow sin cos tan asin "
                      "acos atan atan2 sinh cosh tanh erf erfc hypot fmod floor ceil round rint "
                      "trunc ldexp fmin fmax lgamma tgamma ")) {
        call.kind = FL_CALL_MATH;
    } else if (g_str_has_prefix(name, "_ZNSo") || g_str_has_prefix(name, "_ZSt16__ostream_ins") ||
               g_str_has_prefix(name, "_ZStlsISt11char_traits")) {
        call = (fl_call){FL_CALL_WRITE, -1, 0, -1, false}; /* std::ostream */
    }
    for (size_t i = 0; call.kind == FL_CALL_UNKNOWN && i < G_N_ELEMENTS(known); i++) {
        call = is_among(name, strlen(name), known[i].names) ? known[i].call : call;
    }
    return call;
}

const char *fl_text_argument(const fl_trace *trace, uint32_t node, int index) {
    if (index < 0 || index >= trace->nodes[node].input_count) {
        return NULL;
    }
    const fl_input *input = fl_input_of(trace, node, (unsigned)index);
    return input->kind == FL_INPUT_TEXT ? trace->text + input->source : NULL;
}

/* The letter of the conversion that takes the argument `skipped` after the first, or 'g'. */
static char find_conversion(const char *format, int skipped, long *digits) {
    for (const char *at = format; at && (at = strchr(at, '%')); at++) {
        const char *start = at + 1;
        at = start + strspn(start, "-+ #'0123456789.*hlLqjzt");
        for (const char *each = start; each < at; each++) {
            skipped -= *each == '*';
        }
        if (*at == '\0') {
            break;
        }
        if (*at != '%' && skipped-- <= 0) {
            const char *point = memchr(start, '.', (size_t)(at - start));
            *digits = point && point[1] != '*' ? strtol(point + 1, NULL, 10) : *digits;
            return g_ascii_tolower(*at);
        }
    }
    return 'g';
}

double fl_printed_step(const fl_trace *trace, uint32_t node, unsigned index, double value) {
    const fl_call call = fl_describe_call(trace, node);
    long digits = 6;
    const char letter = find_conversion(fl_text_argument(trace, node, call.format),
                                        (int)index - call.format - 1, &digits);
    if (letter == 'f') {
        return pow(10, (double)-digits);
    }
    if (letter == 'a' || value == 0) {
        return 0;
    }
    return pow(10, floor(log10(fabs(value))) - (double)(letter == 'g' ? digits - 1 : digits));
}

double fl_math_slope(const char *name, unsigned index, double x, double y, double result) {
    if (is_math(name, " exp exp2 exp10 expm1 sinh cosh ")) {
        return fabs(result);
    }
    if (is_math(name, " log log2 log10 ")) {
        return 1 / fabs(x);
    }
    if (is_math(name, " pow ")) {
        return fabs(index == 0 ? y * result / x : result * log(fabs(x)));
    }
    if (is_math(name, " sqrt cbrt ldexp powi ")) {
        return fabs(result / x) / (is_math(name, " sqrt cbrt ") ? 2 : 1);
    }
    if (is_math(name, " atan2 ")) {
        return 1 / hypot(x, y);
    }
    if (is_math(name, " erf erfc ")) {
        return exp(-x * x);
    }
    /* Waves, and steps, whose chance of being crossed is the size of the error. */
    return is_math(name, " tanh ") ? 1 - result * result : 1;
}
