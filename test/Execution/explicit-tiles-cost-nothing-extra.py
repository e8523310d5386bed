# RUN: %python %s
"""Bytes and instructions are counted, not timed, so they are exact."""

import kernels
import numpy as np

rng = np.random.default_rng(0)
for width in (1024, 700):
    a = kernels.random(rng, (384, width), "bf16")
    costs = [kernels.stats(kernels.example("dynamic-add"), [a, a, np.int32([[n]]), a]) for n in (1, 3)]
    for count, cost in zip((1, 3), costs):
        moved = (cost["bytes loaded"] + cost["bytes stored"]) / (count * 128 * width)
        assert 6 <= moved <= 6.06, moved
    assert 2.95 <= costs[1]["instructions"] / costs[0]["instructions"] <= 3.05, costs
