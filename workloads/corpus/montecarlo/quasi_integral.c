/* A product of sines over a 5-cube, at Halton's points. The integral is one. */
#include "workloads/corpus/support.h"

static double radical_inverse(int index, int base) {
    double value = 0;
    for (double place = 1; index > 0; index /= base) {
        place /= base;
        value += place * (index % base);
    }
    return value;
}

int main(void) {
    const int primes[] = {2, 3, 5, 7, 11};
    const int points = 2000;
    const int axes = at_run_time(5);
    double sum = 0;
    for (int index = 1; index <= points; index++) {
        double height = 1;
        for (int axis = 0; axis < axes; axis++) {
            height *= PI / 2 * sin(PI * radical_inverse(index, primes[axis]));
        }
        sum += height;
    }
    return verdict(near(sum / points, 1, 0.01));
}
