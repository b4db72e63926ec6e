/* What LLVM's C API lacks or makes long. Arrays returned are the caller's to unref. */
#pragma once

#include "compiler/instrument/unit.h"

/* A snapshot, which stays valid while the function is edited. */
GPtrArray *fl_ir_instructions(LLVMValueRef function);

/* The name of the intrinsic that `instruction` calls, or NULL. */
const char *fl_ir_intrinsic(LLVMValueRef instruction);

/* A call or the like: other instrumented code may run in it, and it must not be cloned. */
bool fl_ir_is_boundary(LLVMValueRef instruction);

/* A boundary whose result, if any, is returned at once, so that it may become a jump. */
bool fl_ir_is_tail_call(LLVMValueRef instruction);

/* A slot in the frame: like a global's, its address is in no register. */
bool fl_ir_is_frame_slot(LLVMValueRef value);

/* It does nothing at run time. */
bool fl_ir_is_annotation(LLVMValueRef instruction);

/* The first instruction after the phis and the landing pad. */
LLVMValueRef fl_ir_first_ordinary(LLVMBasicBlockRef block);

/* Moves all that precedes `instruction` to a new block, which takes over the predecessors and
 * branches to the old one. Returns the new block. */
LLVMBasicBlockRef fl_ir_split_before(fl_unit *unit, LLVMValueRef instruction);

/* Points the builder before `instruction`, with its source location. */
void fl_ir_build_before(fl_unit *unit, LLVMValueRef instruction);

/* Inserts a copy of `instruction`, which keeps its source location, at the builder. */
LLVMValueRef fl_ir_build_clone(fl_unit *unit, LLVMValueRef instruction);

/* A new slot in the function's frame. The builder stays where it is. */
LLVMValueRef fl_ir_add_slot(fl_unit *unit, LLVMValueRef function, LLVMTypeRef type);

LLVMValueRef fl_ir_build_assembly(fl_unit *unit, LLVMTypeRef result, const char *text,
                                  const char *constraints, LLVMValueRef *arguments, unsigned count);

/* A volatile load or store. */
LLVMValueRef fl_ir_build_read(fl_unit *unit, LLVMTypeRef type, LLVMValueRef address);
void fl_ir_build_write(fl_unit *unit, LLVMValueRef value, LLVMValueRef address);

/* Fills the type, width and lanes of `operand`; false for aggregates, labels and the like. */
bool fl_ir_describe_type(LLVMTypeRef type, fl_code_operand *operand);

unsigned fl_ir_attribute_kind(const char *name);
