#include "harness/fault_model.h"

#include "base/number.h"

#include <math.h>
#include <string.h>

static bool parse_value(const char *text, double *value) {
    const char *name = text + (*text == '-');
    if (g_ascii_strcasecmp(name, "nan") == 0 || g_ascii_strcasecmp(name, "inf") == 0) {
        *value = g_ascii_strtod(text, NULL);
        return true;
    }
    return fl_parse_real(text, value);
}

static bool parse_fault_model(const char *text, fl_fault_model *model, fl_error *error) {
    *model = (fl_fault_model){.kind = FL_FLIP_BITS, .flips = 1};
    bool valid = strcmp(text, "bit") == 0;
    if (strcmp(text, "random") == 0) {
        model->kind = FL_RANDOM_VALUE;
        valid = true;
    } else if (g_str_has_prefix(text, "bits:")) {
        valid = fl_parse_count(text + strlen("bits:"), &model->flips) && model->flips >= 1 &&
                model->flips <= 64;
    } else if (g_str_has_prefix(text, "value:")) {
        model->kind = FL_GIVEN_VALUE;
        valid = parse_value(text + strlen("value:"), &model->value);
    }
    return valid ||
           fl_fail(error, FL_BAD_INPUT, "expected bit, bits:N (1 to 64), random or value:X");
}

bool fl_check_fault_model(const char *text, fl_error *error) {
    fl_fault_model unused;
    return parse_fault_model(text, &unused, error);
}

fl_fault_model fl_experiment_fault_model(const fl_experiment *experiment) {
    fl_fault_model model;
    fl_error unused;
    parse_fault_model(fl_option_text(experiment, "fault-model"), &model, &unused);
    return model;
}

bool fl_can_list_faults(const fl_experiment *experiment) {
    const fl_fault_model model = fl_experiment_fault_model(experiment);
    return model.kind != FL_RANDOM_VALUE && model.flips == 1;
}

static uint64_t bit_run(uint64_t first, uint64_t last) {
    return (UINT64_MAX >> (63 - last)) & (UINT64_MAX << first);
}

static uint64_t top_bit(const fl_site *site) {
    return (site->width > 0 ? site->width : 8 * fl_dtype_size(site->dtype)) - 1;
}

static bool parse_bit_group(const char *text, const fl_site *site, uint64_t *mask) {
    const uint64_t sign = top_bit(site);
    const uint64_t mantissa = MIN(sign, fl_dtype_mantissa_bits(site->dtype));
    if (strcmp(text, "sign") == 0) {
        *mask = bit_run(sign, sign);
    } else if (strcmp(text, "exponent") == 0) {
        *mask = (UINT64_C(1) << sign) - (UINT64_C(1) << mantissa);
    } else if (strcmp(text, "mantissa") == 0) {
        *mask = (UINT64_C(1) << mantissa) - 1;
    } else {
        g_auto(GStrv) ends = g_strsplit(text, "-", 2);
        uint64_t first = 0;
        uint64_t last = 0;
        if (!ends[0] || !fl_parse_count(g_strstrip(ends[0]), &first) ||
            !fl_parse_count(ends[1] ? g_strstrip(ends[1]) : ends[0], &last) || first > last ||
            last > 63) {
            return false;
        }
        *mask = bit_run(first, last);
    }
    return true;
}

static bool parse_bits(const char *text, const fl_site *site, uint64_t *mask, fl_error *error) {
    g_auto(GStrv) groups = g_strsplit(text, ",", -1);
    *mask = 0;
    for (char **group = groups; *group; group++) {
        uint64_t part = 0;
        if (!parse_bit_group(g_strstrip(*group), site, &part)) {
            return fl_fail(error, FL_BAD_INPUT,
                           "expected bits or runs from 0 to 63, sign, exponent or mantissa, with "
                           "commas between them");
        }
        *mask |= part;
    }
    return true;
}

bool fl_check_bits(const char *text, fl_error *error) {
    uint64_t unused = 0;
    return parse_bits(text, &(fl_site){.dtype = FL_FP64}, &unused, error);
}

/* Rounding is expected; saturation and overflow are not. */
static bool type_holds(fl_dtype dtype, double value) {
    const double held = fl_dtype_decode(dtype, fl_dtype_encode(dtype, value));
    if (!isfinite(held) || !isfinite(value)) {
        return held == value || (isnan(held) && isnan(value));
    }
    return fabs(held - value) <= fmax(0.5, fl_dtype_roundoff(dtype) * fabs(held));
}

bool fl_allow_bits(const fl_fault_model *model, const char *bits, const fl_site *site,
                   uint64_t *mask, uint64_t *named, fl_error *error) {
    const uint64_t all = bit_run(0, top_bit(site));
    *mask = all;
    if (bits && model->kind == FL_GIVEN_VALUE) {
        return fl_fail(error, FL_BAD_INPUT, "--bits cannot be used with --fault-model value:X");
    }
    if (bits && !parse_bits(bits, site, mask, error)) {
        return false;
    }
    *named |= *mask;
    *mask &= all;
    if (model->kind == FL_GIVEN_VALUE && !type_holds(site->dtype, model->value)) {
        return fl_fail(error, FL_BAD_INPUT, "site %s holds %s, which has no value near %g",
                       site->name, fl_dtype_name(site->dtype), model->value);
    }
    const int count = __builtin_popcountll(*mask);
    if ((uint64_t)count < model->flips) {
        return fl_fail(error, FL_BAD_INPUT,
                       "site %s holds %s, of which --bits leaves %d bits to flip; the fault model "
                       "needs %d",
                       site->name, fl_dtype_name(site->dtype), count, (int)model->flips);
    }
    return true;
}
