# RUN: %python %s
"""At each exponent, continued fractions find a float that is very nearly a multiple of pi / 2."""

import math
from fractions import Fraction

import kernels
import numpy as np


def arctan_of_inverse(n):
    return sum((-1) ** k * (2**1400 // ((2 * k + 1) * n ** (2 * k + 1))) for k in range(700))


HALF_PI = Fraction(4 * arctan_of_inverse(2) + 4 * arctan_of_inverse(3), 2**1401)

for name, dtype in (("f32", np.float32), ("f64", np.float64)):
    info, x, expected = np.finfo(dtype), [], []
    for exponent in range(-info.nmant, info.maxexp - info.nmant):
        unit = Fraction(2) ** exponent
        angle = unit * (unit / HALF_PI).limit_denominator(2 ** (info.nmant + 1) - 1).denominator
        quadrant = round(angle / HALF_PI)
        rest = float(angle - quadrant * HALF_PI)
        turn = [math.sin(rest), math.cos(rest), -math.sin(rest), -math.cos(rest)]
        sine, cosine = turn[quadrant % 4], turn[(quadrant + 1) % 4]
        x.append(float(angle))
        expected.append([sine, cosine, sine / cosine])
    assert np.abs(expected).min() < 2.0 ** -(info.nmant + 5)

    tile = f"tensor<?x{name}>"
    results = ", ".join([tile] * 3)
    source = f"""#each = affine_map<(i) -> (i)>
    func.func @f(%xs: {tile}) -> ({results}) {{
      %r:2 = linalg.generic {{indexing_maps = [#each, #each, #each], iterator_types = ["parallel"]}}
          ins(%xs : {tile}) outs(%xs, %xs : {tile}, {tile}) {{
      ^bb0(%x: {name}, %unused0: {name}, %unused1: {name}):
        %sin, %cos = math.sincos %x : {name}
        linalg.yield %sin, %cos : {name}, {name}
      }} -> ({tile}, {tile})
      %tan = math.tan %xs : {tile}
      return %r#0, %r#1, %tan : {results}
    }}"""
    got, _ = kernels.run(source, [dtype(x)], 3, "--target=host")
    np.testing.assert_array_max_ulp(np.transpose(got), dtype(expected), 1)
    kernels.check(source, [dtype(x)], got, targets=("--vlen=128", "--target=nvvm"))
