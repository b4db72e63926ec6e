#include "compiler/instrument/source.h"

#include "compiler/instrument/ir.h"

#include <llvm-c/DebugInfo.h>
#include <stdlib.h>
#include <string.h>

/* Places among a scope's operands, which the C API has no getters for. */
enum {
    SCOPE_PARENT = 1,
    SUBPROGRAM_NAME = 2,
};

static char *file_of(LLVMMetadataRef scope) {
    LLVMMetadataRef file = LLVMDIScopeGetFile(scope);
    if (!file) {
        return g_strdup("");
    }
    unsigned length = 0;
    const char *text = LLVMDIFileGetFilename(file, &length);
    g_autofree char *name = g_strndup(text, length);
    text = LLVMDIFileGetDirectory(file, &length);
    g_autofree char *folder = g_strndup(text, length);
    return g_canonicalize_filename(name ? name : "", folder && *folder == '/' ? folder : NULL);
}

static char *function_of(const fl_unit *unit, LLVMMetadataRef scope) {
    LLVMValueRef node = LLVMMetadataAsValue(unit->context, scope);
    while (LLVMGetMetadataKind(LLVMValueAsMetadata(node)) != LLVMDISubprogramMetadataKind) {
        node = LLVMGetOperand(node, SCOPE_PARENT);
    }
    LLVMValueRef name = LLVMGetOperand(node, SUBPROGRAM_NAME);
    unsigned length = 0;
    const char *text = name ? LLVMGetMDString(name, &length) : NULL;
    return length > 0 ? g_strndup(text, length) : NULL;
}

/* From the C++ ABI; the result is the caller's to free. */
char *demangle(const char *name, char *buffer, size_t *size, int *status) __asm__("__cxa_demangle");

/* The name as it is written: all instances of a template are one function, and an OpenMP region,
 * which Clang names after the symbol of its function, is part of that function. */
static char *source_name(const char *name) {
    g_autofree char *symbol = g_strndup(name, *name == '.' ? strlen(name) : strcspn(name, "."));
    char *whole = g_str_has_prefix(symbol, "_Z") ? demangle(symbol, NULL, NULL, NULL) : NULL;
    g_autoptr(GString) plain = g_string_new(whole ? whole : symbol);
    free(whole);
    if (!strstr(plain->str, "operator")) {
        g_autoptr(GRegex) decoration =
            g_regex_new("\\(anonymous namespace\\)|(<(?:[^<>]++|(?1))*>)", G_REGEX_RAW, 0, NULL);
        g_autofree char *bare = g_regex_replace_literal(decoration, plain->str, -1, 0, "", 0, NULL);
        size_t start = strcspn(bare, "(");
        bare[start] = '\0';
        while (start > 0 && bare[start - 1] != ':' && bare[start - 1] != ' ') {
            start--;
        }
        g_string_assign(plain, bare + start);
    }
    return g_strdup(plain->str);
}

/* The offset of a function's source name in the text. */
static uint32_t intern_function(fl_unit *unit, const char *name) {
    gpointer offset = g_hash_table_lookup(unit->functions, name);
    if (!offset) {
        g_autofree char *written = source_name(name);
        offset = GUINT_TO_POINTER(fl_intern_text(unit, written));
        g_hash_table_insert(unit->functions, g_strdup(name), offset);
    }
    return GPOINTER_TO_UINT(offset);
}

/* A toolchain from conda or from a module keeps the same headers under a prefix of its own. */
static bool is_system_file(const char *path) {
    return g_str_has_prefix(path, "/usr/lib/") || strstr(path, "/usr/include/") ||
           strstr(path, "/include/c++/") || g_pattern_match_simple("*/lib/clang/*/include/*", path);
}

static LLVMMetadataRef nearest_location(LLVMValueRef instruction) {
    LLVMMetadataRef location = NULL;
    for (LLVMValueRef each = instruction; each && !location; each = LLVMGetNextInstruction(each)) {
        location = LLVMInstructionGetDebugLoc(each);
    }
    return location;
}

void fl_locate_instruction(fl_unit *unit, LLVMValueRef instruction, fl_code_operand *operand) {
    LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction));
    LLVMMetadataRef scope = LLVMGetSubprogram(function);
    g_autofree char *file = NULL;
    operand->line = 0;
    for (LLVMMetadataRef location = nearest_location(instruction); location;
         location = LLVMDILocationGetInlinedAt(location)) {
        scope = LLVMDILocationGetScope(location);
        operand->line =
            LLVMInstructionGetDebugLoc(instruction) ? LLVMDILocationGetLine(location) : 0;
        g_free(file);
        file = file_of(scope);
        if (!is_system_file(file)) {
            break;
        }
    }
    size_t length = 0;
    if (!file) {
        file = scope ? file_of(scope) : g_strdup(LLVMGetSourceFileName(unit->module, &length));
    }
    g_autofree char *name = scope ? function_of(unit, scope) : NULL;
    operand->function = intern_function(unit, name ? name : LLVMGetValueName2(function, &length));
    operand->file = fl_intern_text(unit, file);
}

static bool is_floating(LLVMValueRef value) {
    LLVMTypeRef type = LLVMTypeOf(value);
    if (LLVMGetTypeKind(type) == LLVMVectorTypeKind) {
        type = LLVMGetElementType(type);
    }
    const LLVMTypeKind kind = LLVMGetTypeKind(type);
    return (kind >= LLVMHalfTypeKind && kind <= LLVMFP128TypeKind) || kind == LLVMBFloatTypeKind;
}

static fl_instruction_class classify_intrinsic(LLVMValueRef call, const char *name) {
    static const struct {
        const char *pattern;
        fl_instruction_class kind;
    } known[] = {
        {"llvm.mem*", FL_CLASS_STORE},
        {"*store*", FL_CLASS_STORE},
        {"*scatter*", FL_CLASS_STORE},
        {"*load*", FL_CLASS_LOAD},
        {"*gather*", FL_CLASS_LOAD},
        {"llvm.threadlocal.*", FL_CLASS_ADDRESS},
        {"llvm.stack*", FL_CLASS_ADDRESS},
        {"llvm.fsh*", FL_CLASS_LOGIC},
        {"llvm.bswap*", FL_CLASS_LOGIC},
        {"llvm.bitreverse*", FL_CLASS_LOGIC},
        {"llvm.ct*", FL_CLASS_LOGIC},
        {"llvm.fpto*", FL_CLASS_CONVERT},
        {"llvm.is.fpclass*", FL_CLASS_COMPARE},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        if (g_pattern_match_simple(known[i].pattern, name)) {
            return known[i].kind;
        }
    }
    if (LLVMGetTypeKind(LLVMTypeOf(call)) == LLVMVoidTypeKind) {
        return FL_CLASS_CALL;
    }
    return is_floating(call) ? FL_CLASS_FLOAT : FL_CLASS_INTEGER;
}

fl_instruction_class fl_classify_instruction(LLVMValueRef instruction) {
    const char *intrinsic = fl_ir_intrinsic(instruction);
    if (intrinsic) {
        return classify_intrinsic(instruction, intrinsic);
    }
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMShl:
    case LLVMLShr:
    case LLVMAShr:
    case LLVMAnd:
    case LLVMOr:
    case LLVMXor:
        return FL_CLASS_LOGIC;
    case LLVMICmp:
    case LLVMFCmp:
        return FL_CLASS_COMPARE;
    case LLVMGetElementPtr:
    case LLVMAlloca:
        return FL_CLASS_ADDRESS;
    case LLVMLoad:
    case LLVMVAArg:
        return FL_CLASS_LOAD;
    case LLVMStore:
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
    case LLVMFence:
        return FL_CLASS_STORE;
    case LLVMCall:
    case LLVMInvoke:
    case LLVMCallBr:
    case LLVMRet:
    case LLVMResume:
        return FL_CLASS_CALL;
    default:
        break;
    }
    if (LLVMIsABinaryOperator(instruction) || LLVMIsAUnaryOperator(instruction)) {
        return is_floating(instruction) ? FL_CLASS_FLOAT : FL_CLASS_INTEGER;
    }
    if (LLVMIsACastInst(instruction)) {
        return FL_CLASS_CONVERT;
    }
    return LLVMIsATerminatorInst(instruction) ? FL_CLASS_BRANCH : FL_CLASS_MOVE;
}
