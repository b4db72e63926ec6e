#include "compiler/instrument/ir.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/Target.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <string.h>

/* The code generator's own first steps. They need loops and addresses in their plain form, which
 * the slow copies hide, so they run before the instrumentation. */
static const char lowering[] =
    "require<profile-summary>,function(loop(loop-reduce),codegenprepare)";

static bool run_passes(const fl_unit *unit, const char *passes, fl_error *error) {
    const char *triple = LLVMGetTarget(unit->module);
    LLVMTargetMachineRef machine =
        LLVMCreateTargetMachine(LLVMGetTargetFromName("x86-64"), triple, "", "",
                                LLVMCodeGenLevelDefault, LLVMRelocPIC, LLVMCodeModelDefault);
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef failure = LLVMRunPasses(unit->module, passes, machine, options);
    LLVMDisposePassBuilderOptions(options);
    LLVMDisposeTargetMachine(machine);
    if (failure) {
        char *message = LLVMGetErrorMessage(failure);
        fl_error_set(error, FL_CANNOT_RUN, "LLVM could not run %s: %s", passes, message);
        LLVMDisposeErrorMessage(message);
    }
    return !failure;
}

static void for_each_function(fl_unit *unit, void (*step)(fl_unit *, LLVMValueRef)) {
    for (LLVMValueRef function = LLVMGetFirstFunction(unit->module); function;
         function = LLVMGetNextFunction(function)) {
        const bool is_naked =
            LLVMGetEnumAttributeAtIndex(function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex,
                                        fl_ir_attribute_kind("naked")) != NULL;
        if (!LLVMIsDeclaration(function) && !is_naked) {
            step(unit, function);
        }
    }
}

static bool rewrite(fl_unit *unit, fl_error *error) {
    const fl_instrument_options *options = unit->options;
    if (strcmp(options->optimisation, "-O0") != 0 && !run_passes(unit, lowering, error)) {
        return false;
    }
    /* As instructions, debug records move with their neighbours. */
    LLVMSetIsNewDbgInfoFormat(unit->module, false);
    fl_declare_tables(unit);
    for_each_function(unit, fl_prepare_function);
    for_each_function(unit, fl_mark_operands);
    if (options->injection) {
        for_each_function(unit, fl_describe_function);
    }
    if (options->duplicated) {
        for_each_function(unit, fl_duplicate_function);
    }
    if (options->injection) {
        if (!run_passes(unit, "function(reg2mem)", error)) {
            return false;
        }
        for_each_function(unit, fl_count_segments);
    }
    for_each_function(unit, fl_remove_markers);
    fl_define_tables(unit);
    return run_passes(unit, "function(mem2reg)", error);
}

static bool write_module(const fl_unit *unit, const char *path, fl_error *error) {
    char *message = NULL;
    const bool is_valid = !LLVMVerifyModule(unit->module, LLVMReturnStatusAction, &message);
    if (!is_valid) {
        fl_error_set(error, FL_CANNOT_RUN, "the instrumented code is not valid: %s", message);
    }
    LLVMDisposeMessage(message);
    return is_valid && (LLVMWriteBitcodeToFile(unit->module, path) == 0 ||
                        fl_fail(error, FL_CANNOT_RUN, "cannot write %s", path));
}

static bool read_module(fl_unit *unit, const char *path, fl_error *error) {
    LLVMMemoryBufferRef buffer = NULL;
    char *message = NULL;
    if (LLVMCreateMemoryBufferWithContentsOfFile(path, &buffer, &message)) {
        fl_error_set(error, FL_CANNOT_RUN, "cannot read %s: %s", path, message);
        LLVMDisposeMessage(message);
        return false;
    }
    const bool failed = LLVMParseBitcodeInContext2(unit->context, buffer, &unit->module);
    LLVMDisposeMemoryBuffer(buffer);
    return !failed || fl_fail(error, FL_CANNOT_RUN, "%s is not bitcode of this LLVM", path);
}

bool fl_instrument_file(const char *path, const fl_instrument_options *options, fl_error *error) {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    g_autoptr(GHashTable) markers = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) lengths = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) offsets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) functions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) text = g_string_new("");
    g_autoptr(GArray) operands = g_array_new(false, false, sizeof(fl_code_operand));
    g_autoptr(GArray) segments = g_array_new(false, false, sizeof(fl_segment));
    g_autoptr(GHashTable) probes = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) blocks = g_array_new(false, false, sizeof(fl_block));
    g_autoptr(GArray) successors = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GArray) nodes = g_array_new(false, false, sizeof(fl_node));
    g_autoptr(GArray) inputs = g_array_new(false, false, sizeof(fl_input));
    g_autoptr(GPtrArray) addresses = g_ptr_array_new();
    g_autoptr(GHashTable) address_places = g_hash_table_new(NULL, NULL);
    LLVMContextRef context = LLVMContextCreate();
    fl_unit unit = {
        .options = options,
        .context = context,
        .builder = LLVMCreateBuilderInContext(context),
        .word = LLVMInt64TypeInContext(context),
        .pointer = LLVMPointerTypeInContext(context, 0),
        .markers = markers,
        .lengths = lengths,
        .text = text,
        .offsets = offsets,
        .functions = functions,
        .operands = operands,
        .segments = segments,
        .probes = probes,
        .blocks = blocks,
        .successors = successors,
        .nodes = nodes,
        .inputs = inputs,
        .addresses = addresses,
        .address_places = address_places,
    };
    const bool done = read_module(&unit, path, error) && rewrite(&unit, error) &&
                      write_module(&unit, path, error);
    LLVMDisposeBuilder(unit.builder);
    LLVMContextDispose(context);
    return done;
}
