# RUN: %python %s
import kernels
import numerics
import numpy as np

rng = np.random.default_rng(0)
f32 = np.float32

for target in kernels.TARGETS:
    _, printed = kernels.run(kernels.example("axpy-print"), [], 0, target)
    assert printed == "[17 17 17 17] = tile(shape=(4), storage=register)\n", printed
    inputs = f32(2), f32([[1, 2, 3], [4, 5, 6]]), f32([[0.5] * 3] * 2)
    _, printed = kernels.run(kernels.example("axpy-forms"), inputs, 1, f"--entry=into_shared {target}")
    assert printed == "[[2.5 4.5 6.5]\n [8.5 10.5 12.5]] = tile(shape=(2,3), storage=shared)\n", printed

inputs = f32(0.1), kernels.random(rng, (250, 3)), kernels.random(rng, (250, 3))
kernels.check(kernels.example("axpy-forms"), inputs, [numerics.axpy(*inputs)], "--entry=advance")

# Small integers add exactly in any order.
inputs = f32(-0.5), f32(rng.integers(1, 9, (200, 24))), f32(rng.integers(1, 9, 24))
kernels.check(kernels.example("axpy-forms"), inputs, [numerics.axpy(*inputs)], "--entry=update_bias")

x, weights, bias, y = inputs = [kernels.random(rng, shape) for shape in ((67, 45), (45, 93), 93, (67, 93))]
kernels.check(kernels.example("blocked-matmul"), inputs, [numerics.relu(numerics.matmul(x, weights) + bias)])

root, b = kernels.random(rng, (70, 70)), kernels.random(rng, 70)
a = f32(root @ root.T + 70 * np.eye(70))
x, r, p, norm, steps = np.zeros_like(b), b, b, numerics.dot(b, b), 0
while norm > f32(1e-8):
    ap = numerics.dot(a, p, 1)
    alpha = norm / numerics.dot(p, ap)
    x, r = numerics.axpy(alpha, p, x), numerics.axpy(-alpha, ap, r)
    norm, before, steps = numerics.dot(r, r), norm, steps + 1
    p = numerics.axpy(norm / before, p, r)
assert 3 < steps < 50 and np.allclose(a @ x, b, atol=1e-4)
kernels.check(kernels.example("conjugate-gradient"), [a, b, f32(1e-8), np.int64(50)], [x, np.int64(steps)])
