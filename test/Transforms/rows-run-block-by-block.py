# RUN: %python %s
"""Row fusion keeps the unfused bits, reads its input once, and shrinks the temporaries."""

import re

import kernels
import numpy as np

rng = np.random.default_rng(0)
TARGETS = ["--target=host", "--target=host --threads=3", "--vlen=128"]


def check(source, inputs):
    expected, _ = kernels.run(source, inputs, 1, "--target=reference --no-fuse")
    kernels.check(source, inputs, expected, targets=TARGETS)
    return kernels.tool("tile-opt", "--tile-to-buffers", "--tile-fuse-rows", source=source)


softmax, attention = kernels.example("softmax"), kernels.example("attention")
x = kernels.random(rng, (257, 1024))
check(softmax, [x])
lines = 2 * x.nbytes // 64
assert (
    kernels.stats(softmax, [x])["L2 misses"]
    < 1.1 * lines
    < kernels.stats(softmax, [x], "--no-fuse")["L2 misses"]
)

q, k, v = (kernels.random(rng, shape) for shape in ((211, 8), (300, 8), (300, 9)))
lowered = check(attention, [q, k, v, np.float32(0.3)])
assert "memref.alloc" in lowered and "memref.alloc" not in lowered.partition("scf.for")[0], lowered

# With static extents and heads, the last block of each head is short.
static = attention.replace("axis 1", "axis 2").replace("tensor<?x1xf32>", "tensor<2x211x1xf32>")
static = static.replace("tensor<?x?xf32>", "tensor<2x211x211xf32>")
inputs = [*(kernels.random(rng, (2, 211, 211)) for _ in "qkv"), np.float32(0.1)]
assert not re.search(r"alloc.*<2x211x211", check(static, inputs))

# Each output needs a whole column of the normalized rows, so that sum cannot join them.
across = softmax.replace(
    "return %y",
    "%s = tile.sum %y axis 0 : !m -> tensor<?xf32>\n"
    "%z = tile.mul %y, %s : !m, tensor<?xf32> -> !m\nreturn %z",
)
check(across, [x[:50]])

# Either result may be in place of an argument of its type, but that gives them no rows in common.
apart = """!v = tensor<?xf32>
func.func @f(%a: !v, %m: tensor<?x?xf32>) -> (!v, !v) {
  %doubled = tile.add %a, %a : !v, !v -> !v
  %sums = tile.sum %m axis 1 : tensor<?x?xf32> -> !v
  return %doubled, %sums : !v, !v
}"""
kernels.check(
    apart, [x[0], np.ones((3, 5), np.float32)], [2 * x[0], np.full(3, 5, np.float32)], targets=TARGETS
)
