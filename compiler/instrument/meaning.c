#include "compiler/instrument/meaning.h"

#include "compiler/instrument/ir.h"

#include <llvm-c/Target.h>
#include <string.h>

enum {
    WHOLE = 256
};

typedef struct {
    uint8_t operation;
    bool is_signed;
} meaning;

static const meaning opcodes[] = {
    [LLVMRet] = {FL_OP_RETURN, false},
    [LLVMBr] = {FL_OP_BRANCH, false},
    [LLVMSwitch] = {FL_OP_SWITCH, false},
    [LLVMIndirectBr] = {FL_OP_SWITCH, false},
    [LLVMInvoke] = {FL_OP_CALL, false},
    [LLVMCall] = {FL_OP_CALL, false},
    [LLVMUnreachable] = {FL_OP_UNREACHABLE, false},
    [LLVMResume] = {FL_OP_UNREACHABLE, false},
    [LLVMFNeg] = {FL_OP_NEGATE, false},
    [LLVMAdd] = {FL_OP_ADD, false},
    [LLVMFAdd] = {FL_OP_ADD, false},
    [LLVMSub] = {FL_OP_SUBTRACT, false},
    [LLVMFSub] = {FL_OP_SUBTRACT, false},
    [LLVMMul] = {FL_OP_MULTIPLY, false},
    [LLVMFMul] = {FL_OP_MULTIPLY, false},
    [LLVMUDiv] = {FL_OP_DIVIDE, false},
    [LLVMSDiv] = {FL_OP_DIVIDE, true},
    [LLVMFDiv] = {FL_OP_DIVIDE, false},
    [LLVMURem] = {FL_OP_REMAINDER, false},
    [LLVMSRem] = {FL_OP_REMAINDER, true},
    [LLVMFRem] = {FL_OP_REMAINDER, false},
    [LLVMShl] = {FL_OP_SHIFT_LEFT, false},
    [LLVMLShr] = {FL_OP_SHIFT_RIGHT, false},
    [LLVMAShr] = {FL_OP_SHIFT_RIGHT, true},
    [LLVMAnd] = {FL_OP_AND, false},
    [LLVMOr] = {FL_OP_OR, false},
    [LLVMXor] = {FL_OP_XOR, false},
    [LLVMAlloca] = {FL_OP_ALLOCATE, false},
    [LLVMLoad] = {FL_OP_LOAD, false},
    [LLVMStore] = {FL_OP_STORE, false},
    [LLVMGetElementPtr] = {FL_OP_ADDRESS, true},
    [LLVMTrunc] = {FL_OP_RESIZE, false},
    [LLVMZExt] = {FL_OP_RESIZE, false},
    [LLVMSExt] = {FL_OP_RESIZE, true},
    [LLVMFPTrunc] = {FL_OP_RESIZE, false},
    [LLVMFPExt] = {FL_OP_RESIZE, false},
    [LLVMFPToUI] = {FL_OP_TO_INTEGER, false},
    [LLVMFPToSI] = {FL_OP_TO_INTEGER, true},
    [LLVMUIToFP] = {FL_OP_TO_FLOAT, false},
    [LLVMSIToFP] = {FL_OP_TO_FLOAT, true},
    [LLVMPtrToInt] = {FL_OP_POINTER_CAST, false},
    [LLVMIntToPtr] = {FL_OP_POINTER_CAST, false},
    [LLVMAddrSpaceCast] = {FL_OP_POINTER_CAST, false},
    [LLVMBitCast] = {FL_OP_REINTERPRET, false},
    [LLVMICmp] = {FL_OP_COMPARE, false},
    [LLVMFCmp] = {FL_OP_COMPARE, false},
    [LLVMPHI] = {FL_OP_PHI, false},
    [LLVMSelect] = {FL_OP_SELECT, false},
    [LLVMExtractElement] = {FL_OP_MOVE, false},
    [LLVMInsertElement] = {FL_OP_MOVE, false},
    [LLVMShuffleVector] = {FL_OP_MOVE, false},
    [LLVMExtractValue] = {FL_OP_MOVE, false},
    [LLVMInsertValue] = {FL_OP_MOVE, false},
    [LLVMFreeze] = {FL_OP_MOVE, false},
};

/* `name` follows "llvm." or "llvm.vector.reduce.". */
static meaning meaning_of_intrinsic(const char *name) {
    static const struct {
        const char *prefix;
        meaning is;
    } known[] = {
        {"fmuladd.", {FL_OP_MULTIPLY_ADD, false}},
        {"fma.", {FL_OP_MULTIPLY_ADD, false}},
        {"fabs.", {FL_OP_ABSOLUTE, false}},
        {"abs.", {FL_OP_ABSOLUTE, true}},
        {"smin.", {FL_OP_MINIMUM, true}},
        {"smax.", {FL_OP_MAXIMUM, true}},
        {"umin.", {FL_OP_MINIMUM, false}},
        {"umax.", {FL_OP_MAXIMUM, false}},
        {"min", {FL_OP_MINIMUM, false}},
        {"max", {FL_OP_MAXIMUM, false}},
        {"fmin", {FL_OP_MINIMUM, false}},
        {"fmax", {FL_OP_MAXIMUM, false}},
        {"fsh", {FL_OP_ROTATE, false}},
        {"memcpy", {FL_OP_COPY, false}},
        {"memmove", {FL_OP_COPY, false}},
        {"memset", {FL_OP_FILL, false}},
        {"add.", {FL_OP_ADD, false}},
        {"fadd.", {FL_OP_ADD, false}},
        {"threadlocal.", {FL_OP_ADDRESS, false}},
        {"vector.reduce.", {FL_OP_REDUCE, false}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        if (g_str_has_prefix(name, known[i].prefix)) {
            return known[i].is;
        }
    }
    return (meaning){FL_OP_OTHER, false};
}

static void describe_intrinsic(fl_unit *unit, const char *name, fl_node *node) {
    meaning is = meaning_of_intrinsic(name);
    node->operation = is.operation;
    if (is.operation == FL_OP_REDUCE) {
        is = meaning_of_intrinsic(name + strlen("vector.reduce."));
        node->detail = is.operation;
    } else if (is.operation == FL_OP_ROTATE) {
        node->detail = g_str_has_prefix(name, "fshr") ? 1 : 0;
    } else if (is.operation == FL_OP_OTHER && node->lanes > 0 && node->type >= FL_TYPE_FP16 &&
               node->type <= FL_TYPE_FP64) {
        g_autofree char *bare = g_strndup(name, strcspn(name, "."));
        node->operation = FL_OP_MATH;
        node->detail = fl_intern_text(unit, bare);
    }
    node->is_signed = is.is_signed;
}

static void describe_comparison(LLVMValueRef comparison, fl_node *node) {
    if (LLVMIsAFCmpInst(comparison)) {
        /* The predicates are numbered by their bits: equal, greater, less, unordered. */
        const unsigned bits = LLVMGetFCmpPredicate(comparison);
        node->detail =
            (bits & 1 ? FL_EQUAL : 0) | (bits & 2 ? FL_ABOVE : 0) | (bits & 4 ? FL_BELOW : 0);
        return;
    }
    static const uint8_t ordered[] = {FL_ABOVE, FL_ABOVE | FL_EQUAL, FL_BELOW, FL_BELOW | FL_EQUAL};
    const LLVMIntPredicate predicate = LLVMGetICmpPredicate(comparison);
    node->is_signed = predicate >= LLVMIntSGT;
    node->detail = predicate == LLVMIntEQ   ? FL_EQUAL
                   : predicate == LLVMIntNE ? FL_BELOW | FL_ABOVE
                                            : ordered[(predicate - LLVMIntUGT) % 4];
}

void fl_describe_node_type(LLVMTypeRef type, fl_node *node) {
    fl_code_operand shape = {0};
    if (fl_ir_describe_type(type, &shape)) {
        node->type = shape.type;
        node->width = shape.width;
        node->lanes = (uint16_t)MIN(shape.lanes, UINT16_MAX);
    }
}

void fl_describe_instruction(fl_unit *unit, LLVMValueRef instruction, fl_node *node) {
    const LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    const meaning is = opcode < G_N_ELEMENTS(opcodes) ? opcodes[opcode] : (meaning){0};
    node->operation = is.operation;
    node->is_signed = is.is_signed;
    fl_describe_node_type(
        LLVMTypeOf(opcode == LLVMStore ? LLVMGetOperand(instruction, 0) : instruction), node);
    const char *intrinsic = fl_ir_intrinsic(instruction);
    if (intrinsic) {
        describe_intrinsic(unit, intrinsic + strlen("llvm."), node);
    } else if (is.operation == FL_OP_CALL) {
        LLVMValueRef callee = LLVMGetCalledValue(instruction);
        size_t length = 0;
        node->detail = LLVMIsAGlobalValue(callee)
                           ? fl_intern_text(unit, LLVMGetValueName2(callee, &length))
                       : LLVMIsAInlineAsm(callee) ? fl_intern_text(unit, "asm")
                                                  : FL_NONE;
    } else if (is.operation == FL_OP_COMPARE) {
        describe_comparison(instruction, node);
    } else if (opcode == LLVMLoad || opcode == LLVMStore) {
        node->detail = LLVMGetAlignment(instruction);
    } else if (opcode == LLVMBr && !LLVMIsConditional(instruction)) {
        node->operation = FL_OP_JUMP;
    }
}

static uint64_t stride_of(const fl_unit *unit, LLVMValueRef address, unsigned index) {
    LLVMTypeRef type = LLVMGetGEPSourceElementType(address);
    for (unsigned i = 2; i <= index; i++) {
        LLVMValueRef member = LLVMGetOperand(address, i);
        if (LLVMGetTypeKind(type) != LLVMStructTypeKind) {
            type = LLVMGetElementType(type);
        } else if (LLVMIsAConstantInt(member)) {
            type = LLVMStructGetTypeAtIndex(type, (unsigned)LLVMConstIntGetZExtValue(member));
        }
    }
    return LLVMABISizeOfType(LLVMGetModuleDataLayout(unit->module), type);
}

static uint64_t share_shuffled(LLVMValueRef shuffle, unsigned index) {
    const int lanes = (int)LLVMGetVectorSize(LLVMTypeOf(LLVMGetOperand(shuffle, 0)));
    uint64_t taken = 0;
    for (unsigned i = 0; i < LLVMGetNumMaskElements(shuffle); i++) {
        const int lane = LLVMGetMaskValue(shuffle, i) - (int)index * lanes;
        taken |= lane >= 0 && lane < lanes ? UINT64_C(1) << lane % 64 : 0;
    }
    return WHOLE * (uint64_t)__builtin_popcountll(taken) / (uint64_t)MIN(lanes, 64);
}

uint64_t fl_input_scale(const fl_unit *unit, LLVMValueRef instruction, const fl_node *node,
                        unsigned index) {
    if (node->operation == FL_OP_ADDRESS) {
        return index == 0 ? 1 : stride_of(unit, instruction, index);
    }
    if (node->operation != FL_OP_MOVE) {
        return 0;
    }
    if (LLVMIsAShuffleVectorInst(instruction)) {
        return share_shuffled(instruction, index);
    }
    if (LLVMIsAExtractElementInst(instruction) && index == 0) {
        return WHOLE / LLVMGetVectorSize(LLVMTypeOf(LLVMGetOperand(instruction, 0)));
    }
    /* What an insertion replaces is nearly always undefined, and so has no fault to lose. */
    return WHOLE;
}
