#include "workloads/vit/importance/screen.h"

#include <criterion/criterion.h>

enum {
    COUNT = 6,
    PICKS = 40000
};

/* A mixture whose uniform tenth is exempt, as the real one's is. */
static void invent(fl_random *random, fl_candidate *candidates, fl_origin *origins) {
    const float losses[] = {NAN, INFINITY, -5, 0, 0.5F, 0.9F, 3};
    for (size_t i = 0; i < COUNT; i++) {
        const float loss = losses[fl_random_below(random, G_N_ELEMENTS(losses))];
        const double weight = 10 * pow(1e-3, fl_random_unit(random));
        candidates[i] = (fl_candidate){.loss = loss, .upheaval = fabsf(loss) / 2};
        origins[i] = (fl_origin){weight, 0.1 * weight};
    }
}

Test(screen, gives_each_candidate_its_own_weight_on_average_whatever_was_rehearsed) {
    for (uint64_t seed = 0; seed < 5; seed++) {
        fl_random random = fl_random_stream(seed, "screen test", 0);
        fl_candidate candidates[COUNT];
        fl_origin origins[COUNT];
        invent(&random, candidates, origins);
        double sums[COUNT] = {0};
        double squares[COUNT] = {0};
        double largest = 0;
        for (size_t i = 0; i < PICKS; i++) {
            double weight = 0;
            const size_t picked =
                fl_screen(candidates, origins, COUNT, (fl_fragility){1, 0}, &random, &weight);
            sums[picked] += weight;
            squares[picked] += weight * weight;
            largest = fmax(largest, weight);
        }
        cr_expect_leq(largest, 10);
        for (size_t i = 0; i < COUNT; i++) {
            cr_expect_float_eq(sums[i], origins[i].weight * PICKS / COUNT, 4 * sqrt(squares[i]));
        }
    }
}

Test(screen, mostly_picks_the_one_candidate_that_closes_the_margin) {
    fl_candidate candidates[COUNT];
    fl_origin origins[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        candidates[i] = (fl_candidate){.loss = i == 4 ? 2.1F : 0.2F, .upheaval = 0.1F};
        origins[i] = (fl_origin){0.01, 0.001};
    }
    fl_random random = fl_random_stream(0, "screen test", 1);
    size_t found = 0;
    for (size_t i = 0; i < 1000; i++) {
        double weight = 0;
        found += fl_screen(candidates, origins, COUNT, (fl_fragility){2, 0}, &random, &weight) == 4;
    }
    cr_expect_gt(found, 750);
}
