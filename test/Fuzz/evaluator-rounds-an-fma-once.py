# RUN: %python %s
"""The evaluator's FMA on arrays, against the C library's."""

import ctypes

import numerics
import numpy as np
from fuzzer import arrays

rng, libm, COUNT = np.random.default_rng(0), ctypes.CDLL("libm.so.6"), 500

for element, function, c_type in (("f32", libm.fmaf, ctypes.c_float), ("f64", libm.fma, ctypes.c_double)):
    function.restype, function.argtypes = c_type, [c_type] * 3
    dtype = numerics.TYPES[element]
    epsilon = np.finfo(dtype).eps
    samples = [[arrays.random(rng, (COUNT,), element) for _ in "abc"] for _ in range(100)]
    samples += [(a, b, -a * b) for a, b, _ in samples[:30]]
    # The product is a little off half of c's last place, where rounding twice goes wrong.
    above, below, c = (1 + epsilon * rng.integers(-3, 4, COUNT).astype(dtype) for _ in range(3))
    samples += [(above, below * dtype.type(sign * epsilon / 2), c) for sign in (1, -1)]
    for a, b, c in samples:
        want = np.array(list(map(function, a.tolist(), b.tolist(), c.tolist())), dtype)
        assert not (difference := numerics.difference(numerics.fma(a, b, c), want)), difference
