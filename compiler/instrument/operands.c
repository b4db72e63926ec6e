#include "compiler/instrument/ir.h"
#include "compiler/instrument/source.h"

static void make_segment(fl_unit *unit, LLVMBasicBlockRef block, guint length) {
    g_hash_table_insert(unit->lengths, block, GUINT_TO_POINTER(MAX(length, 1)));
}

/* A phi can take an invoke's result only on an edge with no block to hold the result's marker. */
static void give_own_successor(fl_unit *unit, LLVMValueRef invoke) {
    LLVMBasicBlockRef block = LLVMGetInstructionParent(invoke);
    LLVMBasicBlockRef successor = LLVMGetNormalDest(invoke);
    LLVMBasicBlockRef edge = LLVMInsertBasicBlockInContext(unit->context, successor, "");
    LLVMMoveBasicBlockAfter(edge, block);
    LLVMPositionBuilderAtEnd(unit->builder, edge);
    LLVMSetCurrentDebugLocation2(unit->builder, NULL);
    LLVMBuildBr(unit->builder, successor);
    LLVMSetNormalDest(invoke, edge);
    for (LLVMValueRef phi = LLVMGetFirstInstruction(successor), next = NULL; LLVMIsAPHINode(phi);
         phi = next) {
        next = LLVMGetNextInstruction(phi);
        fl_ir_build_before(unit, phi);
        LLVMValueRef copy = LLVMBuildPhi(unit->builder, LLVMTypeOf(phi), "");
        for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
            LLVMValueRef value = LLVMGetIncomingValue(phi, i);
            LLVMBasicBlockRef from = LLVMGetIncomingBlock(phi, i);
            LLVMAddIncoming(copy, &value, from == block ? &edge : &from, 1);
        }
        LLVMReplaceAllUsesWith(phi, copy);
        LLVMInstructionEraseFromParent(phi);
    }
}

/* Whether `value` is in a register, and of a type that a fault can hit. */
static bool describe_value(LLVMValueRef value, fl_code_operand *operand) {
    return (LLVMIsAInstruction(value) || LLVMIsAArgument(value)) && !fl_ir_is_frame_slot(value) &&
           fl_ir_describe_type(LLVMTypeOf(value), operand);
}

static LLVMValueRef build_marker(fl_unit *unit, LLVMValueRef value,
                                 const fl_code_operand *operand) {
    LLVMValueRef marker = LLVMBuildFreeze(unit->builder, value, "");
    g_hash_table_insert(unit->markers, marker, g_memdup2(operand, sizeof *operand));
    return marker;
}

/* Whether a local variable is reached only by name. */
static bool is_private(LLVMValueRef slot) {
    for (LLVMUseRef use = LLVMGetFirstUse(slot); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (!LLVMIsALoadInst(user) && !fl_ir_is_annotation(user) &&
            !(LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) != slot)) {
            return false;
        }
    }
    return true;
}

/* An element's address is itself an operand, and needs no probe. */
static bool needs_probe(LLVMValueRef instruction, LLVMValueRef input) {
    return fl_ir_is_frame_slot(input) && !LLVMIsAGetElementPtrInst(instruction) &&
           !is_private(input);
}

static void mark_inputs(fl_unit *unit, LLVMValueRef instruction, fl_code_operand operand) {
    fl_ir_build_before(unit, instruction);
    LLVMValueRef before_probe = instruction;
    for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(instruction); i++) {
        LLVMValueRef input = LLVMGetOperand(instruction, i);
        if (describe_value(input, &operand)) {
            LLVMSetOperand(instruction, i, build_marker(unit, input, &operand));
        } else if (unit->options->injection && needs_probe(instruction, input)) {
            fl_ir_describe_type(unit->pointer, &operand);
            operand.lanes = 0;
            LLVMValueRef probe = build_marker(unit, input, &operand);
            g_hash_table_insert(unit->probes, before_probe, probe);
            before_probe = probe;
        }
    }
}

static void mark_result(fl_unit *unit, LLVMValueRef instruction, fl_code_operand operand) {
    operand.is_result = true;
    if (!LLVMGetFirstUse(instruction) || LLVMIsACallBrInst(instruction) ||
        !describe_value(instruction, &operand)) {
        return;
    }
    fl_ir_build_before(unit, instruction);
    LLVMPositionBuilderBefore(unit->builder,
                              LLVMIsAInvokeInst(instruction)
                                  ? LLVMGetFirstInstruction(LLVMGetNormalDest(instruction))
                                  : LLVMGetNextInstruction(instruction));
    LLVMValueRef marker = build_marker(unit, instruction, &operand);
    LLVMReplaceAllUsesWith(instruction, marker);
    LLVMSetOperand(marker, 0, instruction);
}

/* Marks the block up to its first boundary, and splits that much off. True if more is left. */
static bool mark_segment(fl_unit *unit, LLVMBasicBlockRef block) {
    LLVMValueRef each = fl_ir_first_ordinary(block);
    LLVMValueRef previous = LLVMGetPreviousInstruction(each);
    if (previous && LLVMIsALandingPadInst(previous)) {
        fl_ir_split_before(unit, each);
    }
    guint length = 0;
    for (; each; each = LLVMGetNextInstruction(each)) {
        if (g_hash_table_contains(unit->markers, each) || fl_ir_is_annotation(each)) {
            continue;
        }
        length++;
        fl_code_operand operand = {.instruction_class = (uint8_t)fl_classify_instruction(each)};
        fl_locate_instruction(unit, each, &operand);
        mark_inputs(unit, each, operand);
        const bool is_tail_call = fl_ir_is_tail_call(each);
        if (!is_tail_call) {
            mark_result(unit, each, operand);
        }
        if (fl_ir_is_boundary(each)) {
            make_segment(unit, fl_ir_split_before(unit, each), length);
            if (is_tail_call || LLVMIsATerminatorInst(each)) {
                return false;
            }
            fl_ir_split_before(unit, LLVMGetNextInstruction(each));
            return true;
        }
    }
    make_segment(unit, block, length);
    return false;
}

void fl_mark_operands(fl_unit *unit, LLVMValueRef function) {
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block)) {
        LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block);
        if (LLVMIsAInvokeInst(terminator)) {
            give_own_successor(unit, terminator);
        }
    }
    for (LLVMBasicBlockRef block = LLVMGetNextBasicBlock(LLVMGetEntryBasicBlock(function)); block;
         block = LLVMGetNextBasicBlock(block)) {
        while (mark_segment(unit, block)) {
        }
    }
}
