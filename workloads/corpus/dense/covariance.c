/* A covariance matrix of shares that sum to one, so that its rows sum to zero. It is printed. */
#include "workloads/corpus/support.h"

enum {
    SAMPLES = 120,
    PARTS = 32
};

static void covary(int samples, int parts, double (*data)[PARTS], double (*result)[PARTS]) {
    for (int j = 0; j < parts; j++) {
        double mean = 0;
        for (int s = 0; s < samples; s++) {
            mean += data[s][j] / samples;
        }
        for (int s = 0; s < samples; s++) {
            data[s][j] -= mean;
        }
    }
    for (int i = 0; i < parts; i++) {
        for (int j = 0; j <= i; j++) {
            for (int s = 0; s < samples; s++) {
                result[i][j] += data[s][i] * data[s][j];
            }
            result[j][i] = result[i][j] /= samples - 1;
        }
    }
}

int main(void) {
    double(*data)[PARTS] = calloc(SAMPLES, sizeof *data);
    double(*result)[PARTS] = calloc(PARTS, sizeof *result);
    for (int s = 0; s < SAMPLES; s++) {
        data[s][0] = 1;
        for (int j = 1; j < PARTS; j++) {
            data[s][j] = random_unit() / 16;
            data[s][0] -= data[s][j];
        }
    }
    covary(at_run_time(SAMPLES), at_run_time(PARTS), data, result);
    bool passed = true;
    for (int i = 0; i < PARTS; i++) {
        double sum = 0;
        for (int j = 0; j < PARTS; j++) {
            sum += result[i][j];
            printf("%.2f%c", 1e4 * result[i][j], j + 1 < PARTS ? ' ' : '\n');
        }
        passed &= near(sum, 0, 1e-5);
    }
    return verdict(passed);
}
