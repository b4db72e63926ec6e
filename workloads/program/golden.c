/* The fault-free runs. */
#include "base/clock.h"
#include "workloads/program/state.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    REPEATS = 2,
    THREADED_REPEATS = 5,
    SHOWN_DIFFERENCES = 4,
    MEBIBYTE = 1 << 20,
};

typedef struct {
    fl_outputs outputs;
    GArray *threads; /* a count for each */
    uint64_t total;
    fl_event started;
    fl_event finished;
    bool has_started;
    bool has_finished;
    bool has_alarmed;
    double cpu_seconds;
    double wall_seconds;
} clean_run;

static void clear_run(clean_run *run) {
    fl_outputs_clear(&run->outputs);
    g_clear_pointer(&run->threads, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(clean_run, clear_run)

static bool listen_to(fl_child *child, const fl_program *program, clean_run *run, fl_error *error) {
    const double timeout = program->sandbox.timeout;
    fl_patience patience = {child->pid, timeout, timeout};
    fl_event event;
    fl_child_news news = FL_CHILD_SPOKE;
    while ((news = fl_child_await(child, &patience, &event)) == FL_CHILD_SPOKE) {
        if (event.kind == FL_EVENT_FAILED) {
            return fl_fail(error, FL_CANNOT_RUN, "%s: %s", program->command[0], event.failure);
        }
        if (event.kind == FL_EVENT_THREAD) {
            g_array_append_val(run->threads, event.count);
            run->total += event.count;
        } else if (event.kind == FL_EVENT_STARTED) {
            run->started = event;
            run->has_started = true;
        } else if (event.kind == FL_EVENT_FINISHED) {
            run->finished = event;
            run->has_finished = true;
        }
        run->has_alarmed |= event.kind == FL_EVENT_ALARM;
    }
    return news == FL_CHILD_ENDED ||
           fl_fail(error, FL_BAD_INPUT,
                   "%s did not end in %g s with no fault; if it needs longer, raise --timeout",
                   program->command[0], timeout);
}

static bool check_end(const fl_program *program, const clean_run *run, fl_error *error) {
    const char *name = program->command[0];
    const int status = run->outputs.wait_status;
    g_autofree char *end = fl_describe_end(status);
    g_autofree char *said = fl_outputs_last_words(&run->outputs);
    if (!run->has_started && WEXITSTATUS(status) != 127) {
        return fl_fail(error, FL_BAD_INPUT,
                       "%s was not built with faultline-cc or faultline-c++ (or was built with "
                       "--no-injection); rebuild it, as in: make CC=faultline-cc CXX=faultline-c++",
                       name);
    }
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGXFSZ) {
        return fl_fail(error, FL_BAD_INPUT,
                       "with no fault, %s never ends or writes too much: the limit is 1 GiB a file",
                       name);
    }
    if (WIFSIGNALED(status) || !run->has_started) {
        return fl_fail(error, FL_BAD_INPUT, "%s crashes with no fault: it %s%s", name, end, said);
    }
    if (!run->has_finished) {
        return fl_fail(error, FL_BAD_INPUT,
                       "with no fault, %s ends without its instructions being counted: it crashes "
                       "under a wrapper, executes another program, or closes descriptor %d%s",
                       name, FL_FD_CONTROL, said);
    }
    return !run->has_alarmed ||
           fl_fail(
               error, FL_BAD_INPUT,
               "duplication raises an alarm in %s with no fault, which means a data race or the "
               "use of an undefined value",
               name);
}

static bool run_clean(const fl_program *program, fl_launch launch, fl_start start, clean_run *run,
                      fl_error *error) {
    launch.arguments = program->command;
    launch.start = &start;
    run->threads = g_array_new(false, false, sizeof(uint64_t));
    g_auto(fl_child) child = {0};
    if (!fl_child_start(&child, &program->cell, &launch, error) ||
        !listen_to(&child, program, run, error)) {
        return false;
    }
    run->cpu_seconds = child.cpu_seconds;
    return fl_outputs_read(&run->outputs, program->cell.files, child.wait_status, error) &&
           check_end(program, run, error);
}

/* Powers of two, so that a little noise in the golden run's use does not move them. */
static uint64_t allowance(uint64_t used, uint64_t extra) {
    return UINT64_C(1) << g_bit_storage(4 * used + extra);
}

static void learn_from(fl_program *program, clean_run *run) {
    const fl_experiment *experiment = program->experiment;
    program->instructions = run->total;
    program->cpu_seconds = run->cpu_seconds;
    program->is_threaded = run->threads->len > 1 || run->finished.finished.had_unknown_threads;
    program->is_wrapped = run->started.flag;
    program->limits = (fl_limits){
        .instructions =
            (uint64_t)MIN(fl_option_real(experiment, "hang-factor") * (double)run->total, 0x1p62),
        .memory_bytes = allowance(run->finished.finished.memory_bytes, 256 * (uint64_t)MEBIBYTE),
        .file_bytes = allowance(run->outputs.largest, 8 * (uint64_t)MEBIBYTE),
        .files = (uint32_t)allowance(run->outputs.paths, 8),
        .forks = (uint32_t)allowance(run->finished.finished.forks, 8),
        .starts_processes = run->finished.finished.started_processes,
    };
    program->judge.golden = run->outputs;
    run->outputs.files = NULL;
}

/* Returns what the run wrote about itself. */
static GBytes *run_described(const fl_program *program, fl_start start, clean_run *run,
                             fl_error *error) {
    const int log = memfd_create("survey", MFD_CLOEXEC);
    if (log < 0 || fcntl(log, F_SETFL, O_APPEND) != 0) {
        fl_error_set(error, FL_CANNOT_RUN, "cannot make a file in memory: %s", g_strerror(errno));
        close(log);
        return NULL;
    }
    const double began = fl_seconds();
    const bool ran = run_clean(program, (fl_launch){.survey = log}, start, run, error);
    run->wall_seconds = fl_seconds() - began;
    g_autoptr(GMappedFile) mapped = ran ? g_mapped_file_new_from_fd(log, false, NULL) : NULL;
    close(log);
    if (ran && !mapped) {
        fl_error_set(error, FL_CANNOT_RUN, "cannot read the description of the program");
    }
    return mapped ? g_mapped_file_get_bytes(mapped) : NULL;
}

static bool take_as_golden(fl_program *program, clean_run *run, GBytes *description,
                           fl_error *error) {
    program->wall_seconds = run->wall_seconds;
    fl_catalog_read(&program->catalog, description);
    fl_judge_learn_appended(&program->judge, &run->outputs, program->catalog.inputs);
    if (program->judge.check_command) {
        fl_outputs_detach(&run->outputs); /* the command may rewrite them */
    }
    if (!fl_judge_verify(&program->judge, &program->cell, program->cell.files, &run->outputs,
                         &program->objection, error)) {
        return false;
    }
    learn_from(program, run);
    return true;
}

/* A program whose work follows the clock has no durations that can safely be told from results. */
static void learn_durations(fl_program *program) {
    g_auto(clean_run) faster = {0};
    g_auto(clean_run) later = {0};
    fl_error unused;
    const fl_launch plain = {0};
    if (run_clean(program, plain, (fl_start){FL_MODE_SURVEY, .clock = FL_CLOCK_FASTER}, &faster,
                  &unused) &&
        fl_judge_compare(&program->judge, &faster.outputs) != FL_CAUSE_IDENTICAL &&
        (program->is_threaded || llabs((int64_t)(faster.total - program->instructions)) <=
                                     (int64_t)(1000 + program->instructions / 1000)) &&
        run_clean(program, plain, (fl_start){FL_MODE_SURVEY, .clock = FL_CLOCK_LATER}, &later,
                  &unused)) {
        const size_t lines = fl_judge_learn_durations(&program->judge, &faster.outputs,
                                                      &later.outputs, program->is_threaded);
        if (lines > 0) {
            fl_note(program->context,
                    "Durations and speeds on %zu line%s of output are not compared.", lines,
                    lines == 1 ? "" : "s");
        }
    }
}

/* Threads and processes may race for the stream, so only a plain program is tried. */
static bool can_buffer_stderr(const fl_program *program) {
    GBytes *written = fl_outputs_find(&program->judge.golden, FL_STDERR);
    g_auto(clean_run) run = {0};
    fl_error unused;
    return written && g_bytes_get_size(written) > BUFSIZ && !program->is_threaded &&
           !program->limits.starts_processes &&
           run_clean(program, (fl_launch){0}, (fl_start){FL_MODE_SURVEY, .buffers_stderr = true},
                     &run, &unused) &&
           run.total == program->instructions &&
           fl_outputs_equal(&run.outputs, &program->judge.golden);
}

static bool refuse_variation(const fl_program *program, const clean_run *run, fl_error *error) {
    g_autoptr(GPtrArray) lines =
        fl_judge_differences(&program->judge, &run->outputs, SHOWN_DIFFERENCES);
    g_ptr_array_add(lines, NULL);
    g_autofree char *shown = g_strjoinv("\n", (char **)lines->pdata);
    return fl_fail(
        error, FL_BAD_INPUT,
        "two fault-free runs of %s differ, so every trial would seem corrupted. Leave such "
        "lines out with --ignore REGEX, or files with --ignore-file GLOB; allow for "
        "rounding with --tolerance; or declare the program's own verification with --pass, "
        "--fail or --check-command.\n%s",
        program->command[0], shown);
}

static bool check_alike(fl_program *program, const clean_run *run, fl_error *error) {
    const fl_judge *judge = &program->judge;
    if (run->outputs.wait_status != judge->golden.wait_status) {
        return fl_fail(error, FL_BAD_INPUT, "two fault-free runs of %s differ in their exit status",
                       program->command[0]);
    }
    const fl_cause cause = fl_judge_compare(judge, &run->outputs);
    program->output_varies |= cause != FL_CAUSE_IDENTICAL;
    if (fl_outcome_of(cause) != FL_SUCCESS && fl_judge_needs_golden_files(judge)) {
        return refuse_variation(program, run, error);
    }
    return program->objection || fl_outputs_equal(&run->outputs, &judge->golden) ||
           fl_judge_verify(judge, &program->cell, program->cell.files, &run->outputs,
                           &program->objection, error);
}

/* Counts a population's operands in several fault-free runs, each of which must pass. */
static bool count(fl_program *program, fl_population *population, fl_error *error) {
    population->is_steady = true;
    for (int i = 0; i < (program->is_threaded ? THREADED_REPEATS : REPEATS); i++) {
        g_auto(clean_run) run = {0};
        if (!run_clean(program, (fl_launch){.weights = population->weights},
                       (fl_start){.mode = FL_MODE_COUNT}, &run, error) ||
            !check_alike(program, &run, error)) {
            return false;
        }
        if (!population->threads) {
            population->threads = g_array_ref(run.threads);
        }
        population->is_steady &= run.threads->len == population->threads->len &&
                                 memcmp(run.threads->data, population->threads->data,
                                        run.threads->len * sizeof(uint64_t)) == 0;
        population->total = MAX(population->total, run.total);
    }
    return true;
}

static bool add_site(fl_program *program, const fl_shape *shape, fl_error *error) {
    fl_population empty = {shape, fl_catalog_weights(&program->catalog, shape, error), .total = 0};
    g_array_append_val(program->populations, empty);
    const guint index = program->populations->len - 1;
    fl_population *population = &g_array_index(program->populations, fl_population, index);
    if (population->weights < 0 || !count(program, population, error)) {
        return false;
    }
    if (shape && !population->is_steady) {
        return fl_fail(
            error, FL_BAD_INPUT,
            "--exhaustive needs a program whose every run executes the same instructions");
    }
    if (population->total == 0) {
        g_array_remove_index(program->populations, index);
        return true;
    }
    population->is_scaled = !shape && (program->is_threaded || !population->is_steady);
    /* The type of the one site of every shape only has to allow every --bits. */
    fl_site site = shape ? shape->site : (fl_site){"operands", .dtype = FL_FP64};
    site.population = population->is_scaled ? FL_SCALED_POPULATION : population->total;
    site.weight = (double)site.population;
    g_array_append_val(program->sites, site);
    return true;
}

/* A sample is one site, whose operands each draw a bit of their own width. An enumeration needs a
 * site for each width, since every bit of a narrow operand weighs more. */
static bool find_sites(fl_program *program, fl_error *error) {
    const fl_experiment *experiment = program->experiment;
    const GPtrArray *shapes = program->catalog.shapes;
    bool well = fl_catalog_select(&program->catalog, experiment, error);
    if (!fl_option_flag(experiment, "exhaustive")) {
        well = well && add_site(program, NULL, error);
    } else {
        for (guint i = 0; well && i < shapes->len; i++) {
            well = add_site(program, shapes->pdata[i], error);
        }
    }
    return well && (program->sites->len > 0 ||
                    fl_fail(error, FL_BAD_INPUT, "%s executes no operand that the options select",
                            program->command[0]));
}

static void add_notes(const fl_program *program, const clean_run *first) {
    fl_context *context = program->context;
    if (first->outputs.wait_status != 0) {
        g_autofree char *said = fl_outputs_last_words(&program->judge.golden);
        fl_note(context, "With no fault the program exits with status %d, taken as right%s.",
                WEXITSTATUS(first->outputs.wait_status), said);
    }
    if (program->judge.golden.largest == 0) {
        fl_note(context,
                "The program writes no output, so no corruption of its results can be seen.");
    }
    if (first->finished.finished.had_unknown_threads) {
        fl_note(context,
                "No fault falls in threads that pthread_create did not start, or past the "
                "first %d.",
                FL_MAX_THREADS);
    }
    if (program->is_wrapped || program->limits.starts_processes) {
        fl_note(context, "Faults fall only in the first process that was built with faultline-cc.");
    }
    if (program->output_varies) {
        fl_note(context, "Fault-free outputs vary, so whether a success is identical or tolerated "
                         "may change between runs.");
    }
    if (!program->sandbox.filter) {
        fl_note(context, "Runs were not confined.");
    }
}

bool fl_run_golden(fl_program *program, bool injects, fl_error *error) {
    g_auto(clean_run) first = {0};
    g_autoptr(GBytes) description =
        run_described(program, (fl_start){.mode = FL_MODE_SURVEY}, &first, error);
    if (!description || !take_as_golden(program, &first, description, error)) {
        return false;
    }
    if (first.finished.finished.read_a_clock) {
        learn_durations(program);
    }
    program->buffers_stderr = injects && can_buffer_stderr(program);
    fl_population none = {0};
    const bool well = injects ? find_sites(program, error) : count(program, &none, error);
    g_clear_pointer(&none.threads, g_array_unref);
    add_notes(program, &first);
    return well;
}

GBytes *fl_run_traced(fl_program *program, double *seconds, fl_error *error) {
    g_auto(clean_run) run = {0};
    const fl_start start = {FL_MODE_TRACE, .buffers_stderr = program->buffers_stderr};
    g_autoptr(GBytes) description = run_described(program, start, &run, error);
    *seconds = run.cpu_seconds;
    if (description && !program->catalog.operands) {
        if (!take_as_golden(program, &run, description, error)) {
            return NULL;
        }
        program->instructions = 0; /* its countdown did not count them */
        add_notes(program, &run);
    }
    return g_steal_pointer(&description);
}
