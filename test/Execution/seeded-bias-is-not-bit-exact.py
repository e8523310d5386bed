# RUN: %python %s
import kernels
import numerics
import numpy as np

rng = np.random.default_rng(0)
x, weights, bias = inputs = [kernels.random(rng, shape) for shape in ((21, 40), (40, 35), 35)]
seeded = numerics.relu(numerics.matmul(x, weights, bias))
kernels.check(kernels.example("linear"), inputs, [seeded], "--seed-bias")
(default,), _ = kernels.run(kernels.example("linear"), inputs, 1)
assert numerics.difference(default, seeded)

# Each 1 is lost when it is added to 2^24, but their sum is not.
inputs = np.ones((1, 2), "f4"), np.ones((2, 1), "f4"), np.float32([2**24])
kernels.check(kernels.example("linear"), inputs, [np.float32([[2**24 + 2]])])
kernels.check(kernels.example("linear"), inputs, [np.float32([[2**24]])], "--seed-bias")
