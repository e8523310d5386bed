# RUN: %python %s
import kernels
import numpy as np

m, k, n = 67, 45, 93
rng = np.random.default_rng(0)
inputs = [kernels.random(rng, shape) for shape in ((m, k), (k, n), n)]
fused, unfused = (kernels.stats(kernels.example("linear"), inputs, flags) for flags in ("", "--no-fuse"))
saved = sum(unfused[count] - fused[count] for count in ("bytes loaded", "bytes stored"))
assert saved >= 8 * m * n, saved
assert 4 * m * n <= fused["bytes stored"] <= 4.1 * m * n, fused
