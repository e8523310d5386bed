# RUN: %python %s
"""Wherever its operands start, an elementwise op moves 16 bytes at a time, except at its ends."""

import kernels
import numerics
import numpy as np

SOURCE = """
!all = memref<?xT>
!part = memref<?xT, strided<[1], offset: ?>>
func.func @f(%a: !all, %b: !all, %c: !all, %i: index, %j: index, %k: index, %n: index) {
  %x = memref.subview %a[%i] [%n] [1] : !all to !part
  %y = memref.subview %b[%j] [%n] [1] : !all to !part
  %z = memref.subview %c[%k] [%n] [1] : !all to !part
  linalg.add ins(%x, %y : !part, !part) outs(%z : !part)
  return
}"""
rng = np.random.default_rng(0)
for element, starts in (
    ("f32", (1, 0, 0)),
    ("f32", (0, 1, 3)),
    ("f64", (1, 0, 1)),
    ("f16", (7, 4, 1)),
    ("i8", (3, 14, 5)),
):
    n = 4001
    a, b, c = (kernels.random(rng, start + n, element) for start in starts)
    inputs = [a, b, c, *np.int64([*starts, n])]
    [got], printed = kernels.run(SOURCE.replace("T", element), inputs, 1, "--target=nvvm --stats")
    c[-n:] = numerics.binary("add", a[-n:], b[-n:])
    assert not numerics.difference(got, c), (element, starts)
    counts = kernels.counts_in(printed)
    narrow = (
        counts["global bytes loaded"]
        + counts["global bytes stored"]
        - counts["global bytes in wide accesses"]
    )
    assert narrow <= 3 * 4 * 16, (element, starts, counts)
