/* Which instructions read what others wrote, as far as their sampled addresses tell. */
#pragma once

#include "predictor/features/flow.h"

/* The part of one variable that one instruction reads or writes: `size` bytes at every `stride`
 * from `low` to `high`. */
typedef struct {
    uint32_t node;
    uint32_t variable;
    uint64_t low;
    uint64_t high;
    uint64_t stride; /* 0 if it is one address */
    uint64_t size;
    double count;
    uint32_t first; /* visits */
    uint32_t last;
    bool writes;
    bool is_exact; /* every execution was sampled */
} fl_footprint;

typedef struct {
    uint32_t writer; /* nodes */
    uint32_t reader;
    float chance;       /* that it reads a given written value */
    float reads;        /* of that value, if it does */
    float coverage;     /* the share of the writer's places that it ever reads */
    float write_passes; /* how often each goes over its places */
    float read_passes;
    float span;    /* the elements from the writer's first place to its last */
    float refills; /* how many times over the writer fills the reader's places */
    bool reads_first;
} fl_dependence;

typedef struct {
    GArray *starts;      /* of the variables, in order */
    GArray *footprints;  /* by variable, the busiest first */
    GArray *dependences; /* of fl_dependence */
} fl_memory;

fl_memory fl_find_dependences(const fl_trace *trace, const fl_flow *flow);
void fl_memory_clear(fl_memory *memory);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fl_memory, fl_memory_clear)

uint32_t fl_variable_at(const fl_memory *memory, uint64_t address);

/* The address in an input. A variable that only its function can name gets a made-up one. */
bool fl_address_at(const fl_trace *trace, const fl_input *input, const fl_visit *visit,
                   uint64_t *address);

bool fl_footprint_holds(const fl_footprint *footprint, uint64_t address);
