# RUN: %python %s
import re

import kernels
import numerics
import numpy as np

rng = np.random.default_rng(0)


def constant(array):
    shape = "x".join(map(str, array.shape))
    return (
        f'arith.constant dense<"0x{array.tobytes().hex()}"> : tensor<{shape}x{numerics.NAMES[array.dtype]}>'
    )


def stored_sizes(source, *flags):
    """The bytes of each large array in the object."""
    assembly = kernels.tool("tile-compile", "-", *flags, source=source)
    return sorted(size for size in map(int, re.findall(r"\.size\s+\S+, (\d+)", assembly)) if size > 1000)


a, b, x = kernels.random(rng, (3, 40, 40))
TABLE = f"""
!m = tensor<40x40xf32>
func.func @f(%x: !m) -> !m {{
  %a = {constant(a)}
  %b = {constant(b)}
  %product = tile.matmul %a, %b : !m, !m -> !m
  %table = math.sin %product : !m
  %y = arith.mulf %x, %table : !m
  return %y : !m
}}
"""
computed, _ = kernels.run(TABLE, [x], 1, "--vlen=128 --no-fold-constants")
assert np.allclose(computed[0], x * np.sin(a @ b), atol=1e-4)
kernels.check(TABLE, [x], computed)
assert kernels.stats(TABLE, [x])["bytes loaded"] < 2.1 * x.nbytes
assert stored_sizes(TABLE) == [a.nbytes]

# Narrow weights stay narrow, equal ones are one, and a table that is also a layer's weights is
# neither transposed nor packed.
narrow, table = kernels.random(rng, (300, 100), "i8"), kernels.random(rng, (300, 100))
TIED = f"""
!w = tensor<300x100xf32>
func.func @f(%x: tensor<5x100xf32>, %y: !w, %i: index) -> (tensor<5x300xf32>, !w, tensor<1x100xf32>) {{
  %narrow = {constant(narrow)}
  %table = {constant(table)}
  %again = {constant(table)}
  %wide = arith.sitofp %narrow : tensor<300x100xi8> to !w
  %scaled = arith.mulf %wide, %y : !w
  %empty = tensor.empty() : tensor<100x300xf32>
  %turned = linalg.transpose ins(%again : !w) outs(%empty : tensor<100x300xf32>) permutation = [1, 0]
  %logits = tile.matmul %x, %turned : tensor<5x100xf32>, tensor<100x300xf32> -> tensor<5x300xf32>
  %row = tensor.extract_slice %table[%i, 0] [1, 100] [1, 1] : !w to tensor<1x100xf32>
  return %logits, %scaled, %row : tensor<5x300xf32>, !w, tensor<1x100xf32>
}}
"""
x = kernels.random(rng, (5, 100))
kernels.check(TIED, [x, table, np.int64(7)], [numerics.matmul(x, table.T), narrow * table, table[7:8]])
for target in ("rvv", "host"):
    assert stored_sizes(TIED, f"--target={target}") == [narrow.nbytes, table.nbytes]
    assert f"[{table.nbytes} x i8]" in kernels.tool(
        "tile-compile", "-", f"--target={target}", "--emit=llvm", source=TIED
    )
assert len(kernels.tool("tile-compile", "-", "--target=nvvm", source=TIED)) < table.size * 4

FAILING = """
func.func @f(%divides: i1) -> tensor<2xi32> {
  %a = arith.constant dense<[6, 7]> : tensor<2xi32>
  %b = arith.constant dense<[2, 0]> : tensor<2xi32>
  %r = scf.if %divides -> tensor<2xi32> {
    %q = arith.divsi %a, %b : tensor<2xi32>
    scf.yield %q : tensor<2xi32>
  } else {
    scf.yield %a : tensor<2xi32>
  }
  return %r : tensor<2xi32>
}
"""
kernels.check(FAILING, [np.bool_(False)], [np.int32([6, 7])], targets=kernels.TARGETS[:1])
kernels.refuses(FAILING, [np.bool_(True)], ":6:10: error: .*divides by zero", targets=kernels.TARGETS[:1])
