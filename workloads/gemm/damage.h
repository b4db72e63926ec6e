/* What a fault did to a product's result, judged on the host. */
#pragma once

#include "workloads/gemm/problem.h"

/* It starts as zeros. */
typedef struct {
    int64_t changed; /* elements that lost their golden bits */
    double excess;   /* the worst of their errors, over its tolerance */
    bool not_finite;
} fl_damage;

/* Each adds to `found`. `result` is a host copy of that one row of Y. */
void fl_assess_element(const fl_gemm *gemm, size_t row, size_t column, const char *result,
                       fl_damage *found);
void fl_assess_row(const fl_gemm *gemm, size_t row, const char *result, fl_damage *found);

/* An fl_cause. */
uint8_t fl_damage_cause(fl_damage found);
