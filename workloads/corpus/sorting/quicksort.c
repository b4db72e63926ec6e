/* Quicksort of a shuffled permutation, which must give the identity. */
#include "workloads/corpus/support.h"

enum {
    COUNT = 3000
};

static int keys[COUNT];

static void sort(int low, int high) {
    while (low < high) {
        const int pivot = keys[low + (high - low) / 2];
        int left = low;
        int right = high;
        while (left <= right) {
            while (keys[left] < pivot) {
                left++;
            }
            while (keys[right] > pivot) {
                right--;
            }
            if (left <= right) {
                SWAP(int, keys[left], keys[right]);
                left++;
                right--;
            }
        }
        sort(low, right);
        low = left;
    }
}

int main(void) {
    for (int i = 0; i < COUNT; i++) {
        const int other = random_below(i + 1);
        keys[i] = keys[other];
        keys[other] = i;
    }
    sort(0, COUNT - 1);
    bool passed = true;
    for (int i = 0; i < COUNT; i++) {
        passed &= keys[i] == i;
    }
    return verdict(passed);
}
