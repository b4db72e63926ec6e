#include "qualify/proof.h"

enum {
    MULTI_BIT_FAULTS = 8,
    GROSS_ERROR = 1000 /* far outside the tolerance of every verification */
};

typedef struct {
    fl_drill *drill;
    uint64_t step;
    size_t region;
    size_t element;
} site;

static void *address_of(site at, size_t *size) {
    const fl_region *region = fl_drill_region(at.drill, at.region);
    *size = fl_dtype_size(region->dtype);
    return fl_offset(region->memory, at.element * *size);
}

static uint64_t read_bits(site at) {
    fl_device *device = at.drill->rig->device;
    size_t size = 0;
    const void *address = address_of(at, &size);
    uint64_t bits = 0;
    device->ops->download(device, &bits, address, size);
    return bits;
}

static void write_bits(site at, uint64_t bits) {
    fl_device *device = at.drill->rig->device;
    size_t size = 0;
    void *address = address_of(at, &size);
    device->ops->upload(device, address, &bits, size);
}

/* Takes the planted fault out of what was found, and says whether it was there. */
static bool take_finding(fl_findings *found, site at, uint64_t flipped) {
    const size_t byte = at.element * fl_dtype_size(fl_drill_region(at.drill, at.region)->dtype);
    const size_t kept = MIN(found->offered, FL_MAX_FINDINGS);
    for (size_t i = 0; i < kept; i++) {
        const fl_finding *finding = &found->findings[i];
        if (finding->region == at.region && finding->word == byte / 8 &&
            (finding->expected ^ finding->actual) == flipped << byte % 8 * 8) {
            found->findings[i] = found->findings[kept - 1];
            found->offered = kept - 1;
            found->wrong_words--;
            return true;
        }
    }
    return false;
}

static bool plant(site at, uint64_t flipped, fl_catches *catches, fl_findings *stray) {
    const uint64_t right = read_bits(at);
    write_bits(at, right ^ flipped);
    at.drill->check(at.drill, at.step, at.region);
    write_bits(at, right);
    if (!fl_drill_collect(at.drill, stray)) {
        return false;
    }
    catches->planted++;
    catches->caught += take_finding(stray, at, flipped);
    return stray->wrong_words == 0;
}

/* The host's verification has a tolerance, so it is owed only a gross fault. */
static void plant_for_host(site at, fl_catches *catches) {
    const fl_dtype dtype = fl_drill_region(at.drill, at.region)->dtype;
    const uint64_t right = read_bits(at);
    write_bits(at, fl_dtype_encode(dtype, fl_dtype_decode(dtype, right) + GROSS_ERROR));
    at.drill->verify(at.drill, at.step);
    write_bits(at, right);
    fl_findings found;
    if (fl_drill_collect(at.drill, &found)) {
        catches->planted++;
        catches->caught += found.wrong_words > 0;
    }
}

/* The first two faults fall on the result's first and last elements. */
static site draw_site(fl_drill *drill, uint64_t step, unsigned fault, fl_random *random) {
    const size_t last = drill->regions->len - 1;
    if (fault < 2) {
        return (site){drill, step, fault * last,
                      fault * (fl_drill_region(drill, last)->elements - 1)};
    }
    const size_t region = fl_random_below(random, last + 1);
    return (site){drill, step, region,
                  fl_random_below(random, fl_drill_region(drill, region)->elements)};
}

/* Two and three bits, then a NaN or -1, then random values. */
static uint64_t draw_bits(site at, unsigned fault, unsigned width, fl_random *random) {
    const uint64_t all = width < 64 ? ((uint64_t)1 << width) - 1 : UINT64_MAX;
    uint64_t flipped = fault == 2 ? ~read_bits(at) & all : 0;
    while (__builtin_popcountll(flipped) < (fault == 1 ? 3 : 2)) {
        flipped |= fault < 2 ? (uint64_t)1 << fl_random_below(random, width)
                             : fl_random_bits(random) & all;
    }
    return flipped;
}

void fl_prove(fl_drill *drill, uint64_t step, fl_random random, fl_proof *proof,
              fl_findings *stray) {
    const fl_region *first = fl_drill_region(drill, 0);
    const unsigned width = 8 * (unsigned)fl_dtype_size(first->dtype);
    for (unsigned bit = 0; bit < width; bit++) {
        if (!plant(draw_site(drill, step, bit, &random), (uint64_t)1 << bit, &proof->single_bit,
                   stray)) {
            return;
        }
    }
    for (unsigned fault = 0; fault < MULTI_BIT_FAULTS; fault++) {
        const site at = draw_site(drill, step, fault, &random);
        if (!plant(at, draw_bits(at, fault, width, &random), &proof->multi_bit, stray)) {
            return;
        }
    }
    if (drill->references > 0) {
        plant_for_host((site){drill, step, 0, first->elements / 2}, &proof->multi_bit);
    }
}
