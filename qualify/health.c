/* The rules on telemetry. Only what changes during the run counts against a device, but for a
 * failed remapping, after which its memory cannot be repaired. */
#include "qualify/verdict.h"

#include <math.h>

/* NaN if no sample has the counter. Someone may clear it during the run. */
static double rise_of(const json_t *device, const char *name) {
    double last = NAN;
    double rise = NAN;
    FL_EACH(sample, device, "telemetry") {
        if (json_object_get(sample, name)) {
            rise = fmax(rise, 0) + fmax(fl_number_in(sample, name) - last, 0);
            last = fl_number_in(sample, name);
        }
    }
    return rise;
}

static void judge_memory(json_t *device) {
    const double uncorrected = rise_of(device, "uncorrected");
    if (uncorrected > 0) {
        fl_add_reason(device, FL_FAIL, "ecc", "New uncorrectable ECC errors: %.0f.", uncorrected);
    } else if (isnan(uncorrected)) {
        fl_add_sentence(device, "not_tested", "ECC counts: ECC is off, or NVML gives none.");
    } else if (fl_largest_sample(device, "uncorrected") > 0) {
        fl_add_sentence(device, "notes", "Uncorrectable ECC errors from before this run: %.0f.",
                        fl_largest_sample(device, "uncorrected"));
    }
    if (rise_of(device, "corrected") > 0) {
        fl_add_sentence(device, "notes", "Errors that ECC corrected during this run: %.0f.",
                        rise_of(device, "corrected"));
    }
    const double remapped = rise_of(device, "remapped_uncorrected");
    if (remapped > 0) {
        fl_add_reason(device, FL_FAIL, "ecc", "Rows newly remapped for uncorrectable errors: %.0f.",
                      remapped);
    } else if (isnan(remapped)) {
        fl_add_sentence(device, "not_tested", "Remapped rows: NVML gives no count.");
    }
    if (fl_largest_sample(device, "remap_failed") > 0) {
        fl_add_reason(device, FL_FAIL, "ecc", "It has failed to remap a bad row of its memory.");
    }
    if (fl_largest_sample(device, "remap_pending") > 0) {
        fl_add_sentence(device, "notes", "A row is waiting to be remapped, which takes a reset.");
    }
}

/* The software power cap is left out: a healthy card runs at it under these loads. */
static void note_throttling(json_t *device) {
    static const struct {
        json_int_t mask;
        const char *cause;
    } causes[] = {{0x60, "heat"}, {0x80, "the power brake"}, {0x08, "a hardware slowdown"}};
    for (size_t i = 0; i < G_N_ELEMENTS(causes); i++) {
        size_t count = 0;
        FL_EACH(sample, device, "telemetry") {
            count +=
                (json_integer_value(json_object_get(sample, "throttling")) & causes[i].mask) != 0;
        }
        if (count > 0) {
            fl_add_sentence(device, "notes", "It was throttled by %s in %zu of %zu samples.",
                            causes[i].cause, count,
                            json_array_size(json_object_get(device, "telemetry")));
        }
    }
}

void fl_judge_health(json_t *device) {
    if (json_object_get(device, "telemetry_trouble")) {
        fl_add_reason(device, FL_INCONCLUSIVE, "telemetry", "Its ECC errors were not watched: %s.",
                      fl_text_in(device, "telemetry_trouble"));
        return;
    }
    if (!fl_text_is(device, "kind", "gpu")) {
        return;
    }
    if (!isnan(fl_largest_sample(device, "lost"))) {
        fl_add_reason(device, FL_FAIL, "lost", "It fell off the bus.");
    }
    judge_memory(device);
    note_throttling(device);
    if (json_is_true(json_object_get(device, "mig"))) {
        fl_add_sentence(device, "not_tested", "The rest of the card: this is one MIG instance.");
    }
}
