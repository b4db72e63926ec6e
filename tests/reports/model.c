#include "reports/model/knapsack.h"
#include "reports/model/tally.h"

#include <criterion/criterion.h>

enum {
    ITEMS = 9,
    IMAGES = 150
};

static fl_item total_of(const fl_item *items, unsigned members) {
    fl_item total = {.required = true};
    for (unsigned i = 0; i < ITEMS; i++) {
        const bool member = members >> i & 1;
        total.benefit += member ? items[i].benefit : 0;
        total.cost += member ? items[i].cost : 0;
        total.required &= member || !items[i].required;
    }
    return total;
}

static unsigned members_of(const bool *set) {
    unsigned members = 0;
    for (unsigned i = 0; i < ITEMS; i++) {
        members |= (unsigned)set[i] << i;
    }
    return members;
}

static bool is_matched(const GPtrArray *sets, const fl_item *items, fl_item rival) {
    for (guint i = 0; i < sets->len; i++) {
        const fl_item total = total_of(items, members_of(sets->pdata[i]));
        if (total.required && total.benefit >= rival.benefit - 1e-12 &&
            total.cost <= rival.cost + 0.01) {
            return true;
        }
    }
    return false;
}

Test(knapsack, no_set_found_by_brute_force_beats_the_frontier) {
    for (uint64_t seed = 0; seed < 30; seed++) {
        fl_random random = fl_random_stream(seed, "test", 0);
        fl_item items[ITEMS];
        for (size_t i = 0; i < ITEMS; i++) {
            items[i] =
                (fl_item){fl_random_unit(&random), fl_random_unit(&random), i == seed % ITEMS};
        }
        g_autoptr(GPtrArray) sets = fl_knapsack_frontier(items, ITEMS);
        bool all_matched = true;
        for (unsigned members = 0; members < 1U << ITEMS; members++) {
            const fl_item rival = total_of(items, members);
            all_matched &= !rival.required || is_matched(sets, items, rival);
        }
        cr_expect(all_matched);
        cr_expect_eq(members_of(sets->pdata[0]), (1U << ITEMS) - 1);
        cr_expect_eq(members_of(sets->pdata[sets->len - 1]), 1U << seed % ITEMS);
    }
}

/* One image in twenty is fragile, and has most of the mismatches. */
Test(images, the_second_interval_holds_the_populations_rate_where_the_first_does_not) {
    const double truth = 0.05 * 0.1 + 0.95 * 0.001;
    int held[2] = {0};
    for (uint64_t seed = 0; seed < 300; seed++) {
        fl_random random = fl_random_stream(seed, "test", 0);
        fl_share images[IMAGES] = {0};
        double events = 0;
        for (size_t i = 0; i < IMAGES; i++) {
            const double rate = fl_random_unit(&random) < 0.05 ? 0.1 : 0.001;
            for (size_t trial = 0; trial < 400; trial++) {
                const bool event = fl_random_unit(&random) < rate;
                fl_weights_add(event ? &images[i].events : &images[i].others, 1);
            }
            events += images[i].events.sum;
        }
        const fl_estimate estimates[] = {fl_proportion(events, IMAGES * 400, 0.9),
                                         fl_rate_over_images(images, IMAGES, 1, 0.9)};
        for (size_t i = 0; i < 2; i++) {
            held[i] += estimates[i].low <= truth && truth <= estimates[i].high;
        }
    }
    cr_expect_lt(held[0], 150);
    cr_expect_geq(held[1], 260, "%d of 300", held[1]); /* 90%, less two standard errors */
}

Test(shares, part_of_an_enumeration_bounds_nothing_and_all_of_it_is_exact) {
    json_auto_t *options = json_pack("{sb}", "exhaustive", true);
    fl_run run = {.options = options, .finished = true, .trial_count = 40, .planned_trials = 80};
    const fl_model_tally tally = {.run = &run, .confidence = 0.99, .largest_weight = 1};
    const fl_share share = {.events = {10, 10, 10, 1}, .others = {30, 30, 30, 1}};
    const fl_estimate part = fl_share_estimate(&tally, share);
    cr_expect(part.value == 0.25 && part.low == 0 && part.high == 1);
    run.planned_trials = 40;
    const fl_estimate whole = fl_share_estimate(&tally, share);
    cr_expect(whole.low == 0.25 && whole.high == 0.25);
}
