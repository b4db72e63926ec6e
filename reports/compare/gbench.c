#include "reports/compare/gbench.h"

#include "base/statistics.h"
#include "reports/render.h"

#include <math.h>

void fl_gbench_add(json_t *series, const char *prefix, const fl_run *run, const char *case_name,
                   fl_variant variant, json_t *seconds) {
    g_autoptr(GString) name = g_string_new(NULL);
    g_string_printf(name, "%s%s/%s/%s/%s", prefix, case_name, fl_run_option(run, "dtype") ?: "",
                    fl_run_option(run, "protect") ?: "none",
                    variant == FL_PLAIN ? "plain" : "protected");
    /* Readers would pool two experiments of one name. */
    const size_t length = name->len;
    for (unsigned copy = 2; json_object_get(series, name->str); copy++) {
        g_string_append_printf(g_string_truncate(name, length), "/%u", copy);
    }
    if (json_array_size(seconds) > 0) {
        json_object_set(series, name->str, seconds);
    }
    json_decref(seconds);
}

void fl_gbench_add_case(json_t *series, const char *prefix, const fl_run *run,
                        const fl_run_case *timed) {
    for (fl_variant variant = FL_PLAIN; variant <= FL_PROTECTED; variant++) {
        json_t *seconds = json_array();
        for (size_t i = 0; i < timed->pair_count; i++) {
            const double value =
                variant == FL_PLAIN ? timed->pairs[i].plain : timed->pairs[i].protected;
            if (isfinite(value)) {
                json_array_append_new(seconds, json_real(value));
            }
        }
        fl_gbench_add(series, prefix, run, timed->costs.name, variant, seconds);
    }
}

static json_t *benchmark_of(const char *name, size_t family, size_t repetitions, double seconds) {
    return json_pack("{s:s, s:I, s:i, s:s, s:s, s:I, s:i, s:i, s:f, s:f, s:s}", "name", name,
                     "family_index", (json_int_t)family, "per_family_instance_index", 0, "run_name",
                     name, "run_type", "iteration", "repetitions", (json_int_t)repetitions,
                     "threads", 1, "iterations", 1, "real_time", seconds * 1e9, "cpu_time",
                     seconds * 1e9, "time_unit", "ns");
}

static void add_family(json_t *benchmarks, const char *name, size_t family, const json_t *seconds) {
    const size_t count = json_array_size(seconds);
    g_autofree double *values = g_new(double, count);
    for (size_t i = 0; i < count; i++) {
        values[i] = json_number_value(json_array_get(seconds, i));
        json_t *repetition = benchmark_of(name, family, count, values[i]);
        json_object_set_new(repetition, "repetition_index", json_integer((json_int_t)i));
        json_array_append_new(benchmarks, repetition);
    }
    json_t *median = benchmark_of(name, family, count, fl_median(values, count, 0.5).value);
    json_object_update_new(median,
                           json_pack("{s:s+, s:s, s:s, s:s, s:I}", "name", name, "_median",
                                     "run_type", "aggregate", "aggregate_name", "median",
                                     "aggregate_unit", "time", "iterations", (json_int_t)count));
    json_array_append_new(benchmarks, median);
}

bool fl_gbench_write(json_t *series, const fl_run *run, FILE *stream, fl_error *error) {
    if (!run || json_object_size(series) == 0) {
        return fl_fail(error, FL_BAD_INPUT,
                       "gbench holds timings, and there are none: `faultline bench` makes them");
    }
    json_t *benchmarks = json_array();
    size_t family = 0;
    const char *name = NULL;
    json_t *seconds = NULL;
    json_object_foreach(series, name, seconds) {
        add_family(benchmarks, name, family++, seconds);
    }
    json_auto_t *document =
        json_pack("{s:{s:O*, s:O*, s:s, s:O*, s:s, s:i}, s:o}", "context", "date",
                  json_object_get(run->provenance, "time"), "host_name",
                  json_object_get(run->provenance, "host"), "executable", "faultline", "num_cpus",
                  json_object_get(run->provenance, "jobs"), "device", fl_run_device(run),
                  "json_schema_version", 1, "benchmarks", benchmarks);
    json_dumpf(document, stream, JSON_INDENT(1) | JSON_ENSURE_ASCII);
    fputc('\n', stream);
    return fl_check_stream(stream, error);
}

bool fl_write_gbench(const GPtrArray *runs, FILE *stream, fl_error *error) {
    json_auto_t *series = json_object();
    const fl_run *context = NULL;
    for (guint i = 0; i < runs->len; i++) {
        const fl_run *run = runs->pdata[i];
        for (size_t j = 0; j < run->case_count; j++) {
            fl_gbench_add_case(series, "", run, &run->cases[j]);
            context = context ?: run;
        }
    }
    return fl_gbench_write(series, context, stream, error);
}
