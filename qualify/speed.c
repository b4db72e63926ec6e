/* The rules on speed. Cores are not held to one another, since a processor may have two kinds. */
#include "qualify/verdict.h"

#include <math.h>

/* A core loses up to half of its speed to a busy sibling thread, even by processor time. */
static const double least_for_gpu = 0.8;
static const double least_for_core = 0.45;

/* Sets `member` in the device and in each test that can be compared. */
static double compare(json_t *device, const fl_yardstick *yardstick, const char *member) {
    FL_EACH(test, device, "tests") {
        json_object_set_new(test, member, json_real(fl_test_speed(yardstick, device, test)));
    }
    const double speed = fl_device_speed(yardstick, device);
    json_object_set_new(device, member, json_real(speed));
    return speed;
}

static void judge_speed(json_t *device, double speed, double least, const char *whose) {
    if (!(speed < least)) {
        return;
    }
    const bool shared = fl_largest_sample(device, "processes") > 1;
    g_autofree char *limit =
        json_object_get(device, "power_limit_w")
            ? g_strdup_printf(" Its power limit is %.0f W.", fl_number_in(device, "power_limit_w"))
            : NULL;
    fl_add_reason(device, shared ? FL_INCONCLUSIVE : FL_FAIL, "slow",
                  "It ran at %.0f%% of the speed of %s, and a pass needs %.0f%%.%s%s",
                  floor(100 * speed), whose, 100 * least,
                  shared ? " Another process was using it." : "", limit ?: "");
}

void fl_judge_speed(json_t *device, const json_t *devices, const fl_yardstick *reference,
                    double least_speed) {
    const bool is_gpu = fl_text_is(device, "kind", "gpu");
    const double least = least_speed > 0 ? least_speed : is_gpu ? least_for_gpu : least_for_core;
    g_autoptr(fl_yardstick) peers = fl_yardstick_new(is_gpu ? devices : NULL, device, false);
    const double of_peers = compare(device, peers, "speed_of_peers");
    const double of_reference = reference ? compare(device, reference, "speed_of_reference") : NAN;
    judge_speed(device, of_peers, least, "the node's other GPUs");
    judge_speed(device, of_reference, least, "the reference");
    if (reference && isnan(of_reference)) {
        fl_add_reason(device, FL_INCONCLUSIVE, "reference",
                      "The reference has no device of this model that ran the same load tests at "
                      "the same sizes.");
    }
    if (isnan(of_peers) && isnan(of_reference)) {
        fl_add_sentence(device, "not_tested", "Speed: there was nothing like it to compare with.");
    }
}
