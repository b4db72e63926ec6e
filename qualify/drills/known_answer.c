/* One question for every multiprocessor, or for a core. Each block says where it ran, so a wrong
 * answer names its multiprocessor and its unit. */
#include "kernels/known_answer.h"
#include "base/random.h"
#include "qualify/catalog.h"

enum {
    QUESTIONS = 2,
    BLOCKS_A_MULTIPROCESSOR = 8
};

/* The fold of the first three units' answers to question 0. A core cannot vouch for itself, nor
 * a wrong host for a GPU. tests/qualify/known_answer.py derives it in exact arithmetic. */
static const uint64_t question_zero = 0x6625d76d06fa0705U;

typedef struct {
    fl_drill drill;
    size_t blocks;
    size_t block_words;
    uint64_t questions[QUESTIONS];
    const uint64_t *answers[QUESTIONS]; /* the right ones of a block, on the device */
    int32_t *places;                    /* likewise */
    int32_t *last_places;               /* on the host */
    GHashTable *visited;                /* a set of multiprocessors */
    bool host_is_wrong;
} answer_drill;

static void produce(fl_drill *drill, uint64_t step) {
    answer_drill *quiz = (answer_drill *)drill;
    fl_device *device = drill->rig->device;
    device->probes->answer(device, fl_drill_region(drill, 0)->memory, quiz->places, quiz->blocks,
                           quiz->questions[step % QUESTIONS]);
    device->ops->download(device, quiz->last_places, quiz->places,
                          quiz->blocks * sizeof *quiz->places);
    for (size_t i = 0; i < quiz->blocks; i++) {
        if (quiz->last_places[i] >= 0) {
            g_hash_table_add(quiz->visited, GINT_TO_POINTER(quiz->last_places[i]));
        }
    }
    if (quiz->host_is_wrong) {
        fl_rig_found(drill->rig, (fl_finding){.step = step, .word = FL_NO_WORD});
    }
}

static void check(fl_drill *drill, uint64_t step, size_t region) {
    const answer_drill *quiz = (answer_drill *)drill;
    fl_device *device = drill->rig->device;
    const fl_check all = fl_drill_check_of(drill, step, region);
    const fl_expected expected = {.words = quiz->answers[step % QUESTIONS],
                                  .period = quiz->block_words};
    device->probes->check_words(device, &all, &expected);
}

static void explain(fl_drill *drill, const fl_finding *finding, json_t *error) {
    static const char *const units[FL_UNIT_COUNT] = {"integer", "fp32", "fp64", "shared memory",
                                                     "tensor core"};
    const answer_drill *quiz = (answer_drill *)drill;
    const int32_t place = quiz->last_places[finding->word / quiz->block_words];
    json_object_set_new(error, "unit",
                        json_string(units[finding->word % quiz->block_words / FL_ANSWER_LANES]));
    if (place >= 0) {
        json_object_set_new(error, "sm", json_integer(place));
    }
}

/* Their numbers may have gaps, so the multiprocessors are counted and not ticked off. */
static void conclude(fl_drill *drill) {
    const int visited = (int)g_hash_table_size(((answer_drill *)drill)->visited);
    if (visited < drill->rig->device->multiprocessors) {
        fl_error_set(&drill->trouble, FL_CANNOT_RUN, "it reached only %d of the %d SMs", visited,
                     drill->rig->device->multiprocessors);
    }
}

static void clear(fl_drill *drill) {
    answer_drill *quiz = (answer_drill *)drill;
    g_free(quiz->last_places);
    g_hash_table_unref(quiz->visited);
}

static bool host_knows_question_zero(void) {
    uint64_t answers[(FL_UNIT_FP64 + 1) * FL_ANSWER_LANES];
    fl_known_answers(answers, FL_UNIT_FP64 + 1, 0);
    uint64_t state = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(answers); i++) {
        state = fl_fold(state, answers[i]);
    }
    return state == question_zero;
}

fl_drill *fl_open_known_answer(fl_rig *rig, const fl_test *test, uint64_t seed) {
    answer_drill *quiz = fl_drill_new(rig, sizeof *quiz);
    fl_drill *drill = &quiz->drill;
    const fl_device *device = rig->device;
    quiz->blocks = MAX(1, BLOCKS_A_MULTIPROCESSOR * (size_t)device->multiprocessors);
    quiz->block_words = device->probes->units * FL_ANSWER_LANES;
    fl_random random = fl_random_stream(seed, test->name, 0);
    for (size_t i = 0; i < QUESTIONS; i++) {
        uint64_t answers[FL_UNIT_COUNT * FL_ANSWER_LANES];
        quiz->questions[i] = fl_random_bits(&random);
        fl_known_answers(answers, device->probes->units, quiz->questions[i]);
        quiz->answers[i] = fl_arena_upload(drill->arena, answers, 8 * quiz->block_words);
    }
    const size_t words = quiz->blocks * quiz->block_words;
    const fl_region answers = {.name = "answers",
                               .memory = fl_arena_allocate(drill->arena, 8 * words),
                               .dtype = FL_INT64,
                               .elements = words};
    g_array_append_val(drill->regions, answers);
    quiz->places = fl_arena_allocate(drill->arena, quiz->blocks * sizeof *quiz->places);
    quiz->last_places = g_new0(int32_t, quiz->blocks);
    quiz->visited = g_hash_table_new(NULL, NULL);
    quiz->host_is_wrong = !host_knows_question_zero();
    if (quiz->host_is_wrong && device->asynchronous) {
        fl_error_set(&drill->trouble, FL_CANNOT_RUN,
                     "the host's own answers are wrong; qualify it with --device cpu");
    }
    g_snprintf(drill->size, sizeof drill->size, device->multiprocessors ? "%d SMs" : "1 core",
               device->multiprocessors);
    drill->waits = true;
    drill->produce = produce;
    drill->check = check;
    drill->explain = explain;
    drill->conclude = conclude;
    drill->clear = clear;
    return drill;
}
