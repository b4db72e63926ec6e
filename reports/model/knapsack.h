/* The cheapest sets of items for every level of benefit. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    double benefit; /* not negative */
    double cost;    /* not negative */
    bool required;
} fl_item;

/* Returns a new array of sets, each `count` flags, from all the items down to the required ones.
 * No set has a cheaper one with as much benefit. Costs are rounded to 1/8192 of their sum. */
GPtrArray *fl_knapsack_frontier(const fl_item *items, size_t count);
