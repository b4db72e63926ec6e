/* The control flow of the functions that ran, and the calls between them. */
#pragma once

#include "predictor/features/trace.h"

/* A list of indices for each index. */
typedef struct {
    uint32_t *starts; /* one more than there are lists */
    uint32_t *members;
} fl_lists;

typedef struct {
    uint32_t list;
    uint32_t member;
} fl_pairing;

/* From an array of fl_pairing, whose order each list keeps. They last as long as the trace. */
fl_lists fl_make_lists(const fl_trace *trace, const GArray *pairings, uint32_t count);

/* The same, with each pairing's two turned round. */
fl_lists fl_make_reversed_lists(const fl_trace *trace, GArray *pairings, uint32_t count);

#define FL_FOR_EACH(member, lists, list)                                                           \
    for (const uint32_t *(member) = (lists).members + (lists).starts[list];                        \
         (member) < (lists).members + (lists).starts[(list) + 1]; (member)++)

/* The strongly connected components of a graph. */
typedef struct {
    uint32_t *cycle; /* of each vertex: one member of its component, or FL_NONE if it is on none */
    uint32_t *order; /* the vertices, with each component before those that it leads to */
} fl_components;

fl_components fl_find_components(const fl_trace *trace, fl_lists successors, fl_lists predecessors,
                                 uint32_t count);

/* It lasts as long as the trace. Arrays have an element for each segment. */
typedef struct {
    fl_lists predecessors;
    uint32_t *join; /* where all ways on from it meet, if they return; FL_NONE for the return */
    bool *returns;  /* some way on from it does */
    uint32_t *loop; /* a segment of the outermost loop of its function that holds it, or FL_NONE */
    fl_lists callees; /* of a node: the first segments of the functions that it may call */
    fl_lists callers; /* of a function's first segment: those nodes */
} fl_flow;

fl_flow fl_find_flow(const fl_trace *trace);

/* Whether every way from `first` to the return passes `later`. */
bool fl_always_reaches(const fl_flow *flow, uint32_t first, uint32_t later);

/* The share of a segment's executions that go on to its successor of this index. */
double fl_branch_share(const fl_trace *trace, uint32_t index, unsigned successor);
