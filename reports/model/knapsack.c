#include "reports/model/knapsack.h"

#include <math.h>

enum {
    COST_STEPS = 8192
};

GPtrArray *fl_knapsack_frontier(const fl_item *items, size_t count) {
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        total += items[i].required ? 0 : items[i].cost;
    }
    g_autofree size_t *steps = g_new0(size_t, count);
    size_t budgets = 1;
    for (size_t i = 0; i < count; i++) {
        if (!items[i].required && total > 0) {
            steps[i] = (size_t)lround(items[i].cost / total * COST_STEPS);
        }
        budgets += steps[i];
    }

    /* best[b] is the most benefit within budget b; taken[i][b] says whether item i is part of it,
     * among the first i + 1 items. */
    g_autofree double *best = g_new0(double, budgets);
    g_autofree bool *taken = g_malloc0_n(count, budgets * sizeof *taken);
    for (size_t i = 0; i < count; i++) {
        for (size_t budget = budgets; budget-- > steps[i];) {
            const double with = best[budget - steps[i]] + items[i].benefit;
            if (with >= best[budget]) {
                best[budget] = with;
                taken[i * budgets + budget] = true;
            }
        }
    }

    GPtrArray *sets = g_ptr_array_new_with_free_func(g_free);
    for (size_t budget = budgets; budget-- > 0;) {
        const bool everything = budget == budgets - 1;
        if (!everything && budget > 0 && best[budget] <= best[budget - 1]) {
            continue;
        }
        bool *set = g_new(bool, count);
        for (size_t i = count, left = budget; i-- > 0;) {
            set[i] = everything || taken[i * budgets + left];
            left -= set[i] ? steps[i] : 0;
        }
        g_ptr_array_add(sets, set);
    }
    return sets;
}
