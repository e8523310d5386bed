# RUN: %python %s

import kernels
import numerics
import numpy as np


def layers(count):
    ops = [f"%x{i + 1} = tile.matmul %x{i}, %w : !m, !m -> !m" for i in range(count)]
    return f"""
    !m = tensor<?x?xf32>
    func.func @f(%x0: !m, %w: !m) -> !m {{ {" ".join(ops)} return %x{count} : !m }}"""


few, many = (kernels.tool("tile-compile", "-", source=layers(count)).count("vfmacc") for count in (6, 40))
assert 0 < few == many, (few, many)

rng = np.random.default_rng(0)
x, w = kernels.random(rng, (11, 21)), kernels.random(rng, (21, 21))
expected = x
for _ in range(6):
    expected = numerics.matmul(expected, w)
kernels.check(layers(6), [x, w], [expected], targets=["--vlen=256"])
