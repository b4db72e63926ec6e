/* Instruction duplication. Each protected instruction gets a shadow, computed from its inputs'
 * shadows. A value is compared with its shadow before it leaves the protected code: into a store,
 * a branch, a call or an unprotected function.
 *
 * Shadows never feed the original instructions, and never trap: addresses and divisions' inputs
 * are checked, and then shared. So a run that ignores its alarms is the unprotected run. */
#include "compiler/instrument/ir.h"
#include "compiler/instrument/source.h"

#include <fnmatch.h>
#include <stddef.h>

static const char check_assembly[] = "cmp $1, $0\n"
                                     "jne 2f\n"
                                     "1:\n"
                                     ".subsection 1\n"
                                     "2: leaq -128(%rsp), %rsp\n"
                                     "callq *${2:c}+${3:c}(%rip)\n"
                                     "leaq 128(%rsp), %rsp\n"
                                     "jmp 1b\n"
                                     ".previous";

typedef struct {
    fl_unit *unit;
    LLVMValueRef function;
    GHashTable *shadows; /* of the protected instructions */
    GHashTable *copies;  /* of the values that enter them from outside */
    GHashTable *checked; /* value to the block in which it was last checked */
} duplication;

static bool is_marker(const duplication *state, LLVMValueRef value, bool of_result) {
    const fl_code_operand *operand = g_hash_table_lookup(state->unit->markers, value);
    return operand && operand->is_result == of_result;
}

/* An input as its register holds it, before any fault in this one use. */
static LLVMValueRef held_input(const duplication *state, LLVMValueRef instruction, unsigned index) {
    LLVMValueRef input = LLVMGetOperand(instruction, index);
    return is_marker(state, input, false) ? LLVMGetOperand(input, 0) : input;
}

static LLVMValueRef own_shadow(const duplication *state, LLVMValueRef value) {
    return g_hash_table_lookup(state->shadows,
                               is_marker(state, value, true) ? LLVMGetOperand(value, 0) : value);
}

/* A copy that the code generator cannot see through, or it would merge shadow and original. */
static LLVMValueRef build_opaque(const duplication *state, LLVMValueRef value) {
    LLVMTypeRef type = LLVMTypeOf(value);
    fl_code_operand shape = {0};
    if (!fl_ir_describe_type(type, &shape)) {
        return value;
    }
    if (LLVMGetTypeKind(type) != LLVMVectorTypeKind && shape.type != FL_TYPE_WIDE &&
        (shape.width == 32 || shape.width == 64)) {
        const char *constraints = shape.type <= FL_TYPE_POINTER ? "=r,0" : "=x,0";
        return fl_ir_build_assembly(state->unit, type, "", constraints, &value, 1);
    }
    LLVMValueRef slot = fl_ir_add_slot(state->unit, state->function, type);
    fl_ir_build_write(state->unit, value, slot);
    return fl_ir_build_read(state->unit, type, slot);
}

/* A value from outside is copied once, where it is made. This may move the builder. */
static LLVMValueRef shadow_of(const duplication *state, LLVMValueRef value) {
    LLVMValueRef shadow = own_shadow(state, value);
    shadow = shadow ? shadow : g_hash_table_lookup(state->copies, value);
    if (shadow) {
        return shadow;
    }
    LLVMValueRef place = NULL;
    if (LLVMIsAArgument(value)) {
        place = LLVMGetBasicBlockTerminator(LLVMGetEntryBasicBlock(state->function));
        place = LLVMGetFirstInstruction(LLVMGetSuccessor(place, 0));
    } else if (LLVMIsAPHINode(value)) {
        place = fl_ir_first_ordinary(LLVMGetInstructionParent(value));
    } else if (is_marker(state, value, true)) {
        place = LLVMGetNextInstruction(value);
    }
    if (!place || !g_hash_table_contains(state->unit->lengths, LLVMGetInstructionParent(place))) {
        return value;
    }
    fl_ir_build_before(state->unit, place);
    shadow = build_opaque(state, value);
    g_hash_table_insert(state->copies, value, shadow);
    return shadow;
}

static LLVMValueRef build_bits(fl_unit *unit, LLVMValueRef value, const fl_code_operand *shape) {
    LLVMTypeRef type = LLVMIntTypeInContext(unit->context, shape->width);
    if (shape->lanes > 1 || LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMVectorTypeKind) {
        type = LLVMVectorType(type, shape->lanes);
    }
    return shape->type == FL_TYPE_POINTER ? LLVMBuildPtrToInt(unit->builder, value, type, "")
                                          : LLVMBuildBitCast(unit->builder, value, type, "");
}

/* Compares bits, so that NaN equals itself. */
static void build_check(fl_unit *unit, LLVMValueRef value, LLVMValueRef shadow,
                        const fl_code_operand *shape) {
    LLVMBuilderRef builder = unit->builder;
    LLVMValueRef left = build_bits(unit, value, shape);
    LLVMValueRef right = build_bits(unit, shadow, shape);
    if (LLVMGetTypeKind(LLVMTypeOf(left)) == LLVMVectorTypeKind) {
        left = LLVMBuildICmp(builder, LLVMIntNE, left, right, "");
        left =
            LLVMBuildBitCast(builder, left, LLVMIntTypeInContext(unit->context, shape->lanes), "");
        right = LLVMConstNull(LLVMTypeOf(left));
        if (shape->lanes > 64) {
            left = LLVMBuildICmp(builder, LLVMIntNE, left, right, "");
            right = LLVMConstNull(LLVMTypeOf(left));
        }
    }
    const unsigned width = LLVMGetIntTypeWidth(LLVMTypeOf(left));
    LLVMTypeRef whole = LLVMIntTypeInContext(unit->context, width <= 8 ? 8 : width <= 32 ? 32 : 64);
    LLVMValueRef arguments[] = {
        LLVMBuildZExtOrBitCast(builder, left, whole, ""),
        LLVMBuildZExtOrBitCast(builder, right, whole, ""),
        unit->descriptor,
        LLVMConstInt(unit->word, offsetof(fl_module, alarm), false),
    };
    fl_ir_build_assembly(unit, LLVMVoidTypeInContext(unit->context), check_assembly,
                         "r,re,Ws,i,~{flags}", arguments, 4);
}

/* Checks come before the markers of the instruction's inputs: a fault that strikes as a store
 * reads its value has slipped past the check, as it would in hardware. */
static LLVMValueRef place_for_checks(const duplication *state, LLVMValueRef instruction) {
    LLVMValueRef place = instruction;
    if (fl_ir_is_boundary(instruction)) {
        place = LLVMGetBasicBlockTerminator(
            LLVMGetPreviousBasicBlock(LLVMGetInstructionParent(instruction)));
    }
    while (LLVMGetPreviousInstruction(place) &&
           is_marker(state, LLVMGetPreviousInstruction(place), false)) {
        place = LLVMGetPreviousInstruction(place);
    }
    return place;
}

static void check(const duplication *state, LLVMValueRef value, LLVMValueRef place) {
    LLVMValueRef shadow = own_shadow(state, value);
    LLVMBasicBlockRef block = LLVMGetInstructionParent(place);
    fl_code_operand shape = {0};
    if (shadow && fl_ir_describe_type(LLVMTypeOf(value), &shape) &&
        g_hash_table_lookup(state->checked, value) != block) {
        g_hash_table_insert(state->checked, value, block);
        fl_ir_build_before(state->unit, place);
        build_check(state->unit, value, shadow, &shape);
    }
}

static void check_inputs(const duplication *state, LLVMValueRef instruction) {
    for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(instruction); i++) {
        LLVMValueRef value = held_input(state, instruction, i);
        /* An aggregate, such as a returned pair, is checked member by member. */
        for (; LLVMIsAInsertValueInst(value); value = LLVMGetOperand(value, 0)) {
            check(state, held_input(state, value, 1), place_for_checks(state, instruction));
        }
        check(state, value, place_for_checks(state, instruction));
    }
}

static bool may_trap(LLVMValueRef instruction) {
    const LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    return opcode == LLVMLoad || opcode == LLVMSDiv || opcode == LLVMUDiv || opcode == LLVMSRem ||
           opcode == LLVMURem;
}

/* Whether running it a second time gives the same result and does nothing else. */
static bool can_repeat(LLVMValueRef instruction) {
    if (LLVMIsALoadInst(instruction)) {
        return LLVMGetOrdering(instruction) == LLVMAtomicOrderingNotAtomic &&
               (!LLVMGetVolatile(instruction) ||
                fl_ir_is_frame_slot(LLVMGetOperand(instruction, 0)));
    }
    if (fl_ir_intrinsic(instruction)) {
        LLVMAttributeRef memory = LLVMGetEnumAttributeAtIndex(
            LLVMGetCalledValue(instruction), (LLVMAttributeIndex)LLVMAttributeFunctionIndex,
            fl_ir_attribute_kind("memory"));
        return memory && LLVMGetEnumAttributeValue(memory) == 0 &&
               LLVMGetTypeKind(LLVMTypeOf(instruction)) != LLVMVoidTypeKind;
    }
    const fl_instruction_class kind = fl_classify_instruction(instruction);
    return kind != FL_CLASS_LOAD && kind != FL_CLASS_STORE && kind != FL_CLASS_BRANCH &&
           kind != FL_CLASS_CALL && !LLVMIsAAllocaInst(instruction) &&
           !LLVMIsALandingPadInst(instruction);
}

static bool is_chosen(fl_unit *unit, LLVMValueRef instruction) {
    fl_code_operand place = {0};
    fl_locate_instruction(unit, instruction, &place);
    for (char **pattern = unit->options->duplicated; *pattern; pattern++) {
        if (fnmatch(*pattern, unit->text->str + place.function, 0) == 0) {
            return true;
        }
    }
    return false;
}

/* An undefined value need not equal its own shadow. */
static void define_inputs(LLVMValueRef instruction) {
    for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(instruction); i++) {
        LLVMValueRef input = LLVMGetOperand(instruction, i);
        if (LLVMIsUndef(input)) {
            LLVMSetOperand(instruction, i, LLVMConstNull(LLVMTypeOf(input)));
        } else if (LLVMIsAConstantVector(input)) {
            const unsigned lanes = (unsigned)LLVMGetNumOperands(input);
            g_autofree LLVMValueRef *values = g_new(LLVMValueRef, lanes);
            for (unsigned lane = 0; lane < lanes; lane++) {
                LLVMValueRef value = LLVMGetOperand(input, lane);
                values[lane] = LLVMIsUndef(value) ? LLVMConstNull(LLVMTypeOf(value)) : value;
            }
            LLVMSetOperand(instruction, i, LLVMConstVector(values, lanes));
        }
    }
}

/* Nor need a lane that a shuffle leaves undefined. Returns the instruction that now stands there.
 */
static LLVMValueRef define_lanes(fl_unit *unit, LLVMValueRef shuffle) {
    const unsigned lanes = LLVMGetNumMaskElements(shuffle);
    g_autofree LLVMValueRef *mask = g_new(LLVMValueRef, lanes);
    for (unsigned i = 0; i < lanes; i++) {
        const int source = MAX(LLVMGetMaskValue(shuffle, i), 0);
        mask[i] = LLVMConstInt(LLVMInt32TypeInContext(unit->context), (unsigned)source, false);
    }
    fl_ir_build_before(unit, shuffle);
    LLVMValueRef defined =
        LLVMBuildShuffleVector(unit->builder, LLVMGetOperand(shuffle, 0),
                               LLVMGetOperand(shuffle, 1), LLVMConstVector(mask, lanes), "");
    if (!LLVMIsAInstruction(defined)) {
        return shuffle;
    }
    LLVMReplaceAllUsesWith(shuffle, defined);
    LLVMInstructionEraseFromParent(shuffle);
    return defined;
}

/* The shadow, with the original's inputs for now, since theirs may come later in the function. */
static void add_shadow(const duplication *state, LLVMValueRef instruction) {
    fl_ir_build_before(state->unit, instruction);
    LLVMPositionBuilderBefore(state->unit->builder, LLVMGetNextInstruction(instruction));
    LLVMValueRef shadow = fl_ir_build_clone(state->unit, instruction);
    if (LLVMIsALoadInst(shadow)) {
        LLVMSetVolatile(shadow, true);
    }
    g_hash_table_insert(state->shadows, instruction, shadow);
}

static void connect_shadow(const duplication *state, LLVMValueRef instruction) {
    LLVMValueRef shadow = g_hash_table_lookup(state->shadows, instruction);
    for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(instruction); i++) {
        LLVMValueRef input = held_input(state, instruction, i);
        if (!may_trap(instruction)) {
            input = shadow_of(state, input);
        } else if (i == 0 && !LLVMIsALoadInst(instruction)) {
            fl_ir_build_before(state->unit, shadow);
            input = build_opaque(state, input);
        }
        LLVMSetOperand(shadow, i, input);
    }
}

/* A shadow phi that starts from the same constant as its original could be merged with it. */
static void hide_constants(const duplication *state, LLVMValueRef phi) {
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        LLVMValueRef value = LLVMGetIncomingValue(phi, i);
        LLVMBasicBlockRef from = LLVMGetIncomingBlock(phi, i);
        if (!LLVMIsConstant(value) || !g_hash_table_contains(state->unit->lengths, from)) {
            continue;
        }
        fl_ir_build_before(state->unit, LLVMGetBasicBlockTerminator(from));
        value = build_opaque(state, value);
        for (unsigned same = i; same < LLVMCountIncoming(phi); same++) {
            if (LLVMGetIncomingBlock(phi, same) == from) {
                LLVMSetOperand(phi, same, value);
            }
        }
    }
}

static void protect(const duplication *state, LLVMValueRef instruction) {
    LLVMValueRef shadow = g_hash_table_lookup(state->shadows, instruction);
    if (shadow) {
        connect_shadow(state, instruction);
    }
    if (!LLVMIsAPHINode(instruction)) {
        if (!shadow || may_trap(instruction)) {
            check_inputs(state, instruction);
        }
    } else if (shadow) {
        hide_constants(state, shadow);
    } else {
        for (unsigned i = 0; i < LLVMCountIncoming(instruction); i++) {
            LLVMBasicBlockRef from = LLVMGetIncomingBlock(instruction, i);
            check(state, LLVMGetIncomingValue(instruction, i),
                  place_for_checks(state, LLVMGetBasicBlockTerminator(from)));
        }
    }
}

void fl_duplicate_function(fl_unit *unit, LLVMValueRef function) {
    g_autoptr(GHashTable) shadows = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) copies = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) checked = g_hash_table_new(NULL, NULL);
    const duplication state = {unit, function, shadows, copies, checked};
    g_autoptr(GPtrArray) instructions = fl_ir_instructions(function);
    g_autoptr(GPtrArray) originals = g_ptr_array_new();
    for (guint i = 0; i < instructions->len; i++) {
        LLVMValueRef each = instructions->pdata[i];
        if (g_hash_table_contains(unit->markers, each) || fl_ir_is_annotation(each)) {
            continue;
        }
        define_inputs(each);
        each = LLVMIsAShuffleVectorInst(each) ? define_lanes(unit, each) : each;
        g_ptr_array_add(originals, each);
        if (can_repeat(each) && is_chosen(unit, each)) {
            add_shadow(&state, each);
            unit->is_duplicated = true;
        }
    }
    for (guint i = 0; i < originals->len; i++) {
        protect(&state, originals->pdata[i]);
    }
}
