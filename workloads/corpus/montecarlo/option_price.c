/* Call options priced over random paths; within four standard errors of Black and Scholes. */
#include "workloads/corpus/support.h"

enum {
    PATHS = 1000,
    STRIKES = 24
};

static const double spot = 100, rate = 0.03, volatility = 0.2;

typedef struct {
    double strike, sum, squares;
} option;

static double normal_below(double x) {
    return erfc(-x / sqrt(2)) / 2;
}

static double formula(double strike) {
    const double upper = (log(spot / strike) + rate + volatility * volatility / 2) / volatility;
    return spot * normal_below(upper) - strike * exp(-rate) * normal_below(upper - volatility);
}

int main(void) {
    option options[STRIKES];
    for (int k = 0; k < STRIKES; k++) {
        options[k] = (option){.strike = 80 + 2 * k};
    }
    for (int path = 0; path < PATHS; path++) {
        const double drift = rate - volatility * volatility / 2;
        const double shock = volatility * random_normal();
        const double price = spot * exp(drift + shock);
        const double mirrored = spot * exp(drift - shock);
        for (option *call = options; call < options + STRIKES; call++) {
            const double payoff =
                exp(-rate) * (fmax(price - call->strike, 0) + fmax(mirrored - call->strike, 0)) / 2;
            call->sum += payoff;
            call->squares += payoff * payoff;
        }
    }
    bool passed = true;
    for (const option *call = options; call < options + STRIKES; call++) {
        const double mean = call->sum / PATHS;
        const double error = sqrt((call->squares / PATHS - mean * mean) / PATHS);
        passed &= error < 0.4 && near(mean, formula(call->strike), 4 * error);
    }
    return verdict(passed);
}
