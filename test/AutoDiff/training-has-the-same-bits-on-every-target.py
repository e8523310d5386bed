# RUN: %python %s

import derivatives
import kernels
import numpy as np

rng = np.random.default_rng(0)
source = derivatives.derive(kernels.example("train"), "vjp=func=loss wrt=2,3,4")
x = kernels.random(rng, (37, 5))
y = np.abs(x[:, :3]) - x[:, 2:]
w1, w2 = (kernels.random(rng, shape) / 4 for shape in ((5, 19), (19, 3)))
inputs = [x, y, w1, np.zeros(19, np.float32), w2, np.float32(0.002), np.int64(60)]

outputs, _ = kernels.run(source, inputs, 5, derivatives.HOST)
before, after = outputs[:2]
assert after < before / 10, (before, after)
kernels.check(source, inputs, outputs, targets=[t for t in kernels.TARGETS if t != derivatives.HOST])
