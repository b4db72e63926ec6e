/* One complex Fourier transform by Stockham's radix-4 algorithm, one pass a step. The signal is
 * made from a random spectrum, by another algorithm on the host, so the answer is known. */
#include "workloads/hpc/common.h"

typedef struct {
    size_t n;
    size_t stride; /* 4 to the power of the step */
    double allowed_error;
    double weighted_signal;
    double *real;
    double *imaginary;
    double *next_real;
    double *next_imaginary;
    double *twiddles;       /* [2][n / 4]: the two parts of exp(-2 pi i k / n) */
    double *signal_weights; /* [2][n / 2 + 1]: the transform of the spectrum's weights */
    double *spectrum;       /* [2][n] */
} transform;

typedef struct {
    double real;
    double imaginary;
} number;

/* Macros, since the host uses them too. */
#define TIMES(a, b)                                                                                \
    {                                                                                              \
        (a).real *(b).real - (a).imaginary *(b).imaginary,                                         \
            (a).real *(b).imaginary + (a).imaginary *(b).real                                      \
    }
#define STIR(bits) (((bits) ^ (bits) >> 15) * 0x85ebca6bU)

/* A hash, so that no table is read. Weights with a pattern would cancel in some butterflies. */
#define SPECTRUM_WEIGHT(k) ((double)(int32_t)STIR(STIR(((k) + 1) * 0x9e3779b1U)) * 0x1p-31)

FL_BODY void put(const transform *a, size_t at, double real, double imaginary, number twiddle) {
    const number value = {real, imaginary};
    const number product = TIMES(value, twiddle);
    a->next_real[at] = product.real;
    a->next_imaginary[at] = product.imaginary;
}

FL_BODY void butterfly(const transform *a, size_t stride, size_t group, size_t member) {
    const size_t quarter = a->n / 4;
    const double *x = a->real + group * stride + member;
    const double *y = a->imaginary + group * stride + member;
    const number even_sum = {x[0] + x[2 * quarter], y[0] + y[2 * quarter]};
    const number even_gap = {x[0] - x[2 * quarter], y[0] - y[2 * quarter]};
    const number odd_sum = {x[quarter] + x[3 * quarter], y[quarter] + y[3 * quarter]};
    const number odd_gap = {x[quarter] - x[3 * quarter], y[quarter] - y[3 * quarter]};
    const number once = {a->twiddles[group * stride], a->twiddles[quarter + group * stride]};
    const number twice = TIMES(once, once);
    const number thrice = TIMES(once, twice);
    const size_t at = 4 * group * stride + member;
    a->next_real[at] = even_sum.real + odd_sum.real;
    a->next_imaginary[at] = even_sum.imaginary + odd_sum.imaginary;
    put(a, at + stride, even_gap.real + odd_gap.imaginary, even_gap.imaginary - odd_gap.real, once);
    put(a, at + 2 * stride, even_sum.real - odd_sum.real, even_sum.imaginary - odd_sum.imaginary,
        twice);
    put(a, at + 3 * stride, even_gap.real - odd_gap.imaginary, even_gap.imaginary + odd_gap.real,
        thrice);
}

/* Its groups have one member, so it is the groups that share a vector. */
FL_BODY void first_pass(size_t group, const transform *a) {
    butterfly(a, 1, group, 0);
}
FL_MAP(first_pass, transform)

FL_BODY void later_pass(size_t group, size_t member, const transform *a) {
    butterfly(a, a->stride, group, member);
}
FL_MAP_2D(later_pass, transform)

/* Real weights have a conjugate-symmetric transform, so one weight serves j and n - j. */
FL_BODY double weigh_pair(const transform *a, size_t j, size_t mirror) {
    const double sum = a->real[j] + a->imaginary[j] + a->real[mirror] + a->imaginary[mirror];
    const double gap = a->real[j] - a->imaginary[j] - a->real[mirror] + a->imaginary[mirror];
    return a->signal_weights[j] * sum + a->signal_weights[a->n / 2 + 1 + j] * gap;
}

FL_BODY double signal_pairs(size_t i, const transform *a) {
    return weigh_pair(a, i + 1, a->n - 1 - i);
}
FL_SUM(signal_pairs, transform)

/* 0 and n / 2 are their own mirror images. */
FL_BODY double signal_ends(size_t i, const transform *a) {
    return weigh_pair(a, i * a->n / 2, i * a->n / 2) / 2;
}
FL_SUM(signal_ends, transform)

FL_BODY double spectrum_terms(size_t k, const transform *a) {
    return SPECTRUM_WEIGHT((uint32_t)k) * (a->real[k] + a->imaginary[k]);
}
FL_SUM(spectrum_terms, transform)

/* Cooley and Tukey's recursion in radix 2. roots[m / 2 + k] is exp(-2 pi i k / m). */
static void transform_on_host(number *to, const number *from, size_t n, size_t stride,
                              const number *roots) {
    if (n == 1) {
        *to = *from;
        return;
    }
    const size_t half = n / 2;
    transform_on_host(to, from, half, 2 * stride, roots);
    transform_on_host(to + half, from + stride, half, 2 * stride, roots);
    for (size_t k = 0; k < half; k++) {
        const number odd = TIMES(to[half + k], roots[half + k]);
        to[half + k].real = to[k].real - odd.real;
        to[half + k].imaginary = to[k].imaginary - odd.imaginary;
        to[k].real += odd.real;
        to[k].imaginary += odd.imaginary;
    }
}

static const number *make_roots(fl_setup *setup, transform *a) {
    number *roots = (number *)fl_temporary(setup, a->n * sizeof *roots);
    for (size_t k = 0; k < a->n / 2; k++) {
        const double angle = -2 * M_PI * (double)k / (double)a->n;
        roots[a->n / 2 + k].real = cos(angle);
        roots[a->n / 2 + k].imaginary = sin(angle);
    }
    for (size_t i = a->n / 2 - 1; i > 0; i--) {
        roots[i] = roots[2 * i];
    }
    for (size_t k = 0; k < a->n / 4; k++) {
        a->twiddles[k] = roots[a->n / 2 + k].real;
        a->twiddles[a->n / 4 + k] = roots[a->n / 2 + k].imaginary;
    }
    return roots;
}

/* The inverse transform is the forward one with the two parts exchanged. */
static void fill(fl_setup *setup, transform *a) {
    const size_t n = a->n;
    const number *roots = make_roots(setup, a);
    number *from = (number *)fl_temporary(setup, 2 * n * sizeof *from);
    number *to = from + n;
    double energy = 0;
    for (size_t k = 0; k < n; k++) {
        from[k].imaginary = a->spectrum[k] = fl_uniform(setup, -1, 1);
        from[k].real = a->spectrum[n + k] = fl_uniform(setup, -1, 1);
        energy += from[k].real * from[k].real + from[k].imaginary * from[k].imaginary;
    }
    a->allowed_error = 1e-12 * sqrt(energy);
    transform_on_host(to, from, n, 1, roots);
    for (size_t j = 0; j < n; j++) {
        a->real[j] = to[j].imaginary / (double)n;
        a->imaginary[j] = to[j].real / (double)n;
        from[j].real = SPECTRUM_WEIGHT((uint32_t)j);
        from[j].imaginary = 0;
    }
    transform_on_host(to, from, n, 1, roots);
    for (size_t j = 0; j <= n / 2; j++) {
        a->signal_weights[j] = to[j].real;
        a->signal_weights[n / 2 + 1 + j] = to[j].imaginary;
    }
}

static void set_up(fl_setup *setup, void *state) {
    transform *a = (transform *)state;
    const size_t n = fl_size(setup, "n", setup->large ? 1 << 22 : 1 << 14, 4, 1 << 30);
    if ((n & (n - 1)) != 0 || n % 3 != 1) {
        fl_refuse(setup, "--set n=%zu: expected a power of 4", n);
    }
    a->n = n;
    a->stride = 1;
    fl_buffer(setup, &a->real, "real", FL_F64, n, FL_ROLE_RESULT);
    fl_buffer(setup, &a->imaginary, "imaginary", FL_F64, n, FL_ROLE_RESULT);
    fl_buffer(setup, &a->next_real, "next_real", FL_F64, n, FL_ROLE_SCRATCH);
    fl_buffer(setup, &a->next_imaginary, "next_imaginary", FL_F64, n, FL_ROLE_SCRATCH);
    fl_buffer(setup, &a->twiddles, "twiddles", FL_F64, n / 2, FL_ROLE_INPUT);
    fl_buffer(setup, &a->signal_weights, "signal_weights", FL_F64, n + 2, FL_ROLE_CHECKSUM);
    fl_buffer(setup, &a->spectrum, "spectrum", FL_F64, 2 * n, FL_ROLE_REFERENCE);
    fill(setup, a);
    setup->step_operations = 8.5 * (double)n;
    setup->step_bytes = 32 * (double)n;
    setup->check_operations = 4 * (double)n;
}

static bool step(fl_stepper *run, void *state) {
    transform *a = (transform *)state;
    if (a->stride == 1) {
        map_first_pass(run, a->n / 4, a);
    } else {
        map_later_pass(run, a->n / 4 / a->stride, a->stride, a);
    }
    const transform old = *a;
    a->real = old.next_real;
    a->imaginary = old.next_imaginary;
    a->next_real = old.real;
    a->next_imaginary = old.imaginary;
    a->stride *= 4;
    return a->stride < a->n;
}

static double verify(const void *state) {
    const transform *a = (const transform *)state;
    double squares[4] = {0};
    for (size_t k = 0; k < a->n; k += 4) {
        for (size_t lane = 0; lane < 4; lane++) {
            const double real = a->real[k + lane] - a->spectrum[k + lane];
            const double imaginary = a->imaginary[k + lane] - a->spectrum[a->n + k + lane];
            squares[lane] += real * real + imaginary * imaginary;
        }
    }
    return sqrt(squares[0] + squares[1] + squares[2] + squares[3]) / a->allowed_error;
}

/* w . (F x) = (F w) . x, with each complex sum reduced to the sum of its two parts. Unlike
 * Parseval's identity, it sees a flipped sign. A transform has at most 15 steps, so only its two
 * ends are checked. The threshold is a hundredth of what verification allows. */
static bool check(fl_stepper *run, void *state) {
    transform *a = (transform *)state;
    if (run->step == 0) {
        a->weighted_signal = sum_signal_pairs(run, a->n / 2 - 1, a) + sum_signal_ends(run, 2, a);
        return true;
    }
    return fabs(sum_spectrum_terms(run, a->n, a) - a->weighted_signal) <= a->allowed_error / 100;
}

FL_NAMED_KERNEL(fft) = {
    .version = FL_API_VERSION,
    .state_bytes = sizeof(transform),
    .criterion = "the spectrum within 1e-12 of the known one, in the 2-norm",
    .setup = set_up,
    .step = step,
    .verify = verify,
    .check = check,
};
