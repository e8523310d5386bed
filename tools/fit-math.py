#!/usr/bin/env python3
"""Prints the constants of the math functions, which are then formatted:

    tools/fit-math.py > lib/Transforms/Numerics/Math/Coefficients.h && tools/dev format

Each polynomial is a weighted least-squares fit on Chebyshev nodes, in 120-digit arithmetic.
"""

import math
import struct
from collections.abc import Callable, Iterable
from decimal import Decimal, getcontext
from fractions import Fraction

getcontext().prec = 120
NODES = 200
ONE = Decimal(1)

Curve = Callable[[Decimal], Decimal]
Rounding = Callable[[Decimal], float]


def arctan_of_inverse(n: int) -> Fraction:
    """Good to 1,380 bits for n = 5. Reducing the greatest f64 takes about 1,200 of pi's."""
    return sum((Fraction((-1) ** k, (2 * k + 1) * n ** (2 * k + 1)) for k in range(300)), Fraction())


LONG_PI = 16 * arctan_of_inverse(5) - 4 * arctan_of_inverse(239)
PI = Decimal(LONG_PI.numerator) / LONG_PI.denominator


def series(first: Decimal, ratio: Callable[[int], Decimal]) -> Decimal:
    """The sum in which term n is term n - 1 times ratio(n)."""
    term, total, n = first, first, 0
    while abs(term) > Decimal("1e-110"):
        n += 1
        term *= ratio(n)
        total += term
    return total


def sin(x: Decimal) -> Decimal:
    return series(x, lambda n: -x * x / (2 * n * (2 * n + 1)))


def cos(x: Decimal) -> Decimal:
    return sin(PI / 2 - x)


def asin(x: Decimal) -> Decimal:
    return series(x, lambda n: x * x * (2 * n - 1) ** 2 / (2 * n * (2 * n + 1)))


def atan(x: Decimal) -> Decimal:
    return asin(x / (1 + x * x).sqrt())


def erf(x: Decimal) -> Decimal:
    return series(2 * x / PI.sqrt(), lambda n: -x * x * (2 * n - 1) / (n * (2 * n + 1)))


def scaled_erfc(x: Decimal) -> Decimal:
    """exp(x^2) erfc(x), by its continued fraction where the series would cancel."""
    if x < 6:
        return (x * x).exp() * (1 - erf(x))
    fraction = x
    for n in range(200, 0, -1):
        fraction = x + n / (2 * fraction)
    return 1 / (fraction * PI.sqrt())


def least_squares(rows: list[list[Decimal]]) -> list[Decimal]:
    """Each row is the factors of the unknowns, then the value."""
    size = len(rows[0]) - 1
    system = [
        [sum((row[i] * row[j] for row in rows), Decimal()) for j in range(size + 1)] for i in range(size)
    ]
    for i in range(size):
        pivot = system[i] = [value / system[i][i] for value in system[i]]
        for j in range(size):
            if j != i:
                system[j] = [a - system[j][i] * b for a, b in zip(system[j], pivot)]
    return [row[-1] for row in system]


def single(value: Decimal) -> float:
    return float(struct.unpack("f", struct.pack("f", value))[0])


def show(name: str, values: Iterable[float]) -> None:
    print(f"inline constexpr std::array {name}{{{', '.join(map(repr, values))}}};")


def fit(
    name: str, function: Curve, weight: Curve, span: tuple[float, float], terms: int, rounded: Rounding
) -> None:
    """Rounds one coefficient at a time, so that the later ones make up for it."""
    start, end = span
    shares = [1 - math.cos(math.pi * (i + 0.5) / NODES) for i in range(NODES)]
    nodes = [Decimal(start + (end - start) * share / 2) for share in shares]
    rows = [[w * t**k for k in range(terms)] + [w * function(t)] for t, w in zip(nodes, map(weight, nodes))]
    coefficients = []
    for _ in range(terms):
        coefficients.append(rounded(least_squares(rows)[0]))
        rows = [[*row[1:-1], row[-1] - Decimal(coefficients[-1]) * row[0]] for row in rows]
    error = math.log2(max(abs(row[0]) for row in rows))
    print(f"// From {start:.3g} to {end:.3g}, the weighted error is 2^{error:.1f}.")
    show(name, coefficients)


def high_and_low(value: Decimal | Fraction) -> list[float]:
    return [float(value), float(Fraction(value) - Fraction(float(value)))]


def show_constants() -> None:
    print("\n// Constants, each as the nearest f64 and what that lacks.")
    show("kLn2", high_and_low(Decimal(2).ln()))
    show("kLog2E", high_and_low(1 / Decimal(2).ln()))
    show("kLog10E", high_and_low(1 / Decimal(10).ln()))
    show("kHalfPi", high_and_low(PI / 2))
    show("kTwoThirds", high_and_low(Fraction(2, 3)))


def show_reductions() -> None:
    print("\n// Each row is a size, and the two parts of 1 / pi that matter to an f32 from that size on.")
    rows = [[0.0, *high_and_low(1 / LONG_PI)]]
    for exponent in (50, 76, 102):
        period = Fraction(2, 2 ** (exponent - 23))
        rows.append([2.0**exponent, *high_and_low(1 / LONG_PI - period * round(1 / LONG_PI / period))])
    listed = ", ".join(f"{{{', '.join(map(repr, row))}}}" for row in rows)
    print(
        f"inline constexpr std::array<std::array<double, 3>, {len(rows)}> kInversePiBySize{{{{{listed}}}}};"
    )

    print("\n// The digits of 2 / pi in base 2^52, each rounded to the nearest and so signed.")
    rest, digits = 2 / LONG_PI, []
    for _ in range(23):
        digits.append(round(rest * 2**52))
        rest = rest * 2**52 - digits[-1]
    show("kTwoOverPiDigits", map(float, digits))


def odd_tail(function: Curve) -> Curve:
    """The P for which function(x) = x + x^3 P(x^2)."""
    return lambda z: (function(z.sqrt()) / z.sqrt() - 1) / z


def show_sines() -> None:
    def half_turns(z: Decimal) -> Decimal:
        return sin(PI * z.sqrt()) / z.sqrt()

    print("\n// sin(pi x) = x P(x^2), computed in f64 for an f32 result.")
    fit("kSinOfHalfTurns", half_turns, lambda z: 1 / half_turns(z), (0, 0.32), 6, float)
    print("\n// sin(x) = x + x^3 P(x^2).")
    fit("kSinF64", odd_tail(sin), lambda z: z, (0, 0.62), 6, float)
    print("\n// cos(x) = 1 - x^2 / 2 + x^4 P(x^2).")
    fit("kCosF64", lambda z: (cos(z.sqrt()) - 1 + z / 2) / z**2, lambda z: z**2, (0, 0.62), 6, float)


def show_inverses() -> None:
    print("\n// asin(x) = x + x^3 P(x^2).")
    fit("kAsinF32", odd_tail(asin), lambda z: z, (0, 0.25), 5, single)
    fit("kAsinF64", odd_tail(asin), lambda z: z, (0, 0.25), 12, float)
    print("\n// atan(x) = x + x^3 P(x^2).")
    fit("kAtanF32", odd_tail(atan), lambda z: z, (0, 1), 9, single)
    fit("kAtanF64", odd_tail(atan), lambda z: z, (0, 1), 20, float)
    print("\n// A first guess at a cube root.")
    fit("kCbrtGuess", lambda x: x ** (ONE / 3), lambda x: x ** (-ONE / 3), (0.35, 2.85), 6, single)


def show_error_functions() -> None:
    def near(z: Decimal) -> Decimal:
        return erf(z.sqrt()) / z.sqrt() - 1

    def complement(t: Decimal) -> Decimal:
        return 1 - erf(t + 1)

    def excess(t: Decimal) -> Decimal:
        v = t + ONE / 2
        x = 4 * v / (1 - v)
        return ((1 + 2 * x) * scaled_erfc(x) - 1) / v

    print("\n// erf(x) = x + x P(x^2).")
    fit("kErfNearF32", near, lambda z: ONE, (0, 1), 7, single)
    fit("kErfNearF64", near, lambda z: ONE, (0, 1), 13, float)
    print("\n// erf(x) = 1 - exp(P(x - 1)).")
    fit("kErfFarF32", lambda t: complement(t).ln(), complement, (0, 3), 7, single)
    fit("kErfFarF64", lambda t: complement(t).ln(), complement, (0, 5), 18, float)
    print("\n// (1 + 2x) exp(x^2) erfc(x) = 1 + v P(v - 1/2), where v = x / (x + 4).")
    fit("kErfcF32", excess, lambda t: t + ONE / 2, (-0.5, 0.22), 10, single)
    fit("kErfcF64", excess, lambda t: t + ONE / 2, (-0.5, 0.375), 22, float)


def show_quick_formulas() -> None:
    def exponent(x: Decimal) -> Decimal:
        return (1 - erf(-x)).ln() / x - 1

    print("\n// exp(x) = 1 + x + x^2 P(x).")
    fit(
        "kExpTailF32",
        lambda x: (x.exp() - 1 - x) / x**2,
        lambda x: x**2 / x.exp(),
        (-0.347, 0.347),
        5,
        single,
    )
    print("\n// erf(x) = exp(x + x P(x)) - 1, for a negative x.")
    fit("kErfExponentF32", exponent, lambda x: x * (1 + erf(x)) / erf(x), (-4, 0), 8, single)
    print("\n// 1 / (2 + x) = P(x), roughly.")
    fit("kReciprocalF32", lambda x: 1 / (2 + x), lambda x: 2 + x, (-1, 0), 6, single)


GUARD = "TILE_LIB_TRANSFORMS_NUMERICS_MATH_COEFFICIENTS_H"
print("// Printed by tools/fit-math.py. A polynomial's constant term comes first.")
print(f"\n#ifndef {GUARD}\n#define {GUARD}\n\n#include <array>\n\nnamespace tile::expansion {{")
show_constants()
show_reductions()
show_sines()
show_inverses()
show_error_functions()
show_quick_formulas()
print(f"\n}} // namespace tile::expansion\n\n#endif // {GUARD}")
