/* Writes down a marked function's dependence graph. It adds no code. */
#include "compiler/instrument/ir.h"
#include "compiler/instrument/meaning.h"

#include <llvm-c/Comdat.h>

enum {
    LONGEST_TEXT = 256
};

typedef struct {
    fl_unit *unit;
    GHashTable *numbers; /* a block, a marker, an instruction or an argument to its index */
    GHashTable *results; /* an instruction to the marker of its result */
} description;

static void give_number(const description *self, void *key, uint32_t number) {
    g_hash_table_insert(self->numbers, key, GUINT_TO_POINTER(number + 1));
}

/* FL_NONE if it has none. */
static uint32_t number_of(const description *self, void *key) {
    return GPOINTER_TO_UINT(g_hash_table_lookup(self->numbers, key)) - 1;
}

static bool is_marker(const description *self, LLVMValueRef value) {
    return g_hash_table_contains(self->unit->markers, value);
}

static bool is_segment(const description *self, LLVMBasicBlockRef block) {
    return g_hash_table_contains(self->unit->lengths, block);
}

/* The jumps that join a boundary to the segments around it are ours. */
static bool is_node(const description *self, LLVMValueRef instruction) {
    if (is_marker(self, instruction) || fl_ir_is_annotation(instruction)) {
        return false;
    }
    if (!LLVMIsABranchInst(instruction) || LLVMIsConditional(instruction)) {
        return true;
    }
    LLVMBasicBlockRef next = LLVMGetSuccessor(instruction, 0);
    return is_segment(self, LLVMGetInstructionParent(instruction)) &&
           (is_segment(self, next) || !fl_ir_is_boundary(LLVMGetFirstInstruction(next)));
}

/* A boundary belongs to the segment before it; a frame or a landing pad, to the one after. */
static void number_function(const description *self, LLVMValueRef function) {
    fl_unit *unit = self->unit;
    uint32_t segments = unit->blocks->len;
    uint32_t nodes = unit->nodes->len;
    for (LLVMValueRef each = LLVMGetFirstParam(function); each; each = LLVMGetNextParam(each)) {
        give_number(self, each, nodes++);
    }
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block)) {
        const bool follows =
            !is_segment(self, block) && fl_ir_is_boundary(LLVMGetFirstInstruction(block));
        give_number(self, block, segments - follows);
        segments += is_segment(self, block);
        for (LLVMValueRef each = LLVMGetFirstInstruction(block); each;
             each = LLVMGetNextInstruction(each)) {
            const fl_code_operand *operand = g_hash_table_lookup(unit->markers, each);
            if (operand) {
                give_number(self, each, unit->described_operands++);
            } else if (is_node(self, each)) {
                give_number(self, each, nodes++);
            }
            if (operand && operand->is_result) {
                g_hash_table_insert(self->results, LLVMGetOperand(each, 0), each);
            }
        }
    }
}

static uint64_t bits_of(const fl_unit *unit, LLVMValueRef constant, bool *is_known) {
    if (LLVMGetTypeKind(LLVMTypeOf(constant)) == LLVMVectorTypeKind) {
        constant = LLVMGetAggregateElement(constant, 0) ?: constant;
    }
    fl_code_operand shape = {0};
    if (LLVMIsAConstantFP(constant) && fl_ir_describe_type(LLVMTypeOf(constant), &shape) &&
        shape.lanes == 1) {
        constant = LLVMConstBitCast(constant, LLVMIntTypeInContext(unit->context, shape.width));
    }
    const bool is_integer =
        LLVMIsAConstantInt(constant) && LLVMGetIntTypeWidth(LLVMTypeOf(constant)) <= 64;
    *is_known = is_integer || LLVMIsNull(constant);
    return is_integer ? LLVMConstIntGetZExtValue(constant) : 0;
}

static void describe_global(fl_unit *unit, LLVMValueRef address, LLVMValueRef variable,
                            bool is_argument, fl_input *input) {
    LLVMValueRef contents = LLVMIsGlobalConstant(variable) ? LLVMGetInitializer(variable) : NULL;
    const LLVMLinkage linkage = LLVMGetLinkage(variable);
    if (is_argument && contents && LLVMIsAConstantDataArray(contents) &&
        LLVMIsConstantString(contents)) {
        size_t length = 0;
        const char *bytes = LLVMGetAsString(contents, &length);
        g_autofree char *text = g_strndup(bytes, MIN(length, LONGEST_TEXT));
        input->kind = FL_INPUT_TEXT;
        input->source = fl_intern_text(unit, text);
        return;
    }
    /* The linker may discard a local member of a group, which a table outside must not name. */
    if (LLVMIsThreadLocal(variable) || LLVMTypeOf(address) != unit->pointer ||
        (LLVMGetComdat(variable) &&
         (linkage == LLVMPrivateLinkage || linkage == LLVMInternalLinkage))) {
        return;
    }
    if (!g_hash_table_contains(unit->address_places, address)) {
        g_hash_table_insert(unit->address_places, address, GUINT_TO_POINTER(unit->addresses->len));
        g_ptr_array_add(unit->addresses, address);
    }
    input->kind = FL_INPUT_GLOBAL;
    input->source = GPOINTER_TO_UINT(g_hash_table_lookup(unit->address_places, address));
    input->is_whole_variable = address == variable;
}

static void describe_constant(fl_unit *unit, LLVMValueRef constant, bool is_argument,
                              fl_input *input) {
    LLVMValueRef base = constant;
    while (LLVMIsAConstantExpr(base) && LLVMGetConstOpcode(base) == LLVMGetElementPtr) {
        base = LLVMGetOperand(base, 0);
    }
    if (LLVMIsAGlobalVariable(base)) {
        describe_global(unit, constant, base, is_argument, input);
        return;
    }
    bool is_known = false;
    input->value = bits_of(unit, constant, &is_known);
    input->kind = is_known ? FL_INPUT_CONSTANT : FL_INPUT_UNKNOWN;
}

static fl_input describe_input(const description *self, LLVMValueRef instruction, unsigned index) {
    LLVMValueRef value = LLVMGetOperand(instruction, index);
    fl_input input = {.source = FL_NONE, .operand = FL_NONE};
    if (LLVMIsAPHINode(instruction)) {
        input.operand = number_of(self, LLVMGetIncomingBlock(instruction, index));
    } else if (is_marker(self, value)) {
        input.operand = number_of(self, value);
    }
    while (is_marker(self, value)) {
        value = LLVMGetOperand(value, 0);
    }
    if (LLVMIsAInstruction(value) || LLVMIsAArgument(value)) {
        input.kind = fl_ir_is_frame_slot(value) ? FL_INPUT_SLOT : FL_INPUT_NODE;
        input.source = number_of(self, value);
        input.kind = input.source == FL_NONE ? FL_INPUT_UNKNOWN : input.kind;
    } else if (LLVMIsAConstant(value)) {
        describe_constant(self->unit, value, !LLVMIsAGetElementPtrInst(instruction), &input);
    }
    return input;
}

/* Labels, the cases of a switch and a callee that has a name are not inputs. */
static unsigned count_inputs(LLVMValueRef instruction, const fl_node *node) {
    if (LLVMIsACallInst(instruction) || LLVMIsAInvokeInst(instruction)) {
        return LLVMGetNumArgOperands(instruction);
    }
    if (node->operation == FL_OP_BRANCH || node->operation == FL_OP_SWITCH) {
        return 1;
    }
    return node->operation == FL_OP_JUMP ? 0 : (unsigned)LLVMGetNumOperands(instruction);
}

static void add_node(const description *self, LLVMValueRef instruction) {
    fl_unit *unit = self->unit;
    fl_node node = {
        .first_input = unit->inputs->len,
        .result = number_of(self, g_hash_table_lookup(self->results, instruction)),
    };
    fl_describe_instruction(unit, instruction, &node);
    const unsigned count = MIN(count_inputs(instruction, &node), UINT16_MAX - 1);
    /* Probes were made in the order of the inputs, so the first has the lowest number. */
    LLVMValueRef probe = g_hash_table_lookup(unit->probes, instruction);
    for (unsigned i = 0; i < count; i++) {
        fl_input input = describe_input(self, instruction, i);
        if (node.operation == FL_OP_ADDRESS || node.operation == FL_OP_MOVE) {
            input.value = fl_input_scale(unit, instruction, &node, i);
        }
        if (probe && LLVMGetOperand(probe, 0) == LLVMGetOperand(instruction, i)) {
            input.operand = number_of(self, probe);
            probe = g_hash_table_lookup(unit->probes, probe);
        }
        g_array_append_val(unit->inputs, input);
    }
    if (node.operation == FL_OP_CALL && node.detail == FL_NONE) {
        const fl_input callee =
            describe_input(self, instruction, (unsigned)LLVMGetNumOperands(instruction) - 1);
        g_array_append_val(unit->inputs, callee);
    }
    node.input_count = (uint16_t)(unit->inputs->len - node.first_input);
    g_array_append_val(unit->nodes, node);
}

/* An exception's way out is left off, so that a call has one successor. */
static void add_successors(const description *self, LLVMBasicBlockRef block) {
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block);
    const unsigned count = LLVMIsAInvokeInst(terminator) ? 1 : LLVMGetNumSuccessors(terminator);
    for (unsigned i = 0; i < count; i++) {
        LLVMBasicBlockRef next = LLVMGetSuccessor(terminator, i);
        if (is_segment(self, next)) {
            const uint32_t number = number_of(self, next);
            g_array_append_val(self->unit->successors, number);
        } else {
            add_successors(self, next);
        }
    }
}

static void add_blocks(const description *self, LLVMValueRef function, uint32_t first_node) {
    fl_unit *unit = self->unit;
    size_t length = 0;
    uint32_t symbol = fl_intern_text(unit, LLVMGetValueName2(function, &length));
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block)) {
        if (is_segment(self, block)) {
            fl_block entry = {first_node, unit->successors->len, 0, symbol};
            add_successors(self, block);
            entry.successor_count = unit->successors->len - entry.first_successor;
            g_array_append_val(unit->blocks, entry);
            symbol = FL_NONE;
        }
        for (LLVMValueRef each = LLVMGetFirstInstruction(block); each;
             each = LLVMGetNextInstruction(each)) {
            if (is_node(self, each)) {
                add_node(self, each);
            }
        }
        if (number_of(self, block) < unit->blocks->len) {
            first_node = unit->nodes->len;
        }
    }
}

void fl_describe_function(fl_unit *unit, LLVMValueRef function) {
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) results = g_hash_table_new(NULL, NULL);
    const description self = {unit, numbers, results};
    const uint32_t first_node = unit->nodes->len;
    number_function(&self, function);
    for (unsigned i = 0; i < LLVMCountParams(function); i++) {
        fl_node node = {.operation = FL_OP_ARGUMENT, .result = FL_NONE, .detail = i};
        fl_describe_node_type(LLVMTypeOf(LLVMGetParam(function, i)), &node);
        g_array_append_val(unit->nodes, node);
    }
    add_blocks(&self, function, first_node);
}
