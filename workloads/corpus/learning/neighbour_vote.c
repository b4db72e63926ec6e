/* Classifies by the five nearest examples. Nine in ten must fall on a circle's right side. */
#include "workloads/corpus/support.h"

enum {
    EXAMPLES = 500,
    QUERIES = 60,
    VOTERS = 5
};

typedef struct {
    float x, y;
    bool inside;
} example;

static example draw(void) {
    example drawn;
    drawn.x = random_unit();
    drawn.y = random_unit();
    drawn.inside = drawn.x * drawn.x + drawn.y * drawn.y < 0.6F;
    return drawn;
}

static bool classify(const example *examples, float x, float y) {
    float distances[VOTERS + 1] = {9, 9, 9, 9, 9};
    int voters[VOTERS + 1] = {0};
    for (int e = 0; e < EXAMPLES; e++) {
        const float distance = sqrtf((examples[e].x - x) * (examples[e].x - x) +
                                     (examples[e].y - y) * (examples[e].y - y));
        int place = VOTERS;
        for (; place > 0 && distances[place - 1] > distance; place--) {
            distances[place] = distances[place - 1];
            voters[place] = voters[place - 1];
        }
        distances[place] = distance;
        voters[place] = e;
    }
    int votes = 0;
    for (int k = 0; k < VOTERS; k++) {
        votes += examples[voters[k]].inside;
    }
    printf("%d votes within %.4f\n", votes, distances[VOTERS - 1]);
    return 2 * votes > VOTERS;
}

int main(void) {
    example *examples = NEW(example, EXAMPLES);
    for (int e = 0; e < EXAMPLES; e++) {
        examples[e] = draw();
    }
    int right = 0;
    for (int q = 0; q < QUERIES; q++) {
        const example query = draw();
        right += classify(examples, query.x, query.y) == query.inside;
    }
    free(examples);
    return verdict(10 * right >= 9 * QUERIES);
}
