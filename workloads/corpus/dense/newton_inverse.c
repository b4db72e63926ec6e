/* A matrix's inverse by Newton's iteration, which heals. The product must be the identity. */
#include "workloads/corpus/support.h"

enum {
    N = 20
};

typedef struct {
    double at[N][N];
} matrix;

static void multiply(const matrix *a, const matrix *b, matrix *c) {
    for (int i = 0; i < N; i++) {
        for (int j = 0; j < N; j++) {
            c->at[i][j] = 0;
            for (int k = 0; k < N; k++) {
                c->at[i][j] += a->at[i][k] * b->at[k][j];
            }
        }
    }
}

int main(void) {
    matrix a;
    matrix inverse = {0};
    matrix product;
    matrix next;
    for (int i = 0; i < N; i++) {
        for (int j = 0; j < N; j++) {
            a.at[i][j] = random_unit() + (i == j ? 4 : 0);
        }
        inverse.at[i][i] = 0.05;
    }
    double error = 1;
    for (int round = 0; round < 20 && error > 1e-12; round++) {
        multiply(&a, &inverse, &product);
        error = 0;
        for (int i = 0; i < N; i++) {
            for (int j = 0; j < N; j++) {
                error += fabs(product.at[i][j] - (i == j));
                product.at[i][j] = 2 * (i == j) - product.at[i][j];
            }
        }
        multiply(&inverse, &product, &next);
        inverse = next;
    }
    multiply(&inverse, &a, &product);
    bool passed = true;
    for (int i = 0; i < N; i++) {
        for (int j = 0; j < N; j++) {
            passed &= near(product.at[i][j], i == j, 1e-10);
        }
    }
    return verdict(passed);
}
