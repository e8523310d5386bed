# RUN: %python %s
"""What the fuzzer seldom meets: three levels of a scan, ties, and the calls that must fail."""

import kernels
import numerics
import numpy as np

rng = np.random.default_rng(0)


def function(arguments, op, result):
    names, types = ", ".join(arguments), ", ".join(arguments.values())
    return f"""func.func @f({", ".join(f"{name}: {kind}" for name, kind in arguments.items())}) -> {result} {{
      %r = tile.{op.format(names)} : {types} -> {result}
      return %r : {result}
    }}"""


MATRIX = "tensor<?x?xf32>"
x = kernels.random(rng, (2, 64 * 64 * 2 + 70))
x[1, :70] = -0.0
kernels.check(function({"%x": MATRIX}, "cumsum {} axis 1", MATRIX), [x], [numerics.cumsum(x, 1)])

x = rng.choice(np.float32([0.0, -0.0, np.nan]), (4, 150), p=[0.02, 0.5, 0.48])
x[0], x[1, :90] = np.nan, np.nan
for name in ("max", "min"):
    place = function({"%x": MATRIX}, f"arg{name} {{}} axis 1", "tensor<?xi64>")
    kernels.check(place, [x], [numerics.place_of(name, x, 1)])
kernels.check(
    function({"%x": MATRIX}, "amax {} axis 1", "tensor<?xf32>"), [x], [numerics.extreme("max", x, 1)]
)
kernels.refuses(place, [x[:, :0]], "'tile.argmin' op axis is empty")

gather = function({"%x": MATRIX, "%i": "tensor<?xi32>"}, "gather {} axis 0", MATRIX)
for table, index in ((x, 4), (x[:, :0], -1)):
    kernels.refuses(gather, [table, np.int32([0, index])], "'tile.gather' op index is out of range")
