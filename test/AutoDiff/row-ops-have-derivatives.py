# RUN: %python %s
"""Each rule's two modes are compared with the Jacobian, which is known."""

import kernels
import numpy as np

rng = np.random.default_rng(0)
M = "tensor<?x?xf32>"


def whole(*shape):
    return np.asarray(rng.integers(-4, 5, shape), np.float32)


def check(body, result, x, linear, extra=(), arguments=""):
    """`linear` is the derivative at x, as a function of a tangent."""
    source = f"func.func @f(%x: {M}{arguments}) -> {result} {{ {body}\n return %r : {result} }}"
    tangent = whole(*x.shape)
    seed = whole(*np.shape(linear(tangent)))
    gradient = [(linear(unit.reshape(x.shape)) * seed).sum() for unit in np.eye(x.size, dtype=np.float32)]
    for mode, last, expected in (
        ("jvp", tangent, linear(tangent)),
        ("vjp", seed, np.reshape(gradient, x.shape)),
    ):
        derived = kernels.tool("tile-opt", f"--tile-{mode}=func=f wrt=0", source=source)
        for target in ("--target=host", "--target=nvvm"):
            outputs, _ = kernels.run(
                derived, [x, *extra, last], 1 + (mode == "jvp"), f"--entry=f_{mode} {target}"
            )
            assert np.array_equal(outputs[-1], expected), (body, mode, target, outputs[-1], expected)


x = np.float32([[1, 7, 7, 2], [7, 0, 7, -3], [5, 0, 6, 1]])
ties = x == x.max(axis=1, keepdims=True)
check(
    f"%r = tile.amax %x axis 1 : {M} -> tensor<?xf32>",
    "tensor<?xf32>",
    x,
    lambda t: (t * ties).sum(1) / ties.sum(1),
)
check(f"%r = tile.amax %x : {M} -> f32", "f32", x, lambda t: t[x == 7].mean())
lows = x == x.min(axis=0)
row = "tensor<1x?xf32>"
check(
    f"%r = tile.amin %x axis 0 keep : {M} -> {row}", row, x, lambda t: ((t * lows).sum(0) / lows.sum(0))[None]
)
column = "tensor<?x1xf32>"
check(f"%r = tile.sum %x axis 1 keep : {M} -> {column}", column, x, lambda t: t.sum(1, keepdims=True))
for axis in (0, 1):
    check(f"%r = tile.cumsum %x axis {axis} : {M} -> {M}", M, x, lambda t, axis=axis: t.cumsum(axis))

ids, cube = np.int32([[3, 0, 3], [1, 3, 0]]), "tensor<?x?x?xf32>"
gather = f"%r = tile.gather %x, %i axis 1 : {M}, tensor<?x?xi32> -> {cube}"
check(gather, cube, x, lambda t: t[:, ids], [ids], ", %i: tensor<?x?xi32>")

PADDED = f"""%m = memref.alloca() : memref<3x4xf32>
    tile.store %x, %m : {M}, memref<3x4xf32>
    %c1 = arith.constant 1 : index
    %fill = tile.sum %x : {M} -> f32
    %r = tile.load %m[%c1, %c1] pad %fill : memref<3x4xf32> -> tensor<3x3xf32>"""
check(PADDED, "tensor<3x3xf32>", x, lambda t: np.vstack([t[1:, 1:], np.full(3, t.sum())]))
