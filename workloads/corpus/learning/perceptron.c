/* Trains a two-layer network by backpropagation. It must learn the parity of three bits. */
#include "workloads/corpus/support.h"

enum {
    INPUTS = 4,
    HIDDEN = 8
}; /* the last input is a bias */

typedef struct {
    float *rows[HIDDEN];
    float output[HIDDEN];
    float hidden[HIDDEN];
} network;

static float forward(network *net, const float *input) {
    float result = 0;
    for (int h = 0; h < HIDDEN; h++) {
        float sum = 0;
        for (int i = 0; i < INPUTS; i++) {
            sum += net->rows[h][i] * input[i];
        }
        net->hidden[h] = tanhf(sum);
        result += net->output[h] * net->hidden[h];
    }
    return result;
}

static void learn(network *net, const float *input, float wanted) {
    const float nudge = 0.1F * (wanted - forward(net, input));
    for (int h = 0; h < HIDDEN; h++) {
        const float inner = nudge * net->output[h] * (1 - net->hidden[h] * net->hidden[h]);
        net->output[h] += nudge * net->hidden[h];
        for (int i = 0; i < INPUTS; i++) {
            net->rows[h][i] += inner * input[i];
        }
    }
}

int main(void) {
    network net = {0};
    float inputs[8][INPUTS];
    for (int h = 0; h < HIDDEN; h++) {
        net.rows[h] = NEW(float, INPUTS);
        for (int i = 0; i < INPUTS; i++) {
            net.rows[h][i] = 2 * random_unit() - 1;
        }
    }
    for (int bits = 0; bits < 8; bits++) {
        for (int i = 0; i < INPUTS; i++) {
            inputs[bits][i] = bits >> i & 1 ? -1 : 1;
        }
    }
    for (int step = 0; step < 1600; step++) {
        const float *input = inputs[random_below(8)];
        learn(&net, input, input[0] * input[1] * input[2]);
    }
    bool passed = true;
    for (int bits = 0; bits < 8; bits++) {
        passed &= near(forward(&net, inputs[bits]), __builtin_parity(bits) ? -1 : 1, 0.01);
    }
    return verdict(passed);
}
