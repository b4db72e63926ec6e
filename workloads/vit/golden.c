#include "workloads/vit/golden.h"

#include "base/statistics.h"

/* Accuracy is near chance while it closes less than this share of the gap from chance to 1. */
#define NEAR_CHANCE 0.1

/* Alarms listed by name; all are counted. */
enum {
    MOST_LISTED_ALARMS = 10000
};

typedef struct {
    fl_study *study;
    GArray *alarms; /* of the batch just run */
    json_t *images; /* for `verify`; otherwise NULL */
    json_t *alarm_rows;
    bool *image_alarmed;
    size_t correct;
    size_t not_finite;
    size_t alarmed;
    size_t transient;
    bool skipped;
} tally;

static void list_image(const tally *seen, fl_picture picture, const fl_answer *answer,
                       const float *logits) {
    const fl_study *study = seen->study;
    json_t *values = json_array();
    for (size_t i = 0; i < study->config->classes; i++) {
        json_array_append_new(values, isfinite(logits[i]) ? json_real(logits[i]) : json_null());
    }
    json_t *entry =
        json_pack("{s:s, s:I, s:o}", "file", fl_images_name(study->measured.images, picture.image),
                  "top1", (json_int_t)answer->top, "logits", values);
    if (study->labelled) {
        json_object_set_new(entry, "label",
                            json_integer(fl_images_label(study->measured.images, picture.image)));
    }
    json_array_append_new(seen->images, entry);
}

static bool list_alarms(tally *seen, size_t place, fl_picture picture) {
    const fl_study *study = seen->study;
    bool any = false;
    for (guint i = 0; i < seen->alarms->len; i++) {
        const fl_alarm *alarm = &g_array_index(seen->alarms, fl_alarm, i);
        if (alarm->image != place) {
            continue;
        }
        const char *again = alarm->persistent ? "again: permanent or false" : "cleared: transient";
        any = true;
        seen->skipped |= seen->images && study->correction >= FL_SKIP_LAYER && !alarm->replayed;
        seen->transient += alarm->replayed && !alarm->persistent;
        if (json_array_size(seen->alarm_rows) < MOST_LISTED_ALARMS) {
            json_array_append_new(seen->alarm_rows,
                                  json_pack("[s I s s]",
                                            fl_images_name(study->measured.images, picture.image),
                                            (json_int_t)picture.crop, alarm->layer->name,
                                            alarm->replayed ? again : "not run"));
        }
    }
    return any;
}

static void take_logits(void *state, size_t first, size_t count, const float *logits) {
    tally *seen = state;
    fl_study *study = seen->study;
    const size_t classes = study->config->classes;
    for (size_t i = 0; i < count; i++) {
        const fl_picture picture = study->measured.pictures[first + i];
        const fl_golden_image image = {picture,
                                       fl_answer_of(logits + i * classes, classes, FL_NO_LABEL),
                                       list_alarms(seen, i, picture)};
        const bool right =
            !study->labelled ||
            (int)image.answer.top == fl_images_label(study->measured.images, picture.image);
        seen->not_finite += !image.answer.finite;
        seen->alarmed += image.alarmed;
        seen->image_alarmed[picture.image] |= image.alarmed;
        if (right && image.answer.finite) {
            seen->correct++;
            g_array_append_val(study->golden, image);
        }
        if (seen->images && picture.crop == 0) {
            list_image(seen, picture, &image.answer, logits + i * classes);
        }
    }
    g_array_set_size(seen->alarms, 0);
}

static json_t *rate_json(const fl_study *study, size_t events, size_t trials) {
    const fl_estimate rate = fl_proportion(
        (double)events, (double)trials, fl_option_real(study->context->experiment, "confidence"));
    return json_pack("{s:f, s:f, s:f}", "value", rate.value, "low", rate.low, "high", rate.high);
}

static void report_alarms(const tally *seen) {
    const fl_study *study = seen->study;
    const size_t crops = fl_option_count(study->context->experiment, "crops");
    const size_t pictures = study->measured.count;
    const size_t images = pictures / MAX(crops, 1);
    size_t images_alarmed = 0;
    for (size_t i = 0; i < fl_images_count(study->measured.images); i++) {
        images_alarmed += seen->image_alarmed[i];
    }
    json_t *rows = json_pack("[[s I I o]]", "image", (json_int_t)images, (json_int_t)images_alarmed,
                             rate_json(study, images_alarmed, images));
    if (crops) {
        json_array_append_new(rows, json_pack("[s I I o]", "crop", (json_int_t)pictures,
                                              (json_int_t)seen->alarmed,
                                              rate_json(study, seen->alarmed, pictures)));
    }
    const bool verifying = study->context->experiment->command == FL_COMMAND_VERIFY;
    json_t *table =
        fl_add_table(study->context, "false-alarms", "Alarms with no fault injected",
                     json_pack("[s s s s]", "unit", "run", "alarmed", "rate"), rows, true);
    json_object_set_new(table, "formats", json_pack("[s s s s]", "", "", "", "percent"));
    json_object_set_new(study->context->facts, "false_alarms",
                        json_integer((json_int_t)seen->alarmed));
    fl_add_table(study->context, "alarms", "Alarms by image",
                 json_pack("[s s s s]", "image", "crop", "layer", "replay"),
                 json_incref(seen->alarm_rows), verifying && seen->alarmed > 0);
}

static void report_accuracy(const tally *seen) {
    const fl_study *study = seen->study;
    const size_t count = study->measured.count;
    const char *unit = fl_option_given(study->context->experiment, "crops") ? "crops" : "images";
    g_autofree char *line =
        study->labelled
            ? g_strdup_printf("Fault-free top-1 accuracy%s: %zu of %zu %s (%.1f%%).",
                              seen->skipped ? ", after skips on false alarms" : "", seen->correct,
                              count, unit, 100.0 * (double)seen->correct / (double)count)
            : g_strdup_printf("No labels, so accuracy is unknown: each of the %zu %s is judged "
                              "against the model's own fault-free answer.",
                              count, unit);
    study->context->say(study->context, line);
    fl_note(study->context, "%s", line);
    if (study->labelled) {
        json_object_set_new(study->context->facts, "accuracy",
                            rate_json(study, seen->correct, count));
    }
    if (study->calibration.images == study->measured.images) {
        const size_t crops = MAX(fl_option_count(study->context->experiment, "crops"), 1);
        fl_note(study->context, "Another %zu images are set aside for calibration.",
                fl_images_count(study->measured.images) - count / crops);
    }
}

static void judge(const tally *seen, fl_error *problem) {
    const fl_study *study = seen->study;
    const double chance = 1 / (double)study->config->classes;
    const double accuracy = (double)seen->correct / (double)study->measured.count;
    *problem = (fl_error){0};
    if (seen->not_finite > 0) {
        fl_error_set(problem, FL_VERDICT_FAILED,
                     "%zu fault-free inferences give logits that are not finite in %s",
                     seen->not_finite, fl_dtype_name(study->dtype));
    } else if (seen->transient > 0) {
        fl_error_set(problem, FL_VERDICT_FAILED,
                     "%zu alarms cleared on replay with no fault injected: %s computes wrongly at "
                     "times",
                     seen->transient, study->context->device->name);
    } else if (study->labelled && accuracy < chance + NEAR_CHANCE * (1 - chance)) {
        fl_error_set(problem, FL_BAD_INPUT,
                     "fault-free accuracy is %.1f%%, near chance (%.1f%%): the labels probably do "
                     "not follow this model's numbering of classes",
                     100 * accuracy, 100 * chance);
    }
}

bool fl_run_fault_free(fl_study *study, fl_error *problem, fl_error *error) {
    const bool verifying = study->context->experiment->command == FL_COMMAND_VERIFY;
    g_autoptr(GArray) alarms = g_array_new(false, false, sizeof(fl_alarm));
    g_autofree bool *image_alarmed = g_new0(bool, fl_images_count(study->measured.images));
    json_auto_t *images = verifying ? json_array() : NULL;
    json_auto_t *alarm_rows = json_array();
    tally seen = {.study = study,
                  .alarms = alarms,
                  .images = images,
                  .alarm_rows = alarm_rows,
                  .image_alarmed = image_alarmed};
    /* The golden run must not skip a layer over a false alarm. */
    const bool corrects = verifying || study->correction == FL_REPLAY;
    const fl_pass_plan plan = {.protect = study->protection != FL_UNPROTECTED,
                               .alarms = alarms,
                               .correction = corrects ? study->correction : FL_NO_CORRECTION};
    if (!fl_infer_album(study->space, &study->measured, &plan, take_logits, &seen, study->context,
                        "Running fault-free", error)) {
        return false;
    }
    report_accuracy(&seen);
    if (plan.protect) {
        report_alarms(&seen);
    }
    if (images) {
        json_object_set(study->context->facts, "images", images);
    }
    judge(&seen, problem);
    return true;
}
