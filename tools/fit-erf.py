#!/usr/bin/env python3
"""Prints the polynomials that lib/Transforms/MathFunctions.cpp uses for erf.

Below 1, erf(x) = x + x * near(x * x). From 1 on, erf(x) = 1 - exp(far(x - 1)).
Each is a weighted least-squares fit on Chebyshev nodes, in 120-digit arithmetic.
"""

import math
import struct
from collections.abc import Callable
from decimal import Decimal, getcontext

getcontext().prec = 120
NODES = 200

Curve = Callable[[Decimal], Decimal]


def arctan_of_inverse(n: int) -> Decimal:
    return sum((Decimal(-1) ** k / ((2 * k + 1) * Decimal(n) ** (2 * k + 1)) for k in range(100)), Decimal())


ROOT_PI = (16 * arctan_of_inverse(5) - 4 * arctan_of_inverse(239)).sqrt()


def erf(x: Decimal) -> Decimal:
    term, total = x, Decimal()
    for n in range(400):
        total += term / (2 * n + 1)
        term *= -x * x / (n + 1)
    return 2 * total / ROOT_PI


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


def fit(
    function: Curve, weight: Curve, end: int, terms: int, rounded: Callable[[Decimal], float]
) -> list[float]:
    """Rounds one coefficient at a time, so that the later ones make up for it."""
    nodes = [Decimal(end * (1 - math.cos(math.pi * (i + 0.5) / NODES)) / 2) for i in range(NODES)]
    rows = [[w * t**k for k in range(terms)] + [w * function(t)] for t, w in zip(nodes, map(weight, nodes))]
    coefficients = []
    for _ in range(terms):
        coefficients.append(rounded(least_squares(rows)[0]))
        rows = [[*row[1:-1], row[-1] - Decimal(coefficients[-1]) * row[0]] for row in rows]
    return coefficients


def single(value: Decimal) -> float:
    return float(struct.unpack("f", struct.pack("f", value))[0])


def show(name: str, coefficients: list[float]) -> None:
    print(f"static constexpr std::array {name}{{{', '.join(map(repr, coefficients))}}};")


for name, rounded, near, far, limit in (("F32", single, 7, 7, 4), ("F64", float, 13, 18, 6)):
    show(
        f"kErfNear{name}", fit(lambda t: erf(t.sqrt()) / t.sqrt() - 1, lambda t: Decimal(1), 1, near, rounded)
    )
    show(
        f"kErfFar{name}",
        fit(lambda t: (1 - erf(t + 1)).ln(), lambda t: 1 - erf(t + 1), limit - 1, far, rounded),
    )
