/* Interprets a postfix program that sums squares. The closed form must agree. */
#include "workloads/corpus/support.h"

/* Small letters load a variable and capitals store one; ']' repeats while its operand is not 0. */
static void interpret(const char *code, int64_t *variables) {
    int64_t stack[16];
    int64_t *top = stack;
    const char *loop = code;
    for (const char *at = code; *at; at++) {
        switch (*at) {
        case ' ':
            break;
        case '+':
            top--;
            top[-1] += *top;
            break;
        case '-':
            top--;
            top[-1] -= *top;
            break;
        case '*':
            top--;
            top[-1] *= *top;
            break;
        case '[':
            loop = at;
            break;
        case ']':
            at = *--top ? loop : at;
            break;
        default:
            if (*at >= 'a') {
                *top++ = variables[*at - 'a'];
            } else if (*at >= 'A') {
                variables[*at - 'A'] = *--top;
            } else {
                *top++ = *at - '0';
            }
        }
    }
}

int main(void) {
    const int64_t n = 2000;
    int64_t variables[26] = {['n' - 'a'] = n};
    interpret("0S [ nn*s+S n1-N n]", variables);
    return verdict(variables['s' - 'a'] == n * (n + 1) * (2 * n + 1) / 6);
}
