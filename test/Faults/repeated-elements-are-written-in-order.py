# RUN: %python %s
"""Strides of zero, and others that make elements of a view coincide."""

import kernels
import numpy as np

TARGETS = (*kernels.TARGETS, "--target=host --threads=2 --thread-grain=1")
SOURCE = """
!m = memref<70xi32>
!x = tensor<40xi32>
!same = memref<40xi32, strided<[0], offset: 1>>
!stepped = memref<40xi32, strided<[?], offset: 2>>
!folded = memref<8x5xi32, strided<[2, 1]>>
func.func @f(%x: !x, %step: index, %filled: !m, %stored: !m, %added: !m, %doubled: !m, %windows: !m) {
  %seven = arith.constant 7 : i32
  %a = memref.subview %filled[1] [40] [0] : !m to !same
  linalg.fill ins(%seven : i32) outs(%a : !same)

  %b = memref.subview %stored[2] [40] [%step] : !m to !stepped
  %c35 = arith.constant 35 : index
  %tail = arith.constant dense<[1, 2, 3, 4, 5, 6, 7, 8]> : tensor<8xi32>
  tile.store %x, %b : !x, !stepped
  tile.store %tail, %b[%c35] : tensor<8xi32>, !stepped

  %c = memref.subview %added[1] [40] [0] : !m to !same
  tile.atomic_add %x, %c : !x, !same
  scf.forall (%i) in (3) {
    tile.atomic_add %x, %c : !x, !same
  }

  %d = memref.subview %doubled[1] [40] [0] : !m to !same
  %old = tile.load %d : !same -> !x
  %new = tile.add %old, %x : !x, !x -> !x
  tile.store %new, %d : !x, !same

  %e = memref.reinterpret_cast %windows to offset: [0], sizes: [8, 5], strides: [2, 1] : !m to !folded
  %rows = tensor.expand_shape %x [[0, 1]] output_shape [8, 5] : !x into tensor<8x5xi32>
  tile.store %rows, %e : tensor<8x5xi32>, !folded
  return
}
"""
x, start = np.arange(100, 140, dtype="i"), -np.arange(70, dtype="i")
for step in (0, 1):
    filled, stored, added, doubled, windows = expected = np.tile(start, (5, 1))
    filled[1] = 7
    for i, value in [*enumerate(x), *enumerate(range(1, 6), 35)]:
        stored[2 + i * step] = value
    added[1] += 4 * x.sum()
    doubled[1] += x[-1]
    for i, row in enumerate(x.reshape(8, 5)):
        windows[2 * i : 2 * i + 5] = row
    kernels.check(SOURCE, [x, np.int64(step), *[start] * 5], expected, targets=TARGETS[step :: 1 + step])

# A tile is a value, so its elements never coincide.
TILE = """
func.func @f(%x: tensor<40xi32>, %step: index) -> tensor<40xi32> {
  %own = tile.add %x, %x : tensor<40xi32>, tensor<40xi32> -> tensor<40xi32>
  %same = tensor.extract_slice %own[3] [40] [%step] : tensor<40xi32> to tensor<40xi32>
  %column = tensor.expand_shape %x [[0, 1]] output_shape [40, 1] : tensor<40xi32> into tensor<40x1xi32>
  %r = linalg.reduce { arith.addi } ins(%column : tensor<40x1xi32>)
      outs(%same : tensor<40xi32>) dimensions = [1]
  return %r : tensor<40xi32>
}
"""
kernels.check(TILE, [x, np.int64(0)], [2 * x[3] + x], "--no-fuse", TARGETS[:2])
