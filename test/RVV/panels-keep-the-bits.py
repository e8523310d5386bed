# RUN: %python %s
"""Extents on either side of a panel, a group of rows, and each form's limit."""

from functools import partial

import matmuls

check = partial(matmuls.check, targets=["--vlen=128", "--vlen=512"])

check(33, 257, 257)
check(32, 264, 512, static=True)
check(1033, 9, 258)
check(290, 129, 257, turned="a")
check(61, 259, 260, turned="b")
check(12, 40, 513, "bf16", turned="ab", batch=(2,))
check(59, 258, 33, "i8", static=True)
check(9, 130, 257, "f64", turned="b")
check(5, 17, 0, "f16")
for rows in (1, 3, 5):
    check(rows, 70, 19, "i16", turned="b")
for columns in (1, 3, 7, 9):
    check(37, columns, 19)
check(3, 3, 3, batch=(41,), static=True)
