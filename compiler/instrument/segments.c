#include "compiler/instrument/ir.h"

#include <stddef.h>

enum {
    FS_ADDRESS_SPACE = 257
};

/* Both jumps leave the stack alone, so a run's memory does not show where the runtime was entered.
 * The gate returns a negative countdown to ask for the slow copy. */
#define COUNTDOWN "%fs:" G_STRINGIFY(FL_COUNTDOWN_OFFSET)
static const char gate_assembly[] = "movq %r11, " COUNTDOWN "\n"
                                    "leaq 1f(%rip), %r11\n"
                                    "jmpq *${2:c}+${3:c}(%rip)\n"
                                    "1: .byte 0x0f, 0x1f, 0x80\n"
                                    ".long ${2:c}-1b\n"
                                    ".byte 0x0f, 0x1f, 0x80\n"
                                    ".long ${4:c}\n"
                                    "movq " COUNTDOWN ", %r11";
static const char hook_assembly[] = "leaq 1f(%rip), %r11\n"
                                    "jmpq *${0:c}+${1:c}(%rip)\n"
                                    "1:";

static LLVMValueRef word(const fl_unit *unit, uint64_t value) {
    return LLVMConstInt(unit->word, value, false);
}

static LLVMValueRef countdown_address(const fl_unit *unit) {
    return LLVMConstIntToPtr(word(unit, FL_COUNTDOWN_OFFSET),
                             LLVMPointerTypeInContext(unit->context, FS_ADDRESS_SPACE));
}

/* Inside a function the countdown is in `slot`, which becomes a register. */
static void build_fetch(fl_unit *unit, LLVMValueRef slot) {
    LLVMBuildStore(unit->builder, fl_ir_build_read(unit, unit->word, countdown_address(unit)),
                   slot);
}

static void build_flush(fl_unit *unit, LLVMValueRef slot) {
    fl_ir_build_write(unit, LLVMBuildLoad2(unit->builder, unit->word, slot, ""),
                      countdown_address(unit));
}

static void build_rare_branch(fl_unit *unit, LLVMValueRef countdown, LLVMBasicBlockRef negative,
                              LLVMBasicBlockRef otherwise) {
    LLVMValueRef expired = LLVMBuildICmp(unit->builder, LLVMIntSLT, countdown, word(unit, 0), "");
    LLVMValueRef branch = LLVMBuildCondBr(unit->builder, expired, negative, otherwise);
    LLVMTypeRef weight = LLVMInt32TypeInContext(unit->context);
    LLVMMetadataRef odds[] = {
        LLVMMDStringInContext2(unit->context, "branch_weights", sizeof "branch_weights" - 1),
        LLVMValueAsMetadata(LLVMConstInt(weight, 1, false)),
        LLVMValueAsMetadata(LLVMConstInt(weight, 1U << 24, false)),
    };
    LLVMSetMetadata(
        branch, LLVMGetMDKindIDInContext(unit->context, "prof", sizeof "prof" - 1),
        LLVMMetadataAsValue(unit->context, LLVMMDNodeInContext2(unit->context, odds, 3)));
}

static LLVMValueRef build_hook(fl_unit *unit, LLVMValueRef value, const fl_code_operand *operand) {
    g_array_append_vals(unit->operands, operand, 1);
    unit->value_size = MAX(unit->value_size, (operand->lanes * operand->width + 7) / 8);
    LLVMValueRef store = LLVMBuildStore(unit->builder, value, unit->value);
    LLVMSetAlignment(store, 1);
    LLVMValueRef arguments[] = {unit->descriptor, word(unit, offsetof(fl_module, hook))};
    fl_ir_build_assembly(unit, LLVMVoidTypeInContext(unit->context), hook_assembly,
                         "Ws,i,~{r11},~{flags},~{memory}", arguments, 2);
    LLVMValueRef load = LLVMBuildLoad2(unit->builder, LLVMTypeOf(value), unit->value, "");
    LLVMSetAlignment(load, 1);
    return load;
}

static void fill_slow_copy(fl_unit *unit, LLVMBasicBlockRef fast, LLVMBasicBlockRef slow,
                           LLVMValueRef slot) {
    g_autoptr(GHashTable) copies = g_hash_table_new(NULL, NULL);
    LLVMPositionBuilderAtEnd(unit->builder, slow);
    for (LLVMValueRef each = LLVMGetFirstInstruction(fast); each;
         each = LLVMGetNextInstruction(each)) {
        if (LLVMIsADbgInfoIntrinsic(each)) {
            continue;
        }
        if (LLVMIsATerminatorInst(each)) {
            build_fetch(unit, slot);
        }
        LLVMValueRef copy = fl_ir_build_clone(unit, each);
        for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(copy); i++) {
            LLVMValueRef input = g_hash_table_lookup(copies, LLVMGetOperand(copy, i));
            if (input) {
                LLVMSetOperand(copy, i, input);
            }
        }
        const fl_code_operand *operand = g_hash_table_lookup(unit->markers, each);
        if (operand) {
            LLVMValueRef marker = copy;
            copy = build_hook(unit, LLVMGetOperand(marker, 0), operand);
            LLVMInstructionEraseFromParent(marker);
        }
        g_hash_table_insert(copies, each, copy);
    }
}

static void flush_before_leaving(fl_unit *unit, LLVMBasicBlockRef block, LLVMValueRef slot) {
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block);
    if (LLVMIsAReturnInst(terminator) || LLVMIsAResumeInst(terminator)) {
        fl_ir_build_before(unit, terminator);
        build_flush(unit, slot);
    }
}

static void count_segment(fl_unit *unit, LLVMBasicBlockRef fast, guint length, LLVMValueRef slot) {
    LLVMValueRef function = LLVMGetBasicBlockParent(fast);
    LLVMValueRef index = word(unit, unit->segments->len);
    LLVMBasicBlockRef head = fl_ir_split_before(unit, LLVMGetFirstInstruction(fast));
    LLVMBasicBlockRef gate = LLVMAppendBasicBlockInContext(unit->context, function, "");
    LLVMBasicBlockRef slow = LLVMAppendBasicBlockInContext(unit->context, function, "");

    LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(head));
    LLVMPositionBuilderAtEnd(unit->builder, head);
    LLVMValueRef weight =
        fl_ir_build_read(unit, unit->word, LLVMConstGEP2(unit->word, unit->weights, &index, 1));
    LLVMValueRef left = LLVMBuildLoad2(unit->builder, unit->word, slot, "");
    left = LLVMBuildSub(unit->builder, left, weight, "");
    LLVMBuildStore(unit->builder, left, slot);
    build_rare_branch(unit, left, gate, fast);

    LLVMPositionBuilderAtEnd(unit->builder, gate);
    LLVMValueRef arguments[] = {left, unit->descriptor, word(unit, offsetof(fl_module, gate)),
                                index};
    left = fl_ir_build_assembly(unit, unit->word, gate_assembly,
                                "={r11},0,Ws,i,i,~{flags},~{memory}", arguments, 4);
    LLVMBuildStore(unit->builder, left, slot);
    build_rare_branch(unit, left, slow, fast);

    fl_segment segment = {.first_operand = unit->operands->len, .instructions = length};
    fill_slow_copy(unit, fast, slow, slot);
    segment.operand_count = unit->operands->len - segment.first_operand;
    g_array_append_val(unit->segments, segment);
    flush_before_leaving(unit, fast, slot);
    flush_before_leaving(unit, slow, slot);
}

/* Hands the countdown over to whatever a boundary runs, and takes it back wherever that ends. */
static void count_around(fl_unit *unit, LLVMValueRef boundary, LLVMValueRef slot) {
    fl_ir_build_before(unit, boundary);
    build_flush(unit, slot);
    if (LLVMIsATerminatorInst(boundary)) {
        for (unsigned i = 0; i < LLVMGetNumSuccessors(boundary); i++) {
            LLVMValueRef first = fl_ir_first_ordinary(LLVMGetSuccessor(boundary, i));
            LLVMValueRef previous = LLVMGetPreviousInstruction(first);
            if (!previous || !LLVMIsALandingPadInst(previous)) {
                fl_ir_build_before(unit, first);
                build_fetch(unit, slot);
            }
        }
    } else if (!fl_ir_is_tail_call(boundary)) {
        LLVMPositionBuilderBefore(unit->builder, LLVMGetNextInstruction(boundary));
        build_fetch(unit, slot);
    }
}

void fl_count_segments(fl_unit *unit, LLVMValueRef function) {
    g_autoptr(GPtrArray) crossings = g_ptr_array_new();
    g_autoptr(GPtrArray) segments = g_ptr_array_new();
    g_autoptr(GPtrArray) instructions = fl_ir_instructions(function);
    for (guint i = 0; i < instructions->len; i++) {
        LLVMValueRef each = instructions->pdata[i];
        LLVMBasicBlockRef block = LLVMGetInstructionParent(each);
        if (!g_hash_table_contains(unit->lengths, block)) {
            if (fl_ir_is_boundary(each) || LLVMIsALandingPadInst(each)) {
                g_ptr_array_add(crossings, each);
            }
        } else if (LLVMIsATerminatorInst(each)) {
            g_ptr_array_add(segments, block);
        }
    }
    LLVMValueRef slot = fl_ir_add_slot(unit, function, unit->word);
    fl_ir_build_before(unit, LLVMGetBasicBlockTerminator(LLVMGetEntryBasicBlock(function)));
    build_fetch(unit, slot);
    for (guint i = 0; i < segments->len; i++) {
        LLVMBasicBlockRef block = segments->pdata[i];
        count_segment(unit, block, GPOINTER_TO_UINT(g_hash_table_lookup(unit->lengths, block)),
                      slot);
    }
    for (guint i = 0; i < crossings->len; i++) {
        LLVMValueRef each = crossings->pdata[i];
        if (LLVMIsALandingPadInst(each)) {
            fl_ir_build_before(unit, LLVMGetNextInstruction(each));
            build_fetch(unit, slot);
        } else {
            count_around(unit, each, slot);
        }
    }
}

void fl_remove_markers(fl_unit *unit, LLVMValueRef function) {
    g_autoptr(GPtrArray) instructions = fl_ir_instructions(function);
    for (guint i = 0; i < instructions->len; i++) {
        LLVMValueRef each = instructions->pdata[i];
        if (g_hash_table_remove(unit->markers, each)) {
            LLVMReplaceAllUsesWith(each, LLVMGetOperand(each, 0));
            LLVMInstructionEraseFromParent(each);
        }
    }
}
