# RUN: %python %s
import kernels
import numerics
import numpy as np

rng = np.random.default_rng(0)
for m, k, n in ((67, 45, 93), (1, 3, 130), (13, 0, 5), (0, 4, 7)):
    x, weights, bias = inputs = [kernels.random(rng, shape) for shape in ((m, k), (k, n), n)]
    unfused = numerics.relu(numerics.matmul(x, weights) + bias)
    for flags in ("", "--no-fuse"):
        kernels.check(kernels.example("linear"), inputs, [unfused], flags)
