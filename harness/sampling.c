#include "harness/sampling.h"

#include "harness/fault_model.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>

typedef struct {
    uint64_t population;
    uint64_t allowed_bits;
    double share;
    fl_dtype dtype;
} stratum;

struct fl_sampler {
    fl_fault_model model;
    uint64_t seed;
    uint64_t trials;
    bool exhaustive;
    stratum *strata;    /* one for each site */
    uint32_t *selected; /* the sites that get trials */
    size_t selected_count;
    size_t *order; /* of `selected`, in `round` */
    uint64_t round;
};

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
        if (!fl_allow_bits(&sampler->model, fl_option_text(experiment, "bits"), &sites[i],
                           &site->allowed_bits, &named, error)) {
            return false;
        }
        held |= site->allowed_bits;
    }
    return named == held ||
           fl_fail(error, FL_BAD_INPUT, "--bits names bit %d, which no selected site's type has",
                   __builtin_ctzll(named & ~held));
}

static uint64_t faults_an_element(const fl_sampler *sampler, const stratum *site) {
    return sampler->model.kind == FL_GIVEN_VALUE ? 1 : count_bits(site->allowed_bits);
}

static fl_fault_space space_of(const fl_sampler *sampler) {
    fl_fault_space space = {.sites = sampler->selected_count};
    for (size_t i = 0; i < sampler->selected_count; i++) {
        const stratum *site = &sampler->strata[sampler->selected[i]];
        space.largest_share = fmax(space.largest_share, site->share);
        space.faults += (double)site->population * (double)faults_an_element(sampler, site);
    }
    return space;
}

fl_sampler *fl_sampler_new(const fl_experiment *experiment, const fl_site *sites, size_t site_count,
                           fl_error *error) {
    g_autoptr(fl_sampler) sampler = g_new(fl_sampler, 1);
    *sampler = (fl_sampler){
        .model = fl_experiment_fault_model(experiment),
        .seed = fl_option_count(experiment, "seed"),
        .exhaustive = fl_option_flag(experiment, "exhaustive"),
        .strata = g_new0(stratum, site_count),
        .selected = g_new(uint32_t, site_count),
        .order = g_new(size_t, site_count),
        .round = UINT64_MAX,
    };
    if (!select_sites(sampler, experiment, sites, site_count, error) ||
        !fl_size_campaign(experiment, space_of(sampler), &sampler->trials, error)) {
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
    const fl_fault_model *model = &sampler->model;
    fault->replaces = model->kind == FL_GIVEN_VALUE;
    fault->mask = fault->replaces
                      ? fl_dtype_encode(sampler->strata[fault->site].dtype, model->value)
                      : flipped;
    const bool single = model->kind == FL_FLIP_BITS && model->flips == 1;
    fault->bit = (int16_t)(single ? __builtin_ctzll(flipped) : -1);
}

void fl_sampler_draw_bits(const fl_sampler *sampler, fl_random *random, fl_fault *fault) {
    const uint64_t allowed = sampler->strata[fault->site].allowed_bits;
    uint64_t flipped = 0;
    if (sampler->model.kind == FL_RANDOM_VALUE) {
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
