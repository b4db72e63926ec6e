/* What an instruction computes, in the terms of compiler/graph.h. */
#pragma once

#include "compiler/instrument/unit.h"

/* Fills the operation, the type and the detail. */
void fl_describe_instruction(fl_unit *unit, LLVMValueRef instruction, fl_node *node);
void fl_describe_node_type(LLVMTypeRef type, fl_node *node);

/* The `value` of an input of FL_OP_ADDRESS or FL_OP_MOVE; 0 for other operations. */
uint64_t fl_input_scale(const fl_unit *unit, LLVMValueRef instruction, const fl_node *node,
                        unsigned index);
