#include "predictor/features/fate.h"

#include <math.h>

float fl_mean_log(const double *numbers, unsigned count, float *share) {
    float sum = 0;
    unsigned used = 0;
    for (unsigned i = 0; i < count; i++) {
        if (isnormal(numbers[i])) {
            int exponent = 0;
            const float fraction = (float)fabs(frexp(numbers[i], &exponent));
            sum += (float)exponent + log2f(fraction);
            used++;
        }
    }
    if (share) {
        *share = (float)used / (float)MAX(count, 1);
    }
    return sum / (float)MAX(used, 1);
}

fl_spread fl_spread_between(const fl_values *left, const fl_values *right) {
    const unsigned count = MIN(left->count, right->count);
    fl_spread spread = {.lowest = FL_DOWN - 1};
    if (fl_is_real(left->type)) {
        double sizes[FL_PICKS];
        double distances[FL_PICKS];
        for (unsigned i = 0; i < count; i++) {
            sizes[i] = fl_number(left, i);
            distances[i] = sizes[i] - fl_number(right, i);
        }
        spread.size = fl_mean_log(sizes, count, NULL);
        spread.distance = fl_mean_log(distances, count, &spread.differs);
        spread.distance = spread.differs > 0 ? spread.distance : spread.size;
        return spread;
    }
    for (unsigned i = 0; i < count; i++) {
        const int64_t apart = left->width == 1
                                  ? 1 - 2 * (int64_t)left->bits[i]
                                  : fl_signed(right->bits[i] - left->bits[i], left->width);
        if (apart != 0) {
            const uint64_t distance = apart < 0 ? -(uint64_t)apart : (uint64_t)apart;
            spread.classes[spread.count++] =
                (uint8_t)(63 - __builtin_clzll(distance) + (apart < 0 ? FL_DOWN : 0));
            spread.lowest = (uint8_t)MIN(spread.lowest, __builtin_ctzll(distance));
        }
    }
    unsigned different = 0;
    for (unsigned i = 0; i < count; i++) {
        different += left->bits[i] != right->bits[i];
    }
    spread.differs = (float)different / (float)MAX(count, 1);
    if (spread.count == 0) {
        spread.count = 1;
        spread.classes[0] = spread.lowest = left->type == FL_TYPE_POINTER ? 5 : 0;
        if (count > 0 && left->bits[0] == 1) {
            spread.classes[0] = FL_DOWN; /* a flag that is set */
        }
    }
    return spread;
}

fl_spread fl_spread_among(const fl_values *values) {
    fl_values turned = *values;
    for (unsigned i = 0; i < values->count; i++) {
        turned.bits[i] = values->bits[(i + 1) % values->count];
    }
    return fl_spread_between(values, &turned);
}

float fl_ramp_at(fl_ramp ramp, float log_error) {
    const float excess = ramp.gain + log_error;
    return excess >= 0 ? ramp.chance : excess < -12 ? 0 : ramp.chance * exp2f(excess);
}

static float either_way(const float *chances, unsigned bit) {
    return (chances[bit] + chances[FL_DOWN + bit]) / 2;
}

/* Another value differs in the bits below its distance too, which counts where high bits are
 * masked.
 */
fl_chances fl_class_wrong(const fl_class_fates *fates, const fl_spread *spread) {
    fl_chances sum = {0};
    for (unsigned i = 0; i < spread->count; i++) {
        const unsigned top = spread->classes[i];
        const unsigned lowest = (top & FL_DOWN) + spread->lowest;
        sum.sdc += MAX(fates->sdc[top], MAX(fates->sdc[(top + lowest) / 2], fates->sdc[lowest]));
        sum.crash += fates->crash[top];
    }
    const float count = (float)MAX(spread->count, 1);
    return (fl_chances){sum.sdc / count, sum.crash / count};
}

fl_chances fl_real_wrong(const fl_real_fate *fate, const fl_spread *spread) {
    return (fl_chances){fl_ramp_at(fate->sdc, spread->distance),
                        fl_ramp_at(fate->crash, spread->distance)};
}

void fl_ramps_add(fl_ramps *all, fl_ramp ramp, float reach) {
    all->largest = MAX(all->largest, ramp.chance);
    ramp.chance *= reach;
    all->sum += ramp.chance;
    if (ramp.chance < 1e-4F) {
        return;
    }
    unsigned at = MIN(all->count, FL_MOST_RAMPS - 1);
    if (all->count == FL_MOST_RAMPS) {
        const fl_ramp last = all->ramps[at];
        const float chance = last.chance + ramp.chance;
        ramp = (fl_ramp){chance, (last.gain * last.chance + ramp.gain * ramp.chance) / chance};
    }
    all->count = at + 1;
    for (; at > 0 && all->ramps[at - 1].gain < ramp.gain; at--) {
        all->ramps[at] = all->ramps[at - 1];
    }
    all->ramps[at] = ramp;
}

/* The most sensitive uses fill the chance first. Their mean gain keeps the number of bits that
 * count, which is what a flip sees. */
fl_ramp fl_ramps_join(const fl_ramps *all, bool adds_up) {
    const float chance = MIN(all->sum, all->largest);
    float filled = 0;
    float weighted = 0;
    float extra = 0;
    for (unsigned i = 0; i < all->count; i++) {
        const fl_ramp each = all->ramps[i];
        const float taken = MIN(each.chance, chance - filled);
        filled += taken;
        weighted += taken * each.gain;
        if (adds_up && taken < each.chance && filled > 0) {
            extra += (each.chance - taken) * exp2f(fminf(each.gain - weighted / filled, 0));
        }
    }
    return filled > 0
               ? (fl_ramp){filled, weighted / filled + (extra > 0 ? log2f(1 + extra / filled) : 0)}
               : (fl_ramp){0};
}

void fl_real_as_classes(const fl_real_fate *real, float size, unsigned width, fl_class_fates *out) {
    *out = (fl_class_fates){0};
    for (unsigned bit = 0; bit < width; bit++) {
        const float error = size + (float)MIN((int)bit - fl_mantissa_bits(width), 0);
        out->sdc[bit] = out->sdc[FL_DOWN + bit] = fl_ramp_at(real->sdc, error);
        out->crash[bit] = out->crash[FL_DOWN + bit] = fl_ramp_at(real->crash, error);
    }
}

static fl_ramp ramp_of(const float *chances, float size, unsigned width) {
    const int mantissa = fl_mantissa_bits(width);
    float largest = 0;
    float bits = 0;
    for (unsigned bit = 0; bit < width; bit++) {
        largest = fmaxf(largest, either_way(chances, bit));
        bits += (int)bit < mantissa ? either_way(chances, bit) : 0;
    }
    return largest > 0 ? (fl_ramp){largest, bits / largest - size} : (fl_ramp){0};
}

fl_real_fate fl_classes_as_real(const fl_class_fates *fates, float size, unsigned width) {
    return (fl_real_fate){ramp_of(fates->sdc, size, width), ramp_of(fates->crash, size, width)};
}

fl_chances fl_flip_integers(const fl_class_fates *fates, const fl_values *values) {
    fl_chances sum = {0};
    for (unsigned bit = 0; bit < values->width; bit++) {
        unsigned set = 0;
        for (unsigned i = 0; i < values->count; i++) {
            set += (unsigned)(values->bits[i] >> bit & 1);
        }
        const float down = (float)set / (float)MAX(values->count, 1);
        sum.sdc += (1 - down) * fates->sdc[bit] * (1 - fates->crash[bit]) +
                   down * fates->sdc[FL_DOWN + bit] * (1 - fates->crash[FL_DOWN + bit]);
        sum.crash += (1 - down) * fates->crash[bit] + down * fates->crash[FL_DOWN + bit];
    }
    return (fl_chances){sum.sdc / (float)values->width, sum.crash / (float)values->width};
}

typedef struct {
    int mantissa; /* numbers of bits */
    int exponent;
    int field; /* the exponent as it is stored */
    int power;
} real_parts;

static real_parts take_apart(uint64_t bits, unsigned width) {
    real_parts parts = {.mantissa = fl_mantissa_bits(width)};
    parts.exponent = width == 32 ? 8 : 11;
    parts.field = (int)(bits >> parts.mantissa & fl_low_bits((unsigned)parts.exponent));
    parts.power = parts.field - (1 << (parts.exponent - 1)) + 1;
    return parts;
}

/* Each bit below the first that always counts does so half as often as the one above. */
static float mantissa_bits_that_count(float gain, real_parts parts) {
    const float above = gain + (float)parts.power;
    return above < 0 ? exp2f(above) : fminf(above + 1, (float)parts.mantissa);
}

static float flip_real(fl_ramp ramp, const fl_values *values) {
    float sum = 0;
    for (unsigned i = 0; ramp.chance > 0 && i < values->count; i++) {
        const real_parts parts = take_apart(values->bits[i], values->width);
        const float whole = fl_ramp_at(ramp, (float)parts.power);
        sum += ramp.chance * mantissa_bits_that_count(ramp.gain, parts) +
               fl_ramp_at(ramp, (float)parts.power + 1);
        for (int bit = 0; bit < parts.exponent; bit++) {
            sum += parts.field >> bit & 1 ? whole
                                          : fl_ramp_at(ramp, (float)(parts.power + (1 << bit)));
        }
    }
    return sum / (float)(MAX(values->count, 1) * values->width);
}

fl_chances fl_flip_reals(const fl_real_fate *fate, const fl_values *values) {
    const float crash = flip_real(fate->crash, values);
    return (fl_chances){flip_real(fate->sdc, values) * (1 - crash), crash};
}

float fl_tolerated_mantissa(fl_ramp ramp, const fl_values *values) {
    float sum = 0;
    for (unsigned i = 0; ramp.chance > 0 && i < values->count; i++) {
        const real_parts parts = take_apart(values->bits[i], values->width);
        sum += mantissa_bits_that_count(ramp.gain, parts) / (float)parts.mantissa;
    }
    return 1 - sum / (float)MAX(values->count, 1);
}
