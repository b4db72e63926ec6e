#include "qualify/diagnosis.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    REPLAYS = 4,
    MOST_SHOWN = 8
};

static json_t *bits_json(uint64_t bits, size_t size) {
    return json_sprintf("0x%0*" PRIx64, (int)(2 * size), bits);
}

/* A verification expects only a nearby value, so the bits that differ from it say nothing. */
static const char *kind_of(fl_dtype dtype, uint64_t expected, uint64_t actual, bool verified) {
    if (isnan(fl_dtype_decode(dtype, actual))) {
        return "NaN";
    }
    if (verified) {
        return "outside tolerance";
    }
    return __builtin_popcountll(expected ^ actual) == 1 ? "one bit" : "several bits";
}

/* The first wrong element of the word. */
static json_t *describe_element(const fl_region *region, const fl_finding *finding, bool verified) {
    const size_t size = fl_dtype_size(region->dtype);
    const size_t part = (size_t)__builtin_ctzll(finding->expected ^ finding->actual) / 8 / size;
    const size_t element = finding->word * 8 / size + part;
    const uint64_t expected = fl_bits_at(region->dtype, &finding->expected, part);
    const uint64_t actual = fl_bits_at(region->dtype, &finding->actual, part);
    const char *kind = kind_of(region->dtype, expected, actual, verified);
    json_t *error = json_pack("{ss ss sI so so}", "kind", kind, "buffer", region->name, "element",
                              (json_int_t)region->first + (json_int_t)element, "expected",
                              bits_json(expected, size), "actual", bits_json(actual, size));
    if (region->columns) {
        json_object_set_new(error, "row", json_integer((json_int_t)(element / region->columns)));
        json_object_set_new(error, "column", json_integer((json_int_t)(element % region->columns)));
    }
    if (strcmp(kind, "one bit") == 0) {
        json_object_set_new(error, "bit", json_integer(__builtin_ctzll(expected ^ actual)));
    }
    return error;
}

/* A faulty device may have written anything in its log. */
static bool names_a_word(const fl_drill *drill, const fl_finding *finding) {
    return finding->region < drill->regions->len && finding->expected != finding->actual &&
           finding->word < fl_region_words(fl_drill_region(drill, finding->region));
}

static json_t *describe(fl_drill *drill, const fl_findings *found, bool verified) {
    json_t *errors = json_array();
    for (size_t i = 0; i < CLAMP(found->offered, 1, MOST_SHOWN); i++) {
        const fl_finding *finding = &found->findings[i];
        const bool placed = names_a_word(drill, finding);
        json_t *error =
            placed ? describe_element(fl_drill_region(drill, finding->region), finding, verified)
                   : json_pack("{ss}", "kind", verified ? "verification" : "check");
        json_object_update_new(error, json_pack("{sI sI ss}", "step", (json_int_t)finding->step,
                                                "wrong_words", (json_int_t)found->wrong_words,
                                                "persistence", "unknown"));
        if (placed && drill->explain) {
            drill->explain(drill, finding, error);
        }
        json_array_append_new(errors, error);
    }
    return errors;
}

static int compare_places(const void *left, const void *right) {
    const uint64_t *ours = left;
    const uint64_t *theirs = right;
    size_t i = 0;
    while (i < 2 && ours[i] == theirs[i]) { /* the step, the region, the word */
        i++;
    }
    return (ours[i] > theirs[i]) - (ours[i] < theirs[i]);
}

/* The number of replays that went wrong, or -1 if they could not be run. */
static int replay(fl_drill *drill, uint64_t step, bool verified, bool *alike,
                  const fl_findings *first) {
    int wrong = 0;
    for (int i = 0; i < REPLAYS; i++) {
        drill->produce(drill, step ^ 1);
        if (verified) {
            drill->produce(drill, step);
            drill->verify(drill, step);
        } else {
            fl_drill_queue(drill, step, 1);
        }
        fl_findings found;
        if (!fl_drill_collect(drill, &found)) {
            return -1;
        }
        wrong += found.wrong_words > 0;
        *alike = *alike && found.wrong_words == first->wrong_words;
    }
    return wrong;
}

static void blame_reference(json_t *error, uint64_t references) {
    json_auto_t *expected = json_incref(json_object_get(error, "expected"));
    json_object_set(error, "expected", json_object_get(error, "actual"));
    json_object_set(error, "actual", expected);
    const json_int_t step = json_integer_value(json_object_get(error, "step"));
    json_object_set_new(error, "step", json_integer(step % (json_int_t)references));
}

void fl_diagnose(fl_drill *drill, const fl_findings *found, bool verified) {
    fl_findings sorted = *found;
    qsort(sorted.findings, MIN(sorted.offered, FL_MAX_FINDINGS), sizeof *sorted.findings,
          compare_places);
    json_auto_t *errors = describe(drill, &sorted, verified);
    drill->rig->report(drill->rig, json_deep_copy(errors), false);

    const uint64_t step = sorted.findings[0].step;
    bool alike = true;
    int wrong = replay(drill, step, verified, &alike, found);
    if (wrong < 0) {
        return;
    }
    /* A reference that no step has repeated, and that all replays contradict alike, is itself
     * the one wrong result. */
    const bool outvoted =
        !verified && step < 2 * (uint64_t)drill->references && wrong == REPLAYS && alike;
    wrong = outvoted ? 0 : wrong;
    const char *persistence = wrong == 0         ? "transient"
                              : wrong == REPLAYS ? "permanent"
                                                 : "intermittent";
    for (size_t i = 0; i < json_array_size(errors); i++) {
        json_t *error = json_array_get(errors, i);
        if (outvoted && json_object_get(error, "expected")) {
            blame_reference(error, drill->references);
        }
        json_object_update_new(error, json_pack("{ss si si}", "persistence", persistence, "replays",
                                                REPLAYS, "wrong_replays", wrong));
    }
    drill->rig->report(drill->rig, g_steal_pointer(&errors), true);
}
