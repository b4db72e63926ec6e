/* Sobel's edges of a noisy disc. They must be on its rim; their strengths' sum is printed. */
#include "workloads/corpus/support.h"

int main(void) {
    const int side = at_run_time(96);
    const int radius = 30;
    uint8_t *image = NEW(uint8_t, side * side);
    uint8_t *edges = NEW(uint8_t, side * side);
    for (int y = 0; y < side; y++) {
        for (int x = 0; x < side; x++) {
            image[y * side + x] =
                (hypot(x - side / 2.0, y - side / 2.0) < radius ? 180 : 40) + x * y % 11;
        }
    }
    static const int kernel[3][3] = {{-1, 0, 1}, {-2, 0, 2}, {-1, 0, 1}};
    for (int y = 1; y < side - 1; y++) {
        for (int x = 1; x < side - 1; x++) {
            int across = 0;
            int down = 0;
            for (int i = 0; i < 3; i++) {
                for (int j = 0; j < 3; j++) {
                    const int pixel = image[(y + i - 1) * side + x + j - 1];
                    across += kernel[i][j] * pixel;
                    down += kernel[j][i] * pixel;
                }
            }
            edges[y * side + x] = MIN(255, (abs(across) + abs(down)) / 4);
        }
    }
    bool passed = true;
    int count = 0;
    int strength = 0;
    for (int y = 0; y < side; y++) {
        for (int x = 0; x < side; x++) {
            strength += edges[y * side + x];
            if (edges[y * side + x] > 100) {
                count++;
                passed &= near(hypot(x - side / 2.0, y - side / 2.0), radius, 2);
            }
        }
    }
    printf("strength %d\n", strength);
    return verdict(passed && count > 2 * PI * radius);
}
