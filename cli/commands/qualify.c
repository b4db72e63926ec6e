#include "qualify/qualify.h"
#include "base/number.h"
#include "cli/output.h"
#include "harness/store/store.h"
#include "qualify/catalog.h"
#include "reports/qualification/report.h"
#include "reports/qualification/tables.h"

#include <string.h>
#include <unistd.h>

typedef struct {
    const char *names; /* with bars between them */
    double factor;
} unit;

static const unit time_units[] = {{"|s|sec|second|seconds", 1},
                                  {"m|min|minute|minutes", 60},
                                  {"h|hr|hour|hours", 3600},
                                  {"d|day|days", 86400},
                                  {0}};
static const unit memory_units[] = {
    {"k|kb|kib", 0x1p10}, {"m|mb|mib", 0x1p20}, {"g|gb|gib", 0x1p30}, {"t|tb|tib", 0x1p40}, {0}};

/* A number and its unit; or 0. */
static double quantity(const char *text, const unit *units) {
    g_autofree char *digits = g_strstrip(g_ascii_strdown(text ?: "", -1));
    size_t end = strlen(digits);
    while (end > 0 && g_ascii_isalpha(digits[end - 1])) {
        end--;
    }
    g_autofree char *name = g_strdup(digits + end);
    digits[end] = '\0';
    double number = 0;
    for (; units->names && fl_parse_real(g_strchomp(digits), &number); units++) {
        g_auto(GStrv) names = g_strsplit(units->names, "|", -1);
        if (g_strv_contains((const char *const *)names, name)) {
            return number * units->factor;
        }
    }
    return 0;
}

static bool check_time(const char *text, fl_error *error) {
    const double seconds = quantity(text, time_units);
    return (seconds > 0 && seconds <= 30 * 86400) ||
           fl_fail(error, FL_BAD_INPUT, "expected a time such as 90s, 10m or 1.5h, up to 30d");
}

static bool check_memory(const char *text, fl_error *error) {
    const double bytes = quantity(text, memory_units);
    return (bytes >= FL_LEAST_MEMORY && bytes <= 0x1p50) ||
           fl_fail(error, FL_BAD_INPUT, "expected a size such as 512M or 4G, from 128K to 1024T");
}

static bool check_devices(const char *text, fl_error *error) {
    return g_regex_match_simple("^(auto|(?<one>(cpu|cuda)(:[0-9]{1,4})?)(, *(?&one))*)\\z", text, 0,
                                0) ||
           fl_fail(error, FL_BAD_INPUT, "expected cuda, cpu, or a list such as cuda:0,cuda:3");
}

#define OPTION(option_name, option_kind, shown, ...)                                               \
    {                                                                                              \
        .name = (option_name), .kind = (option_kind), .argument = (shown),                         \
        .commands = FL_COMMAND_QUALIFY, __VA_ARGS__                                                \
    }

static const fl_option options[] = {
    OPTION("device", FL_OPTION_TEXT, "cuda[:N]|cpu[:N]", .fallback = "cuda", .check = check_devices,
           .help = "Every GPU, every core, or those named, with commas between them"),
    OPTION("level", FL_OPTION_CHOICE, "quick|standard|extended", /* in the order of fl_levels */
           .fallback = "quick", .group = "length", .keyed = true,
           .help = "One minute, ten minutes or four hours"),
    OPTION("duration", FL_OPTION_TEXT, "TIME", .check = check_time, .group = "length",
           .keyed = true, .help = "Run for this long instead, as in 90s, 10m or 8h"),
    OPTION("expect-devices", FL_OPTION_COUNT, "N", .lowest = 1, .highest = 1e6,
           .help = "Fail a node that shows fewer GPUs, or with --device cpu fewer cores"),
    OPTION("reference", FL_OPTION_PATH, "FILE",
           .help = "Hold each device to the speed of like ones in these earlier results"),
    OPTION("min-speed", FL_OPTION_REAL, "SHARE", .highest = 1,
           .help = "The least share of the other GPUs' or the reference's speed that passes "
                   "(default: 0.8 for a GPU, 0.45 for a core)"),
    OPTION("memory", FL_OPTION_TEXT, "SIZE", .check = check_memory, .keyed = true,
           .help = "The most that tests take of each GPU's memory, or of the host's for all cores, "
                   "as in 4G (default: most of what is free)"),
    OPTION("tests", FL_OPTION_TEXT, "GLOB", .check = fl_check_test_patterns, .keyed = true,
           .help = "Only these tests or families, with commas between them; such a run can fail, "
                   "but not pass"),
    OPTION("seed", FL_OPTION_COUNT, "N", .fallback = "1", .highest = 0x1p63, .keyed = true,
           .help = "Fixes the data and the planted faults"),
    OPTION("timeout", FL_OPTION_TEXT, "TIME", .fallback = "60s", .check = check_time,
           .help = "A device that gives no answer for this long has hung"),
    OPTION("output", FL_OPTION_TEXT, "FILE", .letter = 'o',
           .help = "The results file, or a folder for it (default: qualify-HOST-TIME.h5)"),
    OPTION("junit", FL_OPTION_TEXT, "FILE", .help = "Also write the verdicts as JUnit XML"),
    OPTION("certificate", FL_OPTION_TEXT, "FILE",
           .help = "Also write the one-page HTML certificate"),
    {0},
};

static char *output_path(const char *given) {
    if (given && !g_file_test(given, G_FILE_TEST_IS_DIR)) {
        return g_strdup(given);
    }
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format(now, "%Y%m%dT%H%M%SZ");
    g_autofree char *name = g_strdup_printf("qualify-%s-%s.h5", g_get_host_name(), time);
    return g_build_filename(given ?: "", g_strdelimit(name, "/", '_'), NULL);
}

/* The records of its devices, but for those that failed. */
static json_t *read_reference(const char *path, fl_error *error) {
    g_autoptr(fl_results) results = fl_results_open(path, error);
    g_autoptr(GPtrArray) runs = results ? fl_load_qualifications(results, error) : NULL;
    if (!runs) {
        return NULL;
    }
    json_auto_t *devices = json_array();
    for (size_t i = 0; i < runs->len; i++) {
        FL_EACH(device, ((fl_run *)runs->pdata[i])->facts, "devices") {
            if (fl_verdict_in(device) != FL_FAIL) {
                json_array_append(devices, device);
            }
        }
    }
    if (json_array_size(devices) == 0) {
        fl_error_set(
            error, FL_BAD_INPUT,
            "%s cannot be a reference: it holds no qualification of a device that did not fail",
            path);
        return NULL;
    }
    return g_steal_pointer(&devices);
}

static fl_qualify_request request_of(const fl_experiment *chosen, const json_t *reference) {
    return (fl_qualify_request){
        .devices =
            fl_option_is(chosen, "device", "auto") ? "cuda" : fl_option_text(chosen, "device"),
        .seconds = fl_option_given(chosen, "duration")
                       ? quantity(fl_option_text(chosen, "duration"), time_units)
                       : fl_levels[fl_option_choice(chosen, "level")].seconds,
        .seed = fl_option_count(chosen, "seed"),
        .tests = fl_option_text(chosen, "tests"),
        .memory_bytes = (size_t)quantity(fl_option_text(chosen, "memory"), memory_units),
        .expected_devices = fl_option_count(chosen, "expect-devices"),
        .patience = quantity(fl_option_text(chosen, "timeout"), time_units),
        .least_speed = fl_option_real(chosen, "min-speed"),
        .reference = reference,
    };
}

static const struct {
    const char *option;
    const char *format;
} documents[] = {{"junit", "junit"}, {"certificate", "html"}};

typedef struct {
    const GPtrArray *runs;
    const char *format;
} document;

static bool write_document(FILE *stream, const void *what, fl_error *error) {
    const document *wanted = what;
    return fl_qualification_report(wanted->runs, NULL, wanted->format, stream, error);
}

/* Hours of testing must not end in a mistyped path. */
static bool check_document_paths(const fl_experiment *chosen, fl_error *error) {
    for (size_t i = 0; i < G_N_ELEMENTS(documents); i++) {
        const char *path = fl_option_text(chosen, documents[i].option);
        g_autofree char *folder = path ? g_path_get_dirname(path) : NULL;
        if (path && (g_file_test(path, G_FILE_TEST_IS_DIR) ||
                     (access(path, W_OK) != 0 && access(folder, W_OK) != 0))) {
            return fl_fail(error, FL_BAD_INPUT, "--%s cannot write the file %s",
                           documents[i].option, path);
        }
    }
    return true;
}

/* Each output is tried even if another has failed. */
static bool publish(const fl_invocation *invocation, fl_store *store, const char *path,
                    fl_run *run) {
    g_autoptr(GPtrArray) runs = g_ptr_array_new();
    g_ptr_array_add(runs, run);
    fl_error error;
    const bool stored = fl_store_add(store, run, &error);
    bool whole = stored || !fl_console_fail(invocation->console, &error);
    for (size_t i = 0; i < G_N_ELEMENTS(documents); i++) {
        const char *file = fl_option_text(invocation->options, documents[i].option);
        if (file && !fl_write_document(file, write_document, &(document){runs, documents[i].format},
                                       &error)) {
            fl_console_fail(invocation->console, &error);
            whole = false;
        }
    }
    if (fl_option_flag(invocation->options, "json")) {
        json_auto_t *object = json_copy(run->facts);
        json_object_set(object, "time", json_object_get(run->provenance, "time"));
        json_object_set_new(object, "results_file", stored ? json_string(path) : NULL);
        fl_print_json(object);
    } else {
        g_autofree char *headline = fl_qualification_headline(runs);
        fl_qualification_report(runs, NULL, NULL, stdout, &error);
        putchar('\n');
        fl_print_line("%s", headline);
    }
    if (stored) {
        fflush(stdout);
        fl_console_say(invocation->console, "Stored as run %s of %s", run->id, path);
    }
    return whole;
}

/* With these, cuBLAS runs one type on another's units. Its own then go untested, and a healthy card
 * can miss a tolerance or a reference's speed. Workers inherit this environment. */
static void forget_overrides(void) {
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++) {
        if (strcmp(*name, "NVIDIA_TF32_OVERRIDE") == 0 ||
            g_str_has_prefix(*name, "CUBLAS_EMULAT")) {
            g_unsetenv(*name);
        }
    }
}

static fl_status qualify(const fl_invocation *invocation) {
    const fl_experiment *chosen = invocation->options;
    const char *reference_path = fl_option_text(chosen, "reference");
    g_autofree char *path = output_path(fl_option_text(chosen, "output"));
    fl_error error;
    json_auto_t *reference = reference_path ? read_reference(reference_path, &error) : NULL;
    g_autoptr(fl_store) store =
        (reference || !reference_path) && check_document_paths(chosen, &error)
            ? fl_store_open(path, &error)
            : NULL;
    if (!store) {
        return fl_console_fail(invocation->console, &error);
    }
    forget_overrides();
    const fl_qualify_request request = request_of(chosen, reference);
    json_auto_t *provenance =
        fl_provenance_new(invocation->command_line, request.devices, NULL, NULL);
    json_auto_t *node = fl_qualify(&invocation->console->host, &request);
    fl_experiment named = *chosen;
    named.workload = "qualification";
    g_autoptr(fl_run) run = fl_run_new(&named, provenance, (fl_shard){0, 1});
    fl_run_set_facts(run, node);
    const fl_verdict verdict = fl_verdict_in(node);
    run->passed = verdict == FL_PASS;
    const bool published = publish(invocation, store, path, run);
    return verdict == FL_FAIL         ? FL_VERDICT_FAILED
           : run->passed && published ? FL_OK
                                      : FL_CANNOT_RUN;
}

const fl_cli_command fl_qualify_command = {
    .name = "qualify",
    .command = FL_COMMAND_QUALIFY,
    .operands = "",
    .summary = "Test whether every GPU computes correctly, and give each a verdict",
    .options = options,
    .starts_workers = true,
    .run = qualify,
};
