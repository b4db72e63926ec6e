#include "workloads/program/judge.h"

#include "workloads/program/launch.h"

#include <string.h>
#include <sys/wait.h>

/* Outputs are bytes, not always UTF-8. */
static GRegex *compile(const char *pattern, GError **failure) {
    return g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_NEWLINE_ANYCRLF, 0,
                       failure);
}

/* A match may neither begin nor end in the middle of a word. */
static GRegex *compile_whole_words(const char *pattern, GError **failure) {
    g_autofree char *whole =
        g_strdup_printf("(?:(?<!\\w)|(?!\\w))(?:%s)(?:(?!\\w)|(?<!\\w))", pattern);
    return compile(whole, failure);
}

bool fl_check_regex(const char *text, fl_error *error) {
    g_autoptr(GError) failure = NULL;
    g_autoptr(GRegex) alone = compile(text, &failure);
    g_autoptr(GRegex) nested = alone ? compile_whole_words(text, &failure) : NULL;
    if (!nested) {
        return fl_fail(error, FL_BAD_INPUT, "%s", failure->message);
    }
    return *text || fl_fail(error, FL_BAD_INPUT, "an empty pattern matches everything");
}

static GPtrArray *compile_list(const json_t *patterns) {
    GPtrArray *list = g_ptr_array_new_with_free_func((GDestroyNotify)g_regex_unref);
    for (size_t i = 0; i < json_array_size(patterns); i++) {
        g_ptr_array_add(list,
                        compile_whole_words(json_string_value(json_array_get(patterns, i)), NULL));
    }
    return list;
}

static GRegex *compile_any(const json_t *patterns) {
    /* This kind of group numbers each alternative's captures from 1. */
    g_autoptr(GString) any = g_string_new("(?|");
    for (size_t i = 0; i < json_array_size(patterns); i++) {
        g_string_append_printf(any, "%s(?:%s)", i > 0 ? "|" : "",
                               json_string_value(json_array_get(patterns, i)));
    }
    return patterns ? compile(g_string_append_c(any, ')')->str, NULL) : NULL;
}

static bool has_tolerance(const fl_judge *judge) {
    return judge->tolerance.relative > 0 || judge->tolerance.absolute > 0;
}

void fl_judge_open(fl_judge *judge, const fl_experiment *experiment, bool compares_numbers) {
    *judge = (fl_judge){
        .experiment = experiment,
        .required = compile_list(fl_option_list(experiment, "pass")),
        .forbidden = compile_list(fl_option_list(experiment, "fail")),
        .ignored = compile_any(fl_option_list(experiment, "ignore")),
        .not_finite = compile_whole_words("(?i)nan|inf", NULL),
        .check_command = fl_option_text(experiment, "check-command"),
        .ignored_files = fl_option_list(experiment, "ignore-file"),
        .tolerance = {fl_option_real(experiment, "tolerance"),
                      fl_option_real(experiment, "absolute-tolerance")},
        .durations = g_hash_table_new(NULL, NULL),
        .appended = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    judge->compares_numbers = compares_numbers || has_tolerance(judge);
}

void fl_judge_close(fl_judge *judge) {
    g_ptr_array_unref(judge->required);
    g_ptr_array_unref(judge->forbidden);
    g_clear_pointer(&judge->ignored, g_regex_unref);
    g_regex_unref(judge->not_finite);
    g_hash_table_unref(judge->durations);
    g_hash_table_unref(judge->appended);
    fl_outputs_clear(&judge->golden);
}

bool fl_judge_has_verification(const fl_judge *judge) {
    return judge->required->len > 0 || judge->forbidden->len > 0 || judge->check_command;
}

static bool any_matches(const GPtrArray *patterns, const char *text) {
    bool matches = false;
    for (guint i = 0; !matches && i < patterns->len; i++) {
        matches = g_regex_match(patterns->pdata[i], text, 0, NULL);
    }
    return matches;
}

bool fl_judge_is_verdict(const fl_judge *judge, const char *text) {
    return any_matches(judge->required, text) || any_matches(judge->forbidden, text);
}

bool fl_judge_needs_golden_files(const fl_judge *judge) {
    return judge->compares_numbers || !fl_judge_has_verification(judge);
}

static void add_clauses(GPtrArray *clauses, const fl_judge *judge, const char *option,
                        const char *lead) {
    const json_t *values = fl_option_list(judge->experiment, option);
    for (size_t i = 0; i < json_array_size(values); i++) {
        g_ptr_array_add(clauses, g_strdup_printf("%s '%s'", lead,
                                                 json_string_value(json_array_get(values, i))));
    }
}

char *fl_judge_criterion(const fl_judge *judge) {
    g_autoptr(GPtrArray) clauses = g_ptr_array_new_with_free_func(g_free);
    add_clauses(clauses, judge, "pass", "the output has");
    add_clauses(clauses, judge, "fail", "the output lacks");
    if (judge->check_command) {
        g_ptr_array_add(clauses, g_strdup_printf("'%s' succeeds", judge->check_command));
    }
    if (has_tolerance(judge)) {
        g_ptr_array_add(
            clauses, g_strdup_printf("the golden output, with numbers within %g of their size or "
                                     "within %g",
                                     judge->tolerance.relative, judge->tolerance.absolute));
    } else if (judge->compares_numbers) {
        g_ptr_array_add(clauses, g_strdup("the golden output, with numbers equal in value"));
    } else if (!fl_judge_has_verification(judge)) {
        g_ptr_array_add(clauses, g_strdup("the golden stdout, stderr and files, exactly"));
    }
    add_clauses(clauses, judge, "ignore", "ignoring lines with");
    add_clauses(clauses, judge, "ignore-file", "ignoring");
    g_ptr_array_add(clauses, NULL);
    return g_strjoinv(", ", (char **)clauses->pdata);
}

void fl_judge_learn_appended(fl_judge *judge, const fl_outputs *golden, GPtrArray *inputs) {
    for (guint i = 0; i < golden->files->len; i++) {
        const fl_output *output = fl_outputs_at(golden, i);
        g_autoptr(GMappedFile) before =
            g_ptr_array_find_with_equal_func(inputs, output->name, g_str_equal, NULL)
                ? g_mapped_file_new(output->name, false, NULL)
                : NULL;
        const size_t old = before ? g_mapped_file_get_length(before) : 0;
        size_t size = 0;
        const char *text = g_bytes_get_data(output->contents, &size);
        if (old > 0 && old < size && memcmp(g_mapped_file_get_contents(before), text, old) == 0) {
            g_hash_table_insert(judge->appended, g_strdup(output->name), GSIZE_TO_POINTER(old));
        }
    }
}

static bool appears(const fl_judge *judge, const GRegex *pattern, const fl_outputs *outputs) {
    for (guint i = 0; i < outputs->files->len; i++) {
        const fl_output *output = fl_outputs_at(outputs, i);
        const size_t old = GPOINTER_TO_SIZE(g_hash_table_lookup(judge->appended, output->name));
        size_t size = 0;
        const char *text = g_bytes_get_data(output->contents, &size);
        if (size > old &&
            g_regex_match_full(pattern, text + old, (gssize)(size - old), 0, 0, NULL, NULL)) {
            return true;
        }
    }
    return false;
}

bool fl_judge_verify(const fl_judge *judge, const fl_run_cell *cell, int folder,
                     const fl_outputs *outputs, const char **objection, fl_error *error) {
    *objection = NULL;
    for (guint i = 0; i < judge->required->len; i++) {
        if (!appears(judge, judge->required->pdata[i], outputs)) {
            *objection = "no whole words of its output match --pass";
        }
    }
    for (guint i = 0; i < judge->forbidden->len; i++) {
        if (appears(judge, judge->forbidden->pdata[i], outputs)) {
            *objection = "its output matches --fail";
        }
    }
    if (*objection || !judge->check_command) {
        return true;
    }
    char *arguments[] = {"/bin/sh", "-c", (char *)judge->check_command, NULL};
    fl_child checker;
    const bool ended = fl_child_run(
        &checker, cell, &(fl_launch){.arguments = arguments, .inspected = folder}, error);
    if (!ended && error->status != FL_BAD_INPUT) {
        return false;
    }
    if (!ended) {
        *objection = "--check-command does not end within --timeout";
    } else if (checker.wait_status != 0) {
        *objection = WEXITSTATUS(checker.wait_status) == 127 ? "--check-command was not found"
                                                             : "--check-command fails";
    }
    return true;
}

bool fl_judge_run(const fl_judge *judge, const fl_run_cell *cell, int folder, int wait_status,
                  fl_cause *cause, fl_error *error) {
    if (WIFSIGNALED(wait_status)) {
        *cause = FL_CAUSE_CRASH;
        return true;
    }
    g_auto(fl_outputs) outputs = {0};
    if (!fl_outputs_read(&outputs, folder, wait_status, error)) {
        return false;
    }
    *cause = fl_judge_compare(judge, &outputs);
    const char *objection = NULL;
    if (fl_judge_has_verification(judge) && !fl_outputs_equal(&outputs, &judge->golden) &&
        !fl_judge_verify(judge, cell, folder, &outputs, &objection, error)) {
        return false;
    }
    if (objection) {
        *cause = *cause == FL_CAUSE_NOT_FINITE ? *cause : FL_CAUSE_WRONG_RESULT;
    } else if (wait_status != judge->golden.wait_status) {
        *cause = FL_CAUSE_EXIT_STATUS;
    } else if (*cause != FL_CAUSE_IDENTICAL && !fl_judge_needs_golden_files(judge)) {
        *cause = FL_CAUSE_TOLERATED;
    }
    return true;
}
