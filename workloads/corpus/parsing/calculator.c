/* Recursive descent over arithmetic. Algebraic identities must evaluate to zero. */
#include "workloads/corpus/support.h"

static const char *cursor;
static double sum(void);

static double factor(void) {
    if (*cursor == '-') {
        cursor++;
        return -factor();
    }
    if (*cursor == '(') {
        cursor++;
        const double inner = sum();
        return *cursor++ == ')' ? inner : NAN;
    }
    double value = 0;
    for (; *cursor >= '0' && *cursor <= '9'; cursor++) {
        value = 10 * value + (*cursor - '0');
    }
    if (*cursor == '.') {
        double place = 1;
        for (cursor++; *cursor >= '0' && *cursor <= '9'; cursor++) {
            place /= 10;
            value += place * (*cursor - '0');
        }
    }
    return value;
}

static double product(void) {
    double value = factor();
    while (*cursor == '*' || *cursor == '/') {
        value = *cursor++ == '*' ? value * factor() : value / factor();
    }
    return value;
}

static double sum(void) {
    double value = product();
    while (*cursor == '+' || *cursor == '-') {
        value = *cursor++ == '+' ? value + product() : value - product();
    }
    return value;
}

int main(void) {
    const char *const identities[] = {"(a+b)*(a-b)-a*a+b*b", "1/a+1/b-(a+b)/(a*b)",
                                      "-(a-b)*(a-b)+a*(a-2*b)+b*b"};
    bool passed = true;
    for (int line = 0; line < 400; line++) {
        char numbers[2][16];
        char text[256];
        for (int k = 0; k < 2; k++) {
            snprintf(numbers[k], sizeof numbers[k], "%d.%03d", 1 + line % 9, random_below(1000));
        }
        char *end = text;
        for (const char *at = identities[line % 3]; *at; at++) {
            if (*at >= 'a') {
                memcpy(end, numbers[*at - 'a'], 5);
                end += 5;
            } else {
                *end++ = *at;
            }
        }
        *end = '\0';
        cursor = text;
        passed &= near(sum(), 0, 1e-10) && cursor == end;
    }
    return verdict(passed);
}
