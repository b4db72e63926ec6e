/* Edit distance by a full table. The traced script must cost as much, and use both strings up. */
#include "workloads/corpus/support.h"

int main(void) {
    const int length = at_run_time(170);
    const int width = length + 1;
    char *from = NEW(char, length);
    char *to = NEW(char, length);
    int *table = NEW(int, width *width);
    random_text(from, length);
    random_text(to, length);
    for (int i = 0; i <= length; i++) {
        table[i] = table[i * width] = i;
    }
    for (int i = 1; i <= length; i++) {
        for (int j = 1; j <= length; j++) {
            const int replace = table[(i - 1) * width + j - 1] + (from[i - 1] != to[j - 1]);
            const int gap = MIN(table[(i - 1) * width + j], table[i * width + j - 1]) + 1;
            table[i * width + j] = MIN(replace, gap);
        }
    }
    int cost = 0;
    int i = length;
    int j = length;
    while (i > 0 && j > 0) {
        const int here = table[i * width + j];
        if (here == table[(i - 1) * width + j] + 1) {
            cost++;
            i--;
        } else if (here == table[i * width + j - 1] + 1) {
            cost++;
            j--;
        } else {
            cost += from[--i] != to[--j];
        }
    }
    printf("distance %d\n", table[width * width - 1]);
    return verdict(cost + i + j == table[width * width - 1]);
}
