/* The model of how errors travel: a rule for each use of each value, solved backwards from what is
 * judged. All of it lasts as long as the trace. */
#pragma once

#include "predictor/features/fate.h"
#include "predictor/features/features.h"
#include "predictor/features/memory.h"

enum {
    FL_ALWAYS = 255
};

/* For each class of error in an input, in parts of FL_ALWAYS. Unless it crashes there, it goes on
 * as it is, or makes the result another of its values, or garbage, or else is masked. */
typedef struct {
    uint8_t crashes[FL_CLASSES];
    uint8_t keeps[FL_CLASSES];
    uint8_t swaps[FL_CLASSES];
    uint8_t garbles[FL_CLASSES];
} fl_odds;

static inline void fl_add_if(bool holds, uint8_t *odds, uint8_t part) {
    *odds = (uint8_t)(*odds + holds * part);
}

typedef enum {
    FL_RULE_PASSES,   /* to the result, scaled by `shift` or `gain` */
    FL_RULE_SQUARES,  /* the same for small errors, while large ones are squared */
    FL_RULE_ROOTS,    /* or have their root taken */
    FL_RULE_SWAPS,    /* the result for another, as a real does once past its margin */
    FL_RULE_CONVERTS, /* a number between integer and real */
    FL_RULE_REREADS,  /* bits as whatever the user takes them for */
} fl_rule_kind;

/* What an error in a value does to one instruction that uses it. */
typedef struct {
    fl_rule_kind kind;
    uint32_t user;
    float chance; /* that it is not masked; `odds` replaces this */
    float gain;
    int8_t shift;
    bool negates;
    bool extends_sign;
    bool is_real; /* the value */
    uint8_t width;
    const fl_odds *odds;
} fl_rule;

typedef struct {
    const fl_rule *rule;
    uint32_t source;
    float reach;   /* the chance that a value of the source gets there */
    float repeats; /* log2 of how often it then does */
} fl_use;

/* Something that goes wrong when a branch goes the wrong way, or a call is not made. */
typedef struct {
    uint32_t node;
    float weight;
} fl_influence;

typedef enum {
    FL_REACHES_ADDRESS = 1,
    FL_REACHES_BRANCH = 2,
    FL_REACHES_OUTPUT = 4,
} fl_reach;

/* A node's value is its result; or what it stores or returns. */
typedef struct {
    fl_class_fates *classes; /* NULL unless the value is an integer, a pointer or plain bytes */
    fl_real_fate real;
    fl_spread spread;
    fl_chances wrong;   /* if the value is another; if a branch goes the other way */
    fl_chances garbage; /* if it is any bits at all */
    fl_chances effect;  /* of a call that is not made, or is made in error */

    fl_chances fixed; /* what a wrong branch, call or value does whatever the rest of the model */
    float fixed_share;
    float fixed_gain; /* for a real */
    uint32_t first_influence;
    uint32_t influence_count;
    uint8_t reaches; /* fl_reach bits */
    uint8_t width;
    bool is_real;
    bool is_induction; /* a loop's exit that tests its counter */
} fl_value;

typedef struct {
    const fl_trace *trace;
    const fl_flow *flow;
    const fl_judging *judging;
    bool knows_verdict; /* some constant text in the program is the verdict */
    fl_value *values;   /* of each node, and then of each segment that starts a function */
    fl_rule *rules;     /* of each input */
    GArray *uses;
    fl_lists uses_of; /* each node */
    GArray *influences;
} fl_model;

/* model.c */
fl_model fl_build_model(const fl_trace *trace, const fl_flow *flow, const fl_memory *memory,
                        const fl_judging *judging);
void fl_model_clear(fl_model *model);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fl_model, fl_model_clear)

/* integer_rules.c and real_rules.c: `rule` arrives as one that passes everything on. */
void fl_find_integer_rule(const fl_model *model, uint32_t node, unsigned index, fl_rule *rule);
void fl_find_real_rule(const fl_model *model, uint32_t node, unsigned index, fl_rule *rule);

/* The share of a selection's executions that take this input. */
float fl_share_selected(const fl_trace *trace, uint32_t node, unsigned index);

/* The odds for an input that is an address. */
const fl_odds *fl_address_odds(const fl_trace *trace, uint32_t node, unsigned index, bool writes);

/* calls.c: for calls of libraries, and for returns to them. */
void fl_find_call_rule(const fl_model *model, uint32_t node, unsigned index, fl_rule *rule);
bool fl_find_verdict(const fl_model *model);
fl_chances fl_library_effect(const fl_model *model, uint32_t node);
void fl_judge_return(const fl_model *model, uint32_t node);

/* Of a way that never returns, and ends with this segment. */
fl_chances fl_stopping_effect(const fl_model *model, uint32_t segment);

/* loops.c: adds the uses by which a counter and its bound set the number of iterations. */
void fl_add_induction(fl_model *model, uint32_t branch);

/* control.c: fills the influences of a branch, and of a function. */
void fl_find_influences(fl_model *model);

/* solve.c: first the most that each value can do; then what it does, given how often it is used. */
void fl_solve_bounds(fl_model *model);
void fl_solve(fl_model *model);

/* transfer.c: the fate of an error in a value, by one rule; `size` is log2 of a usual real. */
void fl_classes_by(const fl_model *model, const fl_rule *rule, fl_class_fates *out);
fl_real_fate fl_real_by(const fl_model *model, const fl_rule *rule, float size);
uint8_t fl_reach_by(const fl_model *model, const fl_rule *rule);
