#include "predictor/model/score.h"

#include <math.h>

void fl_moments_add(fl_moments *moments, double value) {
    if (isfinite(value)) {
        moments->count++;
        moments->sum += value;
        moments->squares += value * value;
    }
}

double fl_moments_mean(fl_moments moments) {
    return moments.count > 0 ? moments.sum / (double)moments.count : NAN;
}

double fl_moments_variance(fl_moments moments) {
    const double spread = fmax(0, moments.squares - moments.sum * fl_moments_mean(moments));
    return moments.count > 1 ? spread / (double)(moments.count - 1) : NAN;
}

fl_estimate fl_moments_estimate(fl_moments moments, double confidence) {
    const double mean = fl_moments_mean(moments);
    if (moments.count < 2) {
        return (fl_estimate){mean, 0, 1};
    }
    const double count = (double)moments.count;
    const double reach = fl_student_tail_quantile((1 - confidence) / 2, count - 1) *
                         sqrt(fl_moments_variance(moments) / count);
    return (fl_estimate){mean, fmax(0, mean - reach), fmin(1, mean + reach)};
}

double fl_paper_accuracy(double error, double observed) {
    return observed > 0 ? 1 - fabs(error) / observed : NAN;
}

void fl_score_add(fl_score *score, double error, double observed) {
    fl_moments_add(&score->error, fabs(error));
    fl_moments_add(&score->accuracy, fl_paper_accuracy(error, observed));
}
