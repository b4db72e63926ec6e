#include "workloads/vit/inference.h"

#include <xxhash.h>

bool fl_load_pictures(fl_workspace *space, const fl_images *images, const fl_picture *pictures,
                      size_t count, fl_error *error) {
    const fl_model *model = space->model;
    const size_t values = model->config->patches * model->config->patch_values;
    const size_t bytes = fl_row_bytes(space, values);
    g_autofree char *stored = g_malloc_n(count, bytes);
    size_t first_failure = count;
#pragma omp parallel for schedule(dynamic)
    for (size_t i = 0; i < count; i++) {
        float *patches = g_new(float, values);
        fl_error failure;
        if (fl_images_load(images, pictures[i].image, pictures[i].crop, patches, &failure)) {
            fl_from_floats(model->dtype, stored + i * bytes, patches, values);
        } else {
#pragma omp critical
            if (i < first_failure) {
                first_failure = i;
                *error = failure;
            }
        }
        g_free(patches);
    }
    if (first_failure < count) {
        return false;
    }
    space->device->ops->upload(space->device, space->patches, stored, count * bytes);
    return true;
}

bool fl_infer_album(fl_workspace *space, const fl_album *album, const fl_pass_plan *plan,
                    fl_logit_sink *sink, void *state, const fl_context *context, const char *step,
                    fl_error *error) {
    const bool one_by_one = plan->alarms && plan->correction >= FL_SKIP_LAYER;
    const size_t batch = one_by_one ? 1 : space->capacity;
    g_autofree float *logits = g_malloc_n(batch * space->model->config->classes, sizeof(float));
    for (size_t first = 0; first < album->count; first += batch) {
        const size_t count = MIN(batch, album->count - first);
        context->progress(context, step, first, album->count);
        if (!fl_load_pictures(space, album->images, album->pictures + first, count, error)) {
            return false;
        }
        fl_forward(space, count, plan);
        fl_workspace_logits(space, count, logits);
        if (!space->device->ops->finish(space->device, error)) {
            return false;
        }
        if (sink) {
            sink(state, first, count, logits);
        }
    }
    context->progress(context, step, album->count, album->count);
    return true;
}

fl_answer fl_answer_of(const float *logits, size_t classes, int reference) {
    fl_answer answer = {.hash = XXH3_64bits(logits, classes * sizeof *logits), .finite = true};
    double second = -INFINITY;
    for (size_t i = 0; i < classes; i++) {
        answer.finite &= isfinite(logits[i]) != 0;
        if (logits[i] > logits[answer.top]) {
            second = logits[answer.top];
            answer.top = i;
        } else if (i > 0 && logits[i] > second) {
            second = logits[i];
        }
    }
    const double top = logits[answer.top];
    double sum = 0;
    for (size_t i = 0; i < classes; i++) {
        sum += exp(logits[i] - top);
    }
    const double wanted = reference == FL_NO_LABEL ? top : logits[reference];
    answer.margin = answer.finite ? top - second : NAN;
    answer.loss = answer.finite ? top - wanted + log(sum) : NAN;
    return answer;
}
