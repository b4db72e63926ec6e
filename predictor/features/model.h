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
    float behind; /* the share of real errors that pass only if they overtake a rival */
    float margin; /* the gain of that */
    int8_t shift;
    bool is_choice; /* what it masks, another use of the value is likely to take */
    bool negates;
    bool extends_sign;
    bool is_real; /* the value */
    uint8_t width;
    const fl_odds *odds;
} fl_rule;

typedef struct {
    const fl_rule *rule;
    uint32_t source;
    float reach;    /* the chance that a value of the source gets there */
    float repeats;  /* log2 of how often it then does */
    float coverage; /* the most that `reach` can come to, for an error that stays in the source */
    float passes;   /* how often the use is made of one register, or one place in memory */
    float met;      /* the chance that it is made before the source's state is set anew */
    float chances;  /* that an error in the source's own cycle has of meeting it */
    float eventual; /* what `reach` does come to */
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
    uint8_t width; /* 0 if it has none */
    bool is_real;
    fl_spread spread;
    bool is_followed;    /* a pointer that its own function reads or writes through */
    uint32_t comparison; /* one that orders it against another, plus 1; or 0 */

    /* What a wrong branch, call or value does whatever the rest of the model. */
    fl_chances fixed;
    float fixed_share;
    float fixed_gain;  /* for a real */
    bool is_induction; /* a loop's exit that tests its counter */
    uint32_t first_influence;
    uint32_t influence_count;

    uint32_t cycle;    /* of dependences that it is on, as one of its nodes; or FL_NONE */
    bool is_mixed;     /* that is a hash's or a cipher's, which forgets nothing */
    float decay;       /* bits by which that shrinks an error before it leaves */
    float convergence; /* the part of those that shows in its values */

    /* The solution. */
    fl_class_fates *classes; /* NULL unless the value is an integer, a pointer or plain bytes */
    fl_real_fate real;
    fl_chances wrong;   /* if the value is another; if a branch goes the other way */
    fl_chances garbage; /* if it is any bits at all */
    fl_chances effect;  /* of a call that is not made, or is made in error */
    uint8_t reaches;    /* fl_reach bits */

    /* Its mean chance of SDC, now and after the first pass; and the same for the best way out of a
     * whole cycle. */
    float harm;
    float bounding_harm;
    float weighed_exit;
    float bounding_exit;

    /* What holds its gain down; the ceiling is a whole cycle's. */
    float bound;
    float rises;
    float ceiling;
    bool has_ceiling;
} fl_value;

typedef struct {
    const fl_trace *trace;
    const fl_flow *flow;
    const fl_judging *judging;
    bool knows_verdict; /* some constant text in the program is the verdict */
    double negligible;  /* no fault is taken to fall in a segment with so few dynamic operands */
    fl_value *values;   /* of each node, and then of each segment that starts a function */
    fl_rule *rules;     /* of each input */
    GArray *uses;
    fl_lists uses_of; /* each node */
    GArray *influences;

    /* Over `values`. */
    fl_components plan;
    fl_lists needed_by;
    bool *is_needed;
} fl_model;

static inline bool fl_is_weighty(const fl_model *model, uint32_t segment) {
    const fl_stretch *each = &model->trace->segments[segment];
    return each->exposed * (each->operand_count + 1) > model->negligible;
}

/* model.c */
fl_model fl_build_model(const fl_trace *trace, const fl_flow *flow, const fl_memory *memory,
                        const fl_judging *judging);
void fl_model_clear(fl_model *model);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fl_model, fl_model_clear)

/* A new array with an fl_pairing of source and user for each use. */
GArray *fl_list_uses(const fl_model *model);

/* integer_rules.c and real_rules.c: `rule` arrives as one that passes everything on. */
void fl_find_integer_rule(const fl_model *model, uint32_t node, unsigned index, fl_rule *rule);
void fl_find_real_rule(const fl_model *model, uint32_t node, unsigned index, fl_rule *rule);

/* The share of a selection's executions that take this input. */
float fl_share_selected(const fl_trace *trace, uint32_t node, unsigned index);

/* For an input of a phi or a selection that takes the larger or the smaller of two reals. */
bool fl_find_rival_rule(const fl_model *model, uint32_t node, unsigned index, fl_rule *rule);

/* Whether it compares a pointer that is then followed with null. */
bool fl_is_null_test(const fl_model *model, uint32_t node);

/* The odds for an input that is an address. */
const fl_odds *fl_address_odds(const fl_trace *trace, uint32_t node, unsigned index, bool writes);

/* calls.c: for calls of libraries, and for returns to them. */
void fl_find_call_rule(const fl_model *model, uint32_t node, unsigned index, fl_rule *rule);
bool fl_find_verdict(const fl_model *model);
fl_chances fl_library_effect(const fl_model *model, uint32_t node);
void fl_judge_return(const fl_model *model, uint32_t node);

/* Of a way that never returns, and ends with this segment. */
fl_chances fl_stopping_effect(const fl_model *model, uint32_t segment);

/* The share of a segment's executions that go on to another. */
double fl_share_of_edge(const fl_trace *trace, uint32_t from, uint32_t to);

/* loops.c: adds the uses by which a counter and its bound set the number of iterations. */
void fl_add_induction(fl_model *model, uint32_t branch);

/* control.c: fills the influences of a branch, and of a function. */
void fl_find_influences(fl_model *model);

/* cycles.c: fills each use's `eventual`. */
void fl_find_lifetimes(fl_model *model, const fl_memory *memory);

/* decay.c: fills each value's `decay`. `lives` has how often each cycle's state is set anew. */
void fl_measure_decay(const fl_model *model, const fl_memory *memory, const float *lives);

/* solve.c and update.c. The last takes an index into `values`, and says whether that changed. */
typedef enum {
    FL_BOUNDING, /* the most that each value can do */
    FL_WEIGHING, /* then what it does, given how often it is used */
} fl_pass;

void fl_plan_solution(fl_model *model);
void fl_solve(const fl_model *model, fl_pass pass);

bool fl_update_value(const fl_model *model, uint32_t index, fl_pass pass);

/* transfer.c: the fate of an error in a value, by one rule; `size` is log2 of a usual real. */
void fl_classes_by(const fl_model *model, const fl_rule *rule, fl_class_fates *out);
fl_real_fate fl_real_by(const fl_model *model, const fl_rule *rule, float size);
uint8_t fl_reach_by(const fl_model *model, const fl_rule *rule);
