#include "compiler/instrument/ir.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

GPtrArray *fl_ir_instructions(LLVMValueRef function) {
    GPtrArray *instructions = g_ptr_array_new();
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block)) {
        for (LLVMValueRef each = LLVMGetFirstInstruction(block); each;
             each = LLVMGetNextInstruction(each)) {
            g_ptr_array_add(instructions, each);
        }
    }
    return instructions;
}

const char *fl_ir_intrinsic(LLVMValueRef instruction) {
    size_t length = 0;
    return LLVMIsAIntrinsicInst(instruction)
               ? LLVMGetValueName2(LLVMGetCalledValue(instruction), &length)
               : NULL;
}

bool fl_ir_is_boundary(LLVMValueRef instruction) {
    const char *intrinsic = fl_ir_intrinsic(instruction);
    if (intrinsic) {
        return g_str_has_prefix(intrinsic, "llvm.eh.sjlj.");
    }
    return LLVMIsACallInst(instruction) || LLVMIsAInvokeInst(instruction) ||
           LLVMIsACallBrInst(instruction);
}

bool fl_ir_is_tail_call(LLVMValueRef instruction) {
    if (!LLVMIsACallInst(instruction) || !fl_ir_is_boundary(instruction) ||
        !LLVMIsTailCall(instruction)) {
        return false;
    }
    LLVMValueRef next = LLVMGetNextInstruction(instruction);
    return LLVMIsAReturnInst(next) &&
           (LLVMGetNumOperands(next) == 0 || LLVMGetOperand(next, 0) == instruction);
}

bool fl_ir_is_frame_slot(LLVMValueRef value) {
    if (!LLVMIsAAllocaInst(value) || !LLVMIsConstant(LLVMGetOperand(value, 0))) {
        return false;
    }
    LLVMBasicBlockRef block = LLVMGetInstructionParent(value);
    return block == LLVMGetEntryBasicBlock(LLVMGetBasicBlockParent(block));
}

bool fl_ir_is_annotation(LLVMValueRef instruction) {
    const char *intrinsic = fl_ir_intrinsic(instruction);
    return intrinsic && (g_str_has_prefix(intrinsic, "llvm.dbg.") ||
                         g_str_has_prefix(intrinsic, "llvm.lifetime.") ||
                         g_str_has_prefix(intrinsic, "llvm.invariant."));
}

LLVMValueRef fl_ir_first_ordinary(LLVMBasicBlockRef block) {
    LLVMValueRef first = LLVMGetFirstInstruction(block);
    while (LLVMIsAPHINode(first) || LLVMIsALandingPadInst(first)) {
        first = LLVMGetNextInstruction(first);
    }
    return first;
}

static void append(fl_unit *unit, LLVMBasicBlockRef block, LLVMValueRef instruction) {
    LLVMPositionBuilderAtEnd(unit->builder, block);
    LLVMSetCurrentDebugLocation2(unit->builder, NULL);
    LLVMInsertIntoBuilder(unit->builder, instruction);
}

LLVMBasicBlockRef fl_ir_split_before(fl_unit *unit, LLVMValueRef instruction) {
    LLVMBasicBlockRef block = LLVMGetInstructionParent(instruction);
    LLVMBasicBlockRef front = LLVMInsertBasicBlockInContext(unit->context, block, "");

    /* Replacing a block would rename it in its successors' phis too, had it a terminator. */
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block);
    LLVMInstructionRemoveFromParent(terminator);
    LLVMReplaceAllUsesWith(LLVMBasicBlockAsValue(block), LLVMBasicBlockAsValue(front));
    append(unit, block, terminator);

    for (LLVMValueRef each = LLVMGetFirstInstruction(block); each != instruction;
         each = LLVMGetFirstInstruction(block)) {
        LLVMInstructionRemoveFromParent(each);
        append(unit, front, each);
    }
    LLVMPositionBuilderAtEnd(unit->builder, front);
    LLVMBuildBr(unit->builder, block);
    return front;
}

void fl_ir_build_before(fl_unit *unit, LLVMValueRef instruction) {
    LLVMPositionBuilderBefore(unit->builder, instruction);
    LLVMSetCurrentDebugLocation2(unit->builder, LLVMInstructionGetDebugLoc(instruction));
}

LLVMValueRef fl_ir_build_clone(fl_unit *unit, LLVMValueRef instruction) {
    LLVMValueRef clone = LLVMInstructionClone(instruction);
    LLVMSetCurrentDebugLocation2(unit->builder, LLVMInstructionGetDebugLoc(instruction));
    LLVMInsertIntoBuilder(unit->builder, clone);
    return clone;
}

LLVMValueRef fl_ir_add_slot(fl_unit *unit, LLVMValueRef function, LLVMTypeRef type) {
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(unit->context);
    LLVMPositionBuilderBefore(builder, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)));
    LLVMValueRef slot = LLVMBuildAlloca(builder, type, "");
    LLVMDisposeBuilder(builder);
    return slot;
}

LLVMValueRef fl_ir_build_assembly(fl_unit *unit, LLVMTypeRef result, const char *text,
                                  const char *constraints, LLVMValueRef *arguments,
                                  unsigned count) {
    g_autofree LLVMTypeRef *types = g_new(LLVMTypeRef, count);
    for (unsigned i = 0; i < count; i++) {
        types[i] = LLVMTypeOf(arguments[i]);
    }
    LLVMTypeRef type = LLVMFunctionType(result, types, count, false);
    LLVMValueRef assembly =
        LLVMGetInlineAsm(type, text, strlen(text), constraints, strlen(constraints), *text != '\0',
                         false, LLVMInlineAsmDialectATT, false);
    return LLVMBuildCall2(unit->builder, type, assembly, arguments, count, "");
}

LLVMValueRef fl_ir_build_read(fl_unit *unit, LLVMTypeRef type, LLVMValueRef address) {
    LLVMValueRef load = LLVMBuildLoad2(unit->builder, type, address, "");
    LLVMSetVolatile(load, true);
    return load;
}

void fl_ir_build_write(fl_unit *unit, LLVMValueRef value, LLVMValueRef address) {
    LLVMSetVolatile(LLVMBuildStore(unit->builder, value, address), true);
}

static unsigned describe_scalar(LLVMTypeRef type, uint8_t *kind) {
    static const struct {
        LLVMTypeKind llvm;
        fl_operand_type kind;
        unsigned bits;
    } fixed[] = {
        {LLVMPointerTypeKind, FL_TYPE_POINTER, 64}, {LLVMHalfTypeKind, FL_TYPE_FP16, 16},
        {LLVMBFloatTypeKind, FL_TYPE_BF16, 16},     {LLVMFloatTypeKind, FL_TYPE_FP32, 32},
        {LLVMDoubleTypeKind, FL_TYPE_FP64, 64},     {LLVMX86_FP80TypeKind, FL_TYPE_WIDE, 80},
        {LLVMFP128TypeKind, FL_TYPE_WIDE, 128},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(fixed); i++) {
        if (LLVMGetTypeKind(type) == fixed[i].llvm) {
            *kind = (uint8_t)fixed[i].kind;
            return fixed[i].bits;
        }
    }
    const unsigned bits =
        LLVMGetTypeKind(type) == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(type) : 0;
    *kind = bits > 64 ? FL_TYPE_WIDE : FL_TYPE_INTEGER;
    return bits;
}

bool fl_ir_describe_type(LLVMTypeRef type, fl_code_operand *operand) {
    const bool is_vector = LLVMGetTypeKind(type) == LLVMVectorTypeKind;
    const unsigned bits =
        describe_scalar(is_vector ? LLVMGetElementType(type) : type, &operand->type);
    if (bits == 0) {
        return false;
    }
    unsigned parts = (bits + 63) / 64;
    while (bits % parts != 0) {
        parts++;
    }
    operand->width = (uint8_t)(bits / parts);
    operand->lanes = parts * (is_vector ? LLVMGetVectorSize(type) : 1);
    return true;
}

unsigned fl_ir_attribute_kind(const char *name) {
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}
