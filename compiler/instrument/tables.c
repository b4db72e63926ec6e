#include "compiler/instrument/ir.h"

#include <string.h>

static const char alarm_message[] = "faultline: duplication detected a fault\n";

static LLVMValueRef add_global(fl_unit *unit, const char *name, LLVMValueRef contents) {
    LLVMValueRef global = LLVMAddGlobal(unit->module, LLVMTypeOf(contents), name);
    LLVMSetInitializer(global, contents);
    LLVMSetLinkage(global, LLVMPrivateLinkage);
    LLVMSetAlignment(global, 8);
    return global;
}

static LLVMValueRef bytes(const fl_unit *unit, const void *data, size_t size) {
    return LLVMConstStringInContext2(unit->context, size > 0 ? data : "", size, true);
}

static LLVMValueRef add_table(fl_unit *unit, const char *name, const void *data, size_t size) {
    LLVMValueRef table = add_global(unit, name, bytes(unit, data, size));
    LLVMSetGlobalConstant(table, true);
    return table;
}

static LLVMValueRef add_array(fl_unit *unit, const char *name, GArray *array) {
    return add_table(unit, name, array->data, (size_t)array->len * g_array_get_element_size(array));
}

static LLVMValueRef add_addresses(fl_unit *unit) {
    LLVMValueRef table =
        add_global(unit, "faultline.addresses",
                   LLVMConstArray2(unit->pointer, (LLVMValueRef *)unit->addresses->pdata,
                                   unit->addresses->len));
    LLVMSetSection(table, ".data.rel.ro");
    return table;
}

static LLVMValueRef zeros(const fl_unit *unit, uint64_t words) {
    return LLVMConstNull(LLVMArrayType2(unit->word, words));
}

void fl_declare_tables(fl_unit *unit) {
    unit->descriptor = add_global(unit, "", zeros(unit, 1));
    unit->weights = add_global(unit, "", zeros(unit, 1));
    unit->value = add_global(unit, "", zeros(unit, 1));
    fl_intern_text(unit, unit->options->optimisation);
}

uint32_t fl_intern_text(fl_unit *unit, const char *string) {
    gpointer offset = NULL;
    if (!g_hash_table_lookup_extended(unit->offsets, string, NULL, &offset)) {
        offset = GSIZE_TO_POINTER(unit->text->len);
        g_hash_table_insert(unit->offsets, g_strdup(string), offset);
        g_string_append_len(unit->text, string, (gssize)strlen(string) + 1);
    }
    return GPOINTER_TO_UINT(offset);
}

static void replace(fl_unit *unit, LLVMValueRef *stand_in, const char *name,
                    LLVMValueRef contents) {
    LLVMValueRef global = add_global(unit, name, contents);
    LLVMReplaceAllUsesWith(*stand_in, global);
    LLVMDeleteGlobal(*stand_in);
    *stand_in = global;
}

static LLVMValueRef begin_function(fl_unit *unit, const char *name) {
    LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(unit->context), NULL, 0, false);
    LLVMValueRef function = LLVMAddFunction(unit->module, name, type);
    LLVMSetLinkage(function, LLVMInternalLinkage);
    LLVMPositionBuilderAtEnd(unit->builder,
                             LLVMAppendBasicBlockInContext(unit->context, function, ""));
    LLVMSetCurrentDebugLocation2(unit->builder, NULL);
    return function;
}

/* What a failed check does in a program run alone. It trusts neither the stack nor the C library,
 * which the fault may have reached: a write to standard error, then a trap. */
static LLVMValueRef define_alarm(fl_unit *unit) {
    LLVMValueRef alarm = begin_function(unit, "faultline.alarm");
    LLVMValueRef arguments[] = {
        add_table(unit, "faultline.message", alarm_message, sizeof alarm_message),
        LLVMConstInt(unit->word, sizeof alarm_message - 1, false),
    };
    fl_ir_build_assembly(unit, LLVMVoidTypeInContext(unit->context),
                         "movl $$1, %eax\nmovl $$2, %edi\nsyscall\nud2", "{rsi},{rdx}", arguments,
                         2);
    LLVMBuildUnreachable(unit->builder);
    return alarm;
}

static LLVMValueRef define_constructor(fl_unit *unit) {
    LLVMTypeRef type =
        LLVMFunctionType(LLVMVoidTypeInContext(unit->context), &unit->pointer, 1, false);
    LLVMValueRef runtime = LLVMAddFunction(unit->module, "fl_runtime_register", type);
    LLVMSetLinkage(runtime, LLVMExternalWeakLinkage);
    /* Through the GOT, so that an executable at a fixed address still binds it at run time. */
    LLVMAddAttributeAtIndex(
        runtime, (LLVMAttributeIndex)LLVMAttributeFunctionIndex,
        LLVMCreateEnumAttribute(unit->context, fl_ir_attribute_kind("nonlazybind"), 0));

    LLVMValueRef constructor = begin_function(unit, "faultline.register");
    LLVMBasicBlockRef call = LLVMAppendBasicBlockInContext(unit->context, constructor, "");
    LLVMBasicBlockRef done = LLVMAppendBasicBlockInContext(unit->context, constructor, "");
    LLVMBuildCondBr(unit->builder, LLVMBuildIsNull(unit->builder, runtime, ""), done, call);
    LLVMPositionBuilderAtEnd(unit->builder, call);
    LLVMBuildCall2(unit->builder, type, runtime, &unit->descriptor, 1, "");
    LLVMBuildBr(unit->builder, done);
    LLVMPositionBuilderAtEnd(unit->builder, done);
    LLVMBuildRetVoid(unit->builder);
    return constructor;
}

static void run_before_all_constructors(fl_unit *unit, LLVMValueRef constructor) {
    LLVMValueRef fields[] = {LLVMConstInt(LLVMInt32TypeInContext(unit->context), 1, false),
                             constructor, LLVMConstNull(unit->pointer)};
    LLVMValueRef entry = LLVMConstStructInContext(unit->context, fields, 3, false);
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    g_ptr_array_add(entries, entry);
    LLVMValueRef list = LLVMGetNamedGlobal(unit->module, "llvm.global_ctors");
    if (list) {
        LLVMValueRef others = LLVMGetInitializer(list);
        for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(others); i++) {
            g_ptr_array_add(entries, LLVMGetOperand(others, i));
        }
        LLVMDeleteGlobal(list);
    }
    LLVMValueRef all =
        LLVMConstArray2(LLVMTypeOf(entry), (LLVMValueRef *)entries->pdata, entries->len);
    list = LLVMAddGlobal(unit->module, LLVMTypeOf(all), "llvm.global_ctors");
    LLVMSetInitializer(list, all);
    LLVMSetLinkage(list, LLVMAppendingLinkage);
}

void fl_define_tables(fl_unit *unit) {
    const fl_module_header header = {
        .version = FL_PROTOCOL_VERSION,
        .is_duplicated = unit->is_duplicated,
        .segment_count = unit->segments->len,
        .operand_count = unit->operands->len,
        .text_size = (uint32_t)unit->text->len,
        .value_size = unit->value_size,
        .node_count = unit->nodes->len,
        .input_count = unit->inputs->len,
        .successor_count = unit->successors->len,
        .address_count = unit->addresses->len,
    };
    replace(unit, &unit->weights, "faultline.weights", zeros(unit, header.segment_count));
    replace(unit, &unit->value, "faultline.value", zeros(unit, header.value_size / 8 + 1));
    LLVMValueRef none = LLVMConstNull(unit->pointer);
    LLVMValueRef fields[] = {
        bytes(unit, &header, sizeof header),
        none,
        none,
        unit->is_duplicated ? define_alarm(unit) : none,
        unit->weights,
        add_array(unit, "faultline.segments", unit->segments),
        add_array(unit, "faultline.operands", unit->operands),
        add_table(unit, "faultline.text", unit->text->str, header.text_size),
        unit->value,
        add_array(unit, "faultline.blocks", unit->blocks),
        add_array(unit, "faultline.successors", unit->successors),
        add_array(unit, "faultline.nodes", unit->nodes),
        add_array(unit, "faultline.inputs", unit->inputs),
        add_addresses(unit),
        none,
        none,
        none,
    };
    replace(unit, &unit->descriptor, "faultline.module",
            LLVMConstStructInContext(unit->context, fields, G_N_ELEMENTS(fields), false));

    /* Below the program's own variables, where an index that runs off an array does not land. */
    LLVMSetSection(unit->descriptor, ".data.rel.ro");
    LLVMSetSection(unit->weights, ".data.rel.ro");
    if (unit->options->injection) {
        run_before_all_constructors(unit, define_constructor(unit));
    }
}
