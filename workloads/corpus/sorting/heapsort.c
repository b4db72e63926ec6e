/* Heapsort of floats. The result must be in order, and keep its sum to a tolerance. */
#include "workloads/corpus/support.h"

static void sift_down(float *heap, int root, int count) {
    const float value = heap[root];
    for (int child = 2 * root + 1; child < count; child = 2 * root + 1) {
        if (child + 1 < count && heap[child + 1] > heap[child]) {
            child++;
        }
        if (heap[child] <= value) {
            break;
        }
        heap[root] = heap[child];
        root = child;
    }
    heap[root] = value;
}

int main(void) {
    const int count = at_run_time(2500);
    float *values = NEW(float, count);
    double before = 0;
    for (int i = 0; i < count; i++) {
        values[i] = random_unit();
        before += values[i];
    }
    for (int root = count / 2 - 1; root >= 0; root--) {
        sift_down(values, root, count);
    }
    for (int last = count - 1; last > 0; last--) {
        SWAP(float, values[0], values[last]);
        sift_down(values, 0, last);
    }
    bool passed = true;
    double after = values[0];
    for (int i = 1; i < count; i++) {
        passed &= values[i - 1] <= values[i];
        after += values[i];
    }
    free(values);
    return verdict(passed && near(after, before, 1e-3));
}
