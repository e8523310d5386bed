# RUN: %python %s %S/Inputs/buffers.mlir

import sys
from pathlib import Path

import derivatives
import kernels
import numpy as np

rng = np.random.default_rng(0)
x, y, g, dx = rng.standard_normal((4, 21))


def kernel(name):
    return Path(sys.argv[1]).read_text().replace(f"@{name}(", "@f(")


derivatives.check(kernel("disjoint"), [0.75, x, y], 0, written=[2])
derivatives.check(kernel("stencil"), [x, y], 0, written=[1], added=[1])
derivatives.check(kernel("stencil"), [x, y], 0, written=[1], added=[1], options="atomic", targets=[])
derivatives.check(kernel("staged"), [x, y], 1, written=[1])
derivatives.check(kernel("looped"), [x, y], 0, written=[1])

blocked = kernels.example("blocked-matmul").replace("f32", "f64").replace("@blocked_linear", "@f")
inputs = [rng.standard_normal(shape) for shape in ((35, 19), (19, 70), (70,), (35, 70))]
derivatives.check(blocked, inputs, 0, written=[3])

# A load's adjoint adds to the gradient buffer, and a store's empties it.
source = derivatives.derive(kernel("disjoint"), "vjp=func=f wrt=1")
(grown, emptied), _ = kernels.run(source, [np.float64(0.5), x, y, dx, g], 2, "--entry=f_vjp")
np.testing.assert_allclose(grown, dx + g * (1 + x), atol=1e-12)
assert not emptied.any(), emptied
kernels.refuses(
    source,
    [np.float64(0.5), x, y, dx[:20], g],
    "gradient buffer of argument 1",
    "--entry=f_vjp",
    [derivatives.HOST],
)
