/* A call option priced over random paths; within four standard errors of Black and Scholes. */
#include "workloads/corpus/support.h"

static double normal_below(double x) {
    return erfc(-x / sqrt(2)) / 2;
}

int main(void) {
    const int paths = 3000;
    const int steps = 4;
    const double spot = 100;
    const double strike = 105;
    const double rate = 0.03;
    const double volatility = 0.2;
    double sum = 0;
    double squares = 0;
    for (int path = 0; path < paths; path++) {
        double price = spot;
        double mirrored = spot;
        for (int step = 0; step < steps; step++) {
            const double drift = (rate - volatility * volatility / 2) / steps;
            const double shock = volatility * sqrt(1.0 / steps) * random_normal();
            price *= exp(drift + shock);
            mirrored *= exp(drift - shock);
        }
        const double payoff =
            exp(-rate) * (fmax(price - strike, 0) + fmax(mirrored - strike, 0)) / 2;
        sum += payoff;
        squares += payoff * payoff;
    }
    const double mean = sum / paths;
    const double error = sqrt((squares / paths - mean * mean) / paths);
    const double upper = (log(spot / strike) + rate + volatility * volatility / 2) / volatility;
    const double exact =
        spot * normal_below(upper) - strike * exp(-rate) * normal_below(upper - volatility);
    return verdict(error < 0.2 && near(mean, exact, 4 * error));
}
