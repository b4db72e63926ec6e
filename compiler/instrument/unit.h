/* One LLVM module on its way through the instrumentation, and the steps that it goes through. */
#pragma once

#include "compiler/instrument/instrument.h"
#include "compiler/protocol.h"

#include <glib.h>
#include <llvm-c/Core.h>

typedef struct {
    const fl_instrument_options *options;
    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMBuilderRef builder;
    LLVMTypeRef word;    /* i64 */
    LLVMTypeRef pointer; /* ptr */

    /* A marker is an identity instruction that stands where a fault can hit an operand. */
    GHashTable *markers; /* marker to its fl_code_operand */
    GHashTable *lengths; /* a segment's block to its number of instructions */
    GHashTable *probes;  /* an instruction to its first probe, and each probe to the next */

    GString *text;
    GHashTable *offsets;   /* string to its place in `text` */
    GHashTable *functions; /* a name in the debug information to the place of its plain form */
    GArray *operands;
    GArray *segments;
    uint32_t value_size;
    bool is_duplicated;

    /* The dependence graph. */
    GArray *blocks;
    GArray *successors;
    GArray *nodes;
    GArray *inputs;
    GPtrArray *addresses;       /* constants */
    GHashTable *address_places; /* each of those to its index */
    uint32_t described_operands;

    /* Stand-ins for globals whose sizes are known only at the end. */
    LLVMValueRef descriptor;
    LLVMValueRef weights;
    LLVMValueRef value;
} fl_unit;

/* prepare.c: makes both copies of a segment compute the same bits, and removes promises that the
 * instrumentation or a fault would break. */
void fl_prepare_function(fl_unit *unit, LLVMValueRef function);

/* operands.c: gives each boundary a block of its own, so that every other block is a segment, and
 * puts a marker on each operand. */
void fl_mark_operands(fl_unit *unit, LLVMValueRef function);

/* graph.c: adds a marked function to the dependence graph. */
void fl_describe_function(fl_unit *unit, LLVMValueRef function);

/* duplicate.c: adds shadow instructions and their checks to a marked function. */
void fl_duplicate_function(fl_unit *unit, LLVMValueRef function);

/* segments.c: gives each segment its countdown and its slow copy. No value may cross a block's
 * edge except through memory. */
void fl_count_segments(fl_unit *unit, LLVMValueRef function);
void fl_remove_markers(fl_unit *unit, LLVMValueRef function);

/* tables.c: the stand-ins; a string's offset in the text; the final tables and their constructor.
 */
void fl_declare_tables(fl_unit *unit);
uint32_t fl_intern_text(fl_unit *unit, const char *string);
void fl_define_tables(fl_unit *unit);
