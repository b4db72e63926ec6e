/* Shades spheres in floats. They must cover their discs' area; the picture is printed as text. */
#include "workloads/corpus/support.h"

enum {
    SIDE = 64,
    SPHERES = 9
};

typedef struct {
    float x, y, z;
} vector;

typedef struct {
    vector centre;
    float radius;
} sphere;

static float dot(vector a, vector b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static vector along(vector from, vector direction, float distance) {
    return (vector){from.x + distance * direction.x, from.y + distance * direction.y,
                    from.z + distance * direction.z};
}

static const sphere *cast(const sphere *scene, vector origin, vector direction, float *distance) {
    const sphere *hit = NULL;
    *distance = 1e9F;
    for (const sphere *ball = scene; ball < scene + SPHERES; ball++) {
        const vector offset = along(ball->centre, origin, -1);
        const float middle = dot(offset, direction);
        const float square = middle * middle - dot(offset, offset) + ball->radius * ball->radius;
        if (square > 0 && middle > 0 && middle - sqrtf(square) < *distance) {
            *distance = middle - sqrtf(square);
            hit = ball;
        }
    }
    return hit;
}

int main(void) {
    const vector view = {0, 0, 1};
    const vector light = {0.8F, 0.36F, -0.48F};
    sphere scene[SPHERES];
    double area = 0;
    for (int i = 0; i < SPHERES; i++) {
        const int row = i / 3;
        scene[i] = (sphere){{11 + 21 * (i % 3), 11 + 21 * row, 40 - 3 * i}, 6 + 4 * random_unit()};
        area += PI * scene[i].radius * scene[i].radius;
    }
    int covered = 0;
    for (int y = 0; y < SIDE; y++) {
        char line[SIDE + 1] = {0};
        for (int x = 0; x < SIDE; x++) {
            float distance = 0;
            float brightness = 0;
            const sphere *hit = cast(scene, (vector){x, y, 0}, view, &distance);
            const vector spot = along((vector){x, y, 0}, view, distance);
            if (hit && !cast(scene, spot, light, &distance)) {
                brightness = dot(along(spot, hit->centre, -1), light) / hit->radius;
            }
            covered += hit != NULL;
            line[x] = hit ? ".:-=+*#%@"[(int)(8 * MAX(brightness, 0))] : ' ';
        }
        puts(line);
    }
    return verdict(near(covered, area, 0.02 * area));
}
