# RUN: %python %s
"""Cycles are modelled, not timed, so they are exact."""

import derivatives
import kernels
import numpy as np

rng = np.random.default_rng(0)
x, weights, g = (kernels.random(rng, (128, 128)) for _ in range(3))
inputs = [x, weights, kernels.random(rng, 128)]
source = derivatives.derive(kernels.example("linear"), "vjp=func=linear")
forward, backward = (
    kernels.stats(source, arguments, f"--entry={entry} --mtune=spacemit-x60")["modelled cycles"]
    for entry, arguments in (("linear", inputs), ("linear_vjp", [*inputs, g]))
)
assert backward <= 4 * forward, (forward, backward)
