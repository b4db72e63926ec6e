"""Derives the constant in qualify/drills/known_answer.c without a floating-point unit."""

from fractions import Fraction
from math import isqrt

WORD = 2**64 - 1


def fold(state, word):
    product = (state ^ word) * 0x9E3779B97F4A7C15 & WORD
    return product ^ product >> 29


def decode(bits, width, mantissa):
    bias = 2 ** (width - mantissa - 2) - 1
    exponent = bits >> mantissa & 2 * bias + 1
    value = (1 + Fraction(bits % 2**mantissa, 2**mantissa)) * Fraction(2) ** (exponent - bias)
    return -value if bits >> width - 1 else value


def encode(value, width, mantissa):
    """Rounds a normal number to nearest, ties to even."""
    exponent = 3
    while Fraction(2) ** exponent > abs(value):
        exponent -= 1
    significand = round(abs(value) / Fraction(2) ** (exponent - mantissa))
    bias = 2 ** (width - mantissa - 2) - 1
    return ((value < 0) << width - 1) + (exponent + bias - 1 << mantissa) + significand


def operate(operands, *layout):
    a, b, c = (decode(bits, *layout) for bits in operands)
    total = encode(a * b + c, *layout)
    root = Fraction(isqrt(int(abs(c) * 4**200)), 2**200)
    return total, encode(decode(total, *layout) / b, *layout), encode(root, *layout)


def integer_step(state):
    high, low = divmod(state, 2**32)
    return fold(state, low * high + low // (high >> 16 | 1) + (state << low % 64) & WORD)


def fp32_step(state):
    x, y, z = operate([state >> 16 * i & 0x80FFFFFF | 0x3F000000 for i in range(3)], 32, 23)
    return fold(fold(state, x << 32 | y), z)


def fp64_step(state):
    operands = [fold(state, i) & 0x801FFFFFFFFFFFFF | 0x3FE0000000000000 for i in range(3)]
    x, y, z = operate(operands, 64, 52)
    return fold(fold(fold(state, x), y), z)


digest = 0
for step in integer_step, fp32_step, fp64_step:
    for lane in range(128):
        answer = fold(fold(0, lane), 0)
        for _ in range(64):
            answer = step(answer)
        digest = fold(digest, answer)
print(hex(digest))
