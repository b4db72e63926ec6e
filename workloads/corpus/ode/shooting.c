/* Blasius's boundary layer by secant shots, which heal. The wall's shear is 0.332057. */
#include "workloads/corpus/support.h"

static double far_speed(double shear, int steps) {
    const double step = 10.0 / steps;
    double *stream = NEW(double, steps + 1);
    double *speed = NEW(double, steps + 1);
    double *curve = NEW(double, steps + 1);
    curve[0] = shear;
    for (int i = 0; i < steps; i++) {
        const double middle_curve = curve[i] * (1 - step / 4 * stream[i]);
        stream[i + 1] = stream[i] + step * (speed[i] + step / 2 * curve[i]);
        speed[i + 1] = speed[i] + step * middle_curve;
        curve[i + 1] = curve[i] - step / 2 * middle_curve * (stream[i] + step / 2 * speed[i]);
    }
    const double reached = speed[steps];
    free(stream);
    free(speed);
    free(curve);
    return reached;
}

int main(void) {
    const int steps = at_run_time(3000);
    double previous = 0.1;
    double previous_miss = far_speed(previous, steps) - 1;
    double shear = 1;
    for (int shot = 0; shot < 20 && fabs(shear - previous) > 1e-9; shot++) {
        const double miss = far_speed(shear, steps) - 1;
        const double next = shear - miss * (shear - previous) / (miss - previous_miss);
        previous = shear;
        previous_miss = miss;
        shear = next;
    }
    return verdict(near(shear, 0.332057, 2e-6));
}
