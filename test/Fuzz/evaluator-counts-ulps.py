# RUN: %python %s
"""An inexact result passes up to three floats away from the exact one, and fails at four."""

import numerics
import numpy as np


def is_near(got, exact):
    return not numerics.excess_error(got, numerics.compute(exact).astype(np.longdouble), 3)


for element in numerics.FORMATS:
    dtype = numerics.TYPES[element]
    zero, infinity, nan, middle = (numerics.cast([x], dtype) for x in (0.0, np.inf, np.nan, -1.5))

    def moved(x, places, dtype=dtype):
        return (x.view(f"i{dtype.itemsize}") + np.int8(places)).view(dtype)

    for exact, direction in ((zero, 1), (middle, 1), (middle, -1), (infinity, -1)):
        assert is_near(moved(exact, 3 * direction), exact), element
        assert not is_near(moved(exact, 4 * direction), exact), element
    assert is_near(nan, nan) and not is_near(nan, middle) and not is_near(infinity, nan)
    assert not is_near(numerics.cast([-0.0], dtype), zero)
