# RUN: %python %s
"""Each element of a factor is loaded once for a block, and the sums stay in registers across the loop."""

import kernels
import numerics
import numpy as np

TILED = """
!sums = tensor<{m}x{n}x{total}>
func.func @f(%a: memref<?x?x{of}>, %b: memref<?x?x{of}>, %c: memref<?x?x{total}>) {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %step = arith.constant {k} : index
  %rows = memref.dim %c, %c0 : memref<?x?x{total}>
  %columns = memref.dim %c, %c1 : memref<?x?x{total}>
  %depth = memref.dim %a, %c1 : memref<?x?x{of}>
  scf.forall (%i, %j) = (0, 0) to (%rows, %columns) step ({m}, {n}) {{
    %start = tile.load %c[%i, %j] : memref<?x?x{total}> -> !sums
    %p = scf.for %k = %c0 to %depth step %step iter_args(%sum = %start) -> !sums {{
      %x = tile.load %a[%i, %k] : memref<?x?x{of}> -> tensor<{m}x{k}x{of}>
      %y = tile.load %b[%k, %j] : memref<?x?x{of}> -> tensor<{k}x{n}x{of}>
      %next = tile.matmul %x, %y, %sum : tensor<{m}x{k}x{of}>, tensor<{k}x{n}x{of}>, !sums -> !sums
      scf.yield %next : !sums
    }}
    %r = tile.relu %p : !sums -> !sums
    tile.store %r, %c[%i, %j] : !sums, memref<?x?x{total}>
  }}
  return
}}"""
rng = np.random.default_rng(0)
for of, m, n, k, (rows, columns, depth) in (
    ("f32", 32, 64, 16, (64, 128, 64)),
    ("f32", 128, 128, 8, (131, 140, 45)),
    ("f32", 24, 40, 100, (50, 44, 204)),
    ("f64", 16, 16, 16, (20, 18, 34)),
    ("bf16", 64, 64, 32, (70, 72, 104)),
    ("f16", 4, 8, 16, (6, 9, 21)),
    ("i8", 32, 128, 64, (40, 144, 80)),
):
    total = numerics.NAMES[numerics.accumulator(numerics.TYPES[of])]
    a, b = kernels.random(rng, (rows, depth), of), kernels.random(rng, (depth, columns), of)
    c, source = kernels.random(rng, (rows, columns), total), TILED.format(of=of, total=total, m=m, n=n, k=k)
    sums = numerics.tensor_core_matmul("ampere", a, b, c) if "16" in of else numerics.matmul(a, b, c)
    [got], printed = kernels.run(source, [a, b, c], 1, "--target=nvvm --tensor-cores=ampere --stats")
    assert not numerics.difference(got, numerics.relu(sums)), (of, m, n, k)
    loaded = a.nbytes * -(-columns // n) + b.nbytes * -(-rows // m) + c.nbytes
    for line in (f"global bytes loaded: {loaded}", f"global bytes stored: {c.nbytes}", "bank conflicts: 0"):
        assert line + "\n" in printed, (of, m, n, k, line, printed)

CONVOLUTION = """
func.func @f(%x: tensor<{0}x{of}>, %w: tensor<{1}x{of}>, %y: tensor<{2}x{total}>) -> tensor<{2}x{total}> {{
  %r = linalg.{name} {{strides = dense<{stride}> : tensor<2xi64>}}
      ins(%x, %w : tensor<{0}x{of}>, tensor<{1}x{of}>) outs(%y : tensor<{2}x{total}>) -> tensor<{2}x{total}>
  return %r : tensor<{2}x{total}>
}}"""
for name, stride, *shapes in (
    ("conv_2d_nchw_fchw", 1, (2, 8, 14, 14), (32, 8, 3, 3), (2, 32, 12, 12)),
    ("conv_2d_nhwc_hwcf", 2, (1, 19, 21, 16), (3, 3, 16, 32), (1, 9, 10, 32)),
):
    for of, total in (("f32", "f32"), ("i8", "i32")):
        texts = ["x".join(map(str, shape)) for shape in shapes]
        source = CONVOLUTION.format(*texts, name=name, stride=stride, of=of, total=total)
        inputs = [kernels.random(rng, shape, element) for shape, element in zip(shapes, (of, of, total))]
        kernels.check(
            source, inputs, kernels.run(source, inputs, 1, "--target=reference")[0], targets=["--target=nvvm"]
        )
        steps = inputs[2].size * inputs[1].size // 32
        counts = kernels.stats(source, inputs, "--target=nvvm")
        # With an output to each thread, every step would load two elements.
        assert counts["global bytes loaded"] - 2 * inputs[2].nbytes < steps * inputs[0].itemsize / 5, (
            name,
            of,
            counts,
        )
