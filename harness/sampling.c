#include "harness/sampling.h"

#include "base/number.h"
#include "base/statistics.h"
#include "harness/shard.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>

typedef struct {
    enum {
        FLIP_BITS,
        RANDOM_VALUE,
        GIVEN_VALUE
    } kind;
    uint64_t flips;
    double value;
} fault_model;

typedef struct {
    uint64_t population;
    uint64_t allowed_bits;
    double share;
    fl_dtype dtype;
} stratum;

struct fl_sampler {
    fault_model model;
    uint64_t seed;
    uint64_t trials;
    bool exhaustive;
    stratum *strata;    /* one for each site */
    uint32_t *selected; /* the sites that get trials */
    size_t selected_count;
    size_t *order; /* of `selected`, in `round` */
    uint64_t round;
};

static bool parse_value(const char *text, double *value) {
    const char *name = text + (*text == '-');
    if (g_ascii_strcasecmp(name, "nan") == 0 || g_ascii_strcasecmp(name, "inf") == 0) {
        *value = g_ascii_strtod(text, NULL);
        return true;
    }
    return fl_parse_real(text, value);
}

static bool parse_fault_model(const char *text, fault_model *model, fl_error *error) {
    *model = (fault_model){.kind = FLIP_BITS, .flips = 1};
    bool valid = strcmp(text, "bit") == 0;
    if (strcmp(text, "random") == 0) {
        model->kind = RANDOM_VALUE;
        valid = true;
    } else if (g_str_has_prefix(text, "bits:")) {
        valid = fl_parse_count(text + strlen("bits:"), &model->flips) && model->flips >= 1 &&
                model->flips <= 64;
    } else if (g_str_has_prefix(text, "value:")) {
        model->kind = GIVEN_VALUE;
        valid = parse_value(text + strlen("value:"), &model->value);
    }
    return valid ||
           fl_fail(error, FL_BAD_INPUT, "expected bit, bits:N (1 to 64), random or value:X");
}

bool fl_check_fault_model(const char *text, fl_error *error) {
    fault_model unused;
    return parse_fault_model(text, &unused, error);
}

bool fl_can_list_faults(const fl_experiment *experiment) {
    fault_model model;
    fl_error unused;
    return parse_fault_model(fl_option_text(experiment, "fault-model"), &model, &unused) &&
           model.kind != RANDOM_VALUE && model.flips == 1;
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

static uint64_t count_bits(uint64_t mask) {
    return (uint64_t)__builtin_popcountll(mask);
}

/* The set bit that has `rank` set bits below it. */
static uint64_t nth_bit(uint64_t mask, uint64_t rank) {
    for (uint64_t i = 0; i < rank; i++) {
        mask &= mask - 1;
    }
    return mask & -mask;
}

/* Rounding is expected; saturation and overflow are not. */
static bool type_holds(fl_dtype dtype, double value) {
    const double held = fl_dtype_decode(dtype, fl_dtype_encode(dtype, value));
    if (!isfinite(held) || !isfinite(value)) {
        return held == value || (isnan(held) && isnan(value));
    }
    return fabs(held - value) <= fmax(0.5, fl_dtype_roundoff(dtype) * fabs(held));
}

/* Adds the bits that the option names for this site, held or not, to `named`. */
static bool allow_bits(fl_sampler *sampler, const char *bits, const fl_site *site, uint64_t *mask,
                       uint64_t *named, fl_error *error) {
    const uint64_t all = bit_run(0, top_bit(site));
    *mask = all;
    if (bits && sampler->model.kind == GIVEN_VALUE) {
        return fl_fail(error, FL_BAD_INPUT, "--bits cannot be used with --fault-model value:X");
    }
    if (bits && !parse_bits(bits, site, mask, error)) {
        return false;
    }
    *named |= *mask;
    *mask &= all;
    if (sampler->model.kind == GIVEN_VALUE && !type_holds(site->dtype, sampler->model.value)) {
        return fl_fail(error, FL_BAD_INPUT, "site %s holds %s, which has no value near %g",
                       site->name, fl_dtype_name(site->dtype), sampler->model.value);
    }
    if (count_bits(*mask) < sampler->model.flips) {
        return fl_fail(error, FL_BAD_INPUT,
                       "site %s holds %s, of which --bits leaves %d bits to flip; the fault model "
                       "needs %d",
                       site->name, fl_dtype_name(site->dtype), (int)count_bits(*mask),
                       (int)sampler->model.flips);
    }
    return true;
}

/* Marks the sites that --sites names. A pattern that names none is a typing mistake. */
static bool match_sites(const char *patterns, const fl_site *sites, size_t site_count,
                        bool *matched, fl_error *error) {
    g_auto(GStrv) globs = g_strsplit(patterns ? patterns : "*", ",", -1);
    for (char **glob = globs; *glob; glob++) {
        bool used = false;
        g_strstrip(*glob);
        for (size_t i = 0; i < site_count; i++) {
            if (strcmp(*glob, sites[i].name) == 0 || fnmatch(*glob, sites[i].name, 0) == 0) {
                matched[i] = true;
                used = true;
            }
        }
        if (!used) {
            return fl_fail(error, FL_BAD_INPUT, "no site matches '%s'; names run from %s to %s",
                           *glob, sites[0].name, sites[site_count - 1].name);
        }
    }
    return true;
}

static bool select_sites(fl_sampler *sampler, const fl_experiment *experiment, const fl_site *sites,
                         size_t site_count, fl_error *error) {
    if (site_count == 0) {
        return fl_fail(error, FL_BAD_INPUT, "the workload has no site where a fault can fall");
    }
    g_autofree bool *matched = g_new0(bool, site_count);
    if (!match_sites(fl_option_text(experiment, "sites"), sites, site_count, matched, error)) {
        return false;
    }
    uint64_t named = 0;
    uint64_t held = 0;
    double total = 0;
    for (size_t i = 0; i < site_count; i++) {
        total += matched[i] ? sites[i].weight : 0;
    }
    for (size_t i = 0; i < site_count; i++) {
        if (!matched[i]) {
            continue;
        }
        stratum *site = &sampler->strata[i];
        *site = (stratum){sites[i].population, 0, sites[i].weight / total, sites[i].dtype};
        sampler->selected[sampler->selected_count++] = (uint32_t)i;
        if (!allow_bits(sampler, fl_option_text(experiment, "bits"), &sites[i], &site->allowed_bits,
                        &named, error)) {
            return false;
        }
        held |= site->allowed_bits;
    }
    return named == held ||
           fl_fail(error, FL_BAD_INPUT, "--bits names bit %d, which no selected site's type has",
                   __builtin_ctzll(named & ~held));
}

static uint64_t faults_an_element(const fl_sampler *sampler, const stratum *site) {
    return sampler->model.kind == GIVEN_VALUE ? 1 : count_bits(site->allowed_bits);
}

static double count_every_fault(const fl_sampler *sampler) {
    double faults = 0;
    for (size_t i = 0; i < sampler->selected_count; i++) {
        const stratum *site = &sampler->strata[sampler->selected[i]];
        faults += (double)site->population * (double)faults_an_element(sampler, site);
    }
    return faults;
}

/* Whole rounds, until the effective sample size (see fl_weighted_proportion) is large enough.
 * Clopper-Pearson is wider than the normal formula by 1 / 2n, which 1 / W more trials make up. */
static double count_for_half_width(const fl_sampler *sampler, double half_width,
                                   double confidence) {
    if (half_width < 1e-6) {
        return INFINITY;
    }
    double largest_share = 0;
    for (size_t i = 0; i < sampler->selected_count; i++) {
        largest_share = fmax(largest_share, sampler->strata[sampler->selected[i]].share);
    }
    const double effective = (double)fl_sample_size(half_width, confidence) + 1 / half_width;
    return ceil(effective * largest_share) * (double)sampler->selected_count;
}

static bool check_size_options(const fl_experiment *experiment, fl_error *error) {
    const bool absolute = fl_option_given(experiment, "half-width");
    const bool relative = fl_option_given(experiment, "relative-half-width");
    const bool exhaustive = fl_option_flag(experiment, "exhaustive");
    if (fl_option_given(experiment, "trials") + absolute + relative + exhaustive > 1) {
        return fl_fail(error, FL_BAD_INPUT,
                       "give only one of -n, --half-width, --relative-half-width and --exhaustive");
    }
    if (fl_option_given(experiment, "max-trials") && !absolute && !relative) {
        return fl_fail(error, FL_BAD_INPUT,
                       "--max-trials needs --half-width or --relative-half-width");
    }
    if (exhaustive && !fl_can_list_faults(experiment)) {
        return fl_fail(error, FL_BAD_INPUT, "--exhaustive needs --fault-model bit or value:X");
    }
    if (fl_experiment_shard(experiment).count > 1 &&
        (relative || (absolute && fl_option_is(experiment, "sampling", "importance")))) {
        return fl_fail(error, FL_BAD_INPUT,
                       "a shard cannot tell when the whole campaign is precise enough; give -n%s",
                       relative ? "" : ", or --sampling uniform");
    }
    return true;
}

/* --half-width plans for the worst rate. Unequal weights can need more trials than that. */
static double count_trials(const fl_sampler *sampler, const fl_experiment *experiment) {
    const double round = (double)sampler->selected_count;
    const double most = fmax(floor((double)fl_option_count(experiment, "max-trials") / round), 1);
    if (sampler->exhaustive) {
        return count_every_fault(sampler);
    }
    if (fl_option_given(experiment, "relative-half-width") ||
        fl_option_given(experiment, "max-trials")) {
        return most * round;
    }
    if (!fl_option_given(experiment, "half-width")) {
        return (double)fl_option_count(experiment, "trials");
    }
    const double worst = count_for_half_width(sampler, fl_option_real(experiment, "half-width"),
                                              fl_option_real(experiment, "confidence"));
    return fl_option_is(experiment, "sampling", "importance") ? fmax(worst, most * round) : worst;
}

static bool size_campaign(fl_sampler *sampler, const fl_experiment *experiment, fl_error *error) {
    if (!check_size_options(experiment, error)) {
        return false;
    }
    const double trials = count_trials(sampler, experiment);
    if (trials > FL_MAX_TRIALS) {
        return fl_fail(error, FL_BAD_INPUT, "that takes %.3g trials, and the limit is %.3g", trials,
                       (double)FL_MAX_TRIALS);
    }
    sampler->trials = (uint64_t)trials;
    return true;
}

fl_sampler *fl_sampler_new(const fl_experiment *experiment, const fl_site *sites, size_t site_count,
                           fl_error *error) {
    g_autoptr(fl_sampler) sampler = g_new(fl_sampler, 1);
    *sampler = (fl_sampler){
        .seed = fl_option_count(experiment, "seed"),
        .exhaustive = fl_option_flag(experiment, "exhaustive"),
        .strata = g_new0(stratum, site_count),
        .selected = g_new(uint32_t, site_count),
        .order = g_new(size_t, site_count),
        .round = UINT64_MAX,
    };
    if (!parse_fault_model(fl_option_text(experiment, "fault-model"), &sampler->model, error) ||
        !select_sites(sampler, experiment, sites, site_count, error) ||
        !size_campaign(sampler, experiment, error)) {
        return NULL;
    }
    return g_steal_pointer(&sampler);
}

void fl_sampler_free(fl_sampler *sampler) {
    if (sampler) {
        g_free(sampler->strata);
        g_free(sampler->selected);
        g_free(sampler->order);
        g_free(sampler);
    }
}

uint64_t fl_sampler_trials(const fl_sampler *sampler) {
    return sampler->trials;
}

double fl_sampler_share(const fl_sampler *sampler, size_t site) {
    return sampler->strata[site].share;
}

static void set_mask(const fl_sampler *sampler, fl_fault *fault, uint64_t flipped) {
    const fault_model *model = &sampler->model;
    fault->replaces = model->kind == GIVEN_VALUE;
    fault->mask = fault->replaces
                      ? fl_dtype_encode(sampler->strata[fault->site].dtype, model->value)
                      : flipped;
    const bool single = model->kind == FLIP_BITS && model->flips == 1;
    fault->bit = (int16_t)(single ? __builtin_ctzll(flipped) : -1);
}

void fl_sampler_draw_bits(const fl_sampler *sampler, fl_random *random, fl_fault *fault) {
    const uint64_t allowed = sampler->strata[fault->site].allowed_bits;
    uint64_t flipped = 0;
    if (sampler->model.kind == RANDOM_VALUE) {
        while (flipped == 0) {
            flipped = fl_random_bits(random) & allowed;
        }
    } else {
        for (uint64_t i = 0; i < sampler->model.flips; i++) {
            const uint64_t left = allowed & ~flipped;
            flipped |= nth_bit(left, fl_random_below(random, count_bits(left)));
        }
    }
    set_mask(sampler, fault, flipped);
}

size_t fl_sampler_list_faults(const fl_sampler *sampler, uint32_t site,
                              fl_fault faults[FL_MOST_FAULTS_AN_ELEMENT]) {
    const size_t count = faults_an_element(sampler, &sampler->strata[site]);
    for (size_t i = 0; i < count; i++) {
        faults[i] = (fl_fault){.site = site};
        set_mask(sampler, &faults[i], nth_bit(sampler->strata[site].allowed_bits, i));
    }
    return count;
}

static fl_fault enumerate(const fl_sampler *sampler, uint64_t trial) {
    fl_fault fault = {.trial = trial};
    uint64_t rest = trial;
    for (size_t i = 0; i < sampler->selected_count; i++) {
        const stratum *site = &sampler->strata[sampler->selected[i]];
        const uint64_t each = faults_an_element(sampler, site);
        if (rest < site->population * each) {
            fault.site = sampler->selected[i];
            fault.position = rest / each;
            fault.weight =
                site->share * (double)sampler->trials / (double)(site->population * each);
            set_mask(sampler, &fault, nth_bit(site->allowed_bits, rest % each));
            break;
        }
        rest -= site->population * each;
    }
    return fault;
}

fl_fault fl_sampler_draw(fl_sampler *sampler, uint64_t trial) {
    if (sampler->exhaustive) {
        return enumerate(sampler, trial);
    }
    const uint64_t round = trial / sampler->selected_count;
    if (round != sampler->round) {
        fl_random shuffle = fl_random_stream(sampler->seed, "round", round);
        fl_random_permutation(&shuffle, sampler->order, sampler->selected_count);
        sampler->round = round;
    }
    fl_fault fault = {.trial = trial};
    fault.site = sampler->selected[sampler->order[trial % sampler->selected_count]];
    const stratum *site = &sampler->strata[fault.site];
    fl_random random = fl_random_stream(sampler->seed, "fault", trial);
    fault.weight = site->share * (double)sampler->selected_count;
    fault.position = fl_random_below(&random, site->population);
    fl_sampler_draw_bits(sampler, &random, &fault);
    return fault;
}
