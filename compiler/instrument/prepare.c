#include "compiler/instrument/ir.h"

#include <string.h>

/* The code generator could use these to fuse or reorder arithmetic in the fast copy of a segment,
 * and not in the slow one. */
static const char *const loose_arithmetic[] = {
    "unsafe-fp-math",  "approx-func-fp-math",     "no-infs-fp-math",
    "no-nans-fp-math", "no-signed-zeros-fp-math", "reciprocal-estimates",
};

/* Counting reads and writes memory. */
static const char *const broken_promises[] = {"memory", "speculatable", "willreturn", "nosync"};

static void prepare_attributes(LLVMValueRef function) {
    const LLVMAttributeIndex whole = (LLVMAttributeIndex)LLVMAttributeFunctionIndex;
    for (size_t i = 0; i < G_N_ELEMENTS(loose_arithmetic); i++) {
        LLVMRemoveStringAttributeAtIndex(function, whole, loose_arithmetic[i],
                                         (unsigned)strlen(loose_arithmetic[i]));
    }
    for (size_t i = 0; i < G_N_ELEMENTS(broken_promises); i++) {
        LLVMRemoveEnumAttributeAtIndex(function, whole, fl_ir_attribute_kind(broken_promises[i]));
    }
    LLVMRemoveEnumAttributeAtIndex(function, whole, fl_ir_attribute_kind("optnone"));
}

static bool is_hint(LLVMValueRef instruction) {
    const char *intrinsic = fl_ir_intrinsic(instruction);
    return intrinsic && (strcmp(intrinsic, "llvm.assume") == 0 ||
                         strcmp(intrinsic, "llvm.experimental.noalias.scope.decl") == 0);
}

/* Clang 19 ends a dynamic OpenMP loop with this call, which does nothing on a CPU and which the
 * libomp of an older LLVM lacks. */
static bool is_empty_openmp_call(LLVMValueRef instruction) {
    size_t length = 0;
    return LLVMIsACallInst(instruction) &&
           strcmp(LLVMGetValueName2(LLVMGetCalledValue(instruction), &length),
                  "__kmpc_dispatch_deinit") == 0;
}

static LLVMValueRef build_without_flags(fl_unit *unit, LLVMValueRef instruction) {
    const unsigned count = (unsigned)LLVMGetNumOperands(instruction);
    g_autofree LLVMValueRef *inputs = g_new0(LLVMValueRef, count);
    for (unsigned i = 0; i < count; i++) {
        inputs[i] = LLVMGetOperand(instruction, i);
    }
    fl_ir_build_before(unit, instruction);
    LLVMBuilderRef builder = unit->builder;
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMFNeg:
        return LLVMBuildFNeg(builder, inputs[0], "");
    case LLVMFCmp:
        return LLVMBuildFCmp(builder, LLVMGetFCmpPredicate(instruction), inputs[0], inputs[1], "");
    case LLVMSelect:
        return LLVMBuildSelect(builder, inputs[0], inputs[1], inputs[2], "");
    case LLVMCall:
        return LLVMBuildCall2(builder, LLVMGetCalledFunctionType(instruction), inputs[count - 1],
                              inputs, count - 1, "");
    default:
        return LLVMBuildBinOp(builder, LLVMGetInstructionOpcode(instruction), inputs[0], inputs[1],
                              "");
    }
}

/* The C API can add fast-math flags but not clear them, so the instruction is made anew. A
 * reduction keeps them: there they only pick the order in which it is always expanded. */
static void tighten_arithmetic(fl_unit *unit, LLVMValueRef instruction) {
    const char *intrinsic = fl_ir_intrinsic(instruction);
    if (LLVMCanValueUseFastMathFlags(instruction) && LLVMGetFastMathFlags(instruction) != 0 &&
        !LLVMIsAPHINode(instruction) && !fl_ir_is_boundary(instruction) &&
        !(intrinsic && g_str_has_prefix(intrinsic, "llvm.vector.reduce."))) {
        LLVMReplaceAllUsesWith(instruction, build_without_flags(unit, instruction));
        LLVMInstructionEraseFromParent(instruction);
    }
}

/* Variables that unoptimised code keeps in the frame must survive our own mem2reg. */
static void pin_variable(LLVMValueRef instruction) {
    const bool is_store = LLVMIsAStoreInst(instruction) != NULL;
    if ((is_store || LLVMIsALoadInst(instruction)) &&
        fl_ir_is_frame_slot(LLVMGetOperand(instruction, is_store ? 1 : 0))) {
        LLVMSetVolatile(instruction, true);
    }
}

/* Leaves the entry block with the frame's slots and nothing else. */
static void gather_frame(fl_unit *unit, LLVMValueRef function) {
    LLVMValueRef first = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function));
    while (fl_ir_is_frame_slot(first)) {
        first = LLVMGetNextInstruction(first);
    }
    LLVMPositionBuilderBefore(unit->builder, first);
    LLVMSetCurrentDebugLocation2(unit->builder, NULL);
    for (LLVMValueRef each = first, next = NULL; each; each = next) {
        next = LLVMGetNextInstruction(each);
        if (fl_ir_is_frame_slot(each)) {
            LLVMInstructionRemoveFromParent(each);
            LLVMInsertIntoBuilder(unit->builder, each);
        }
    }
    fl_ir_split_before(unit, first);
}

void fl_prepare_function(fl_unit *unit, LLVMValueRef function) {
    const bool is_unoptimised =
        LLVMGetEnumAttributeAtIndex(function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex,
                                    fl_ir_attribute_kind("optnone")) != NULL;
    prepare_attributes(function);
    g_autoptr(GPtrArray) instructions = fl_ir_instructions(function);
    for (guint i = 0; i < instructions->len; i++) {
        LLVMValueRef instruction = instructions->pdata[i];
        if (is_hint(instruction) || is_empty_openmp_call(instruction)) {
            LLVMInstructionEraseFromParent(instruction);
            continue;
        }
        if (is_unoptimised) {
            pin_variable(instruction);
        }
        tighten_arithmetic(unit, instruction);
    }
    gather_frame(unit, function);
}
