/* Where in the source an instruction comes from, and what kind of work it does. */
#pragma once

#include "compiler/instrument/unit.h"

/* Fills the function, file and line of `operand`. Inlined code belongs to the function in which it
 * was written, but code from a system header belongs to the line that uses it. An instruction that
 * the optimiser made up belongs to a neighbour's function, at line 0. */
void fl_locate_instruction(fl_unit *unit, LLVMValueRef instruction, fl_code_operand *operand);

/* An intrinsic counts as what it computes. */
fl_instruction_class fl_classify_instruction(LLVMValueRef instruction);
