# RUN: %python %s
"""Extents on either side of a panel, a group of rows, and each form's limit."""

import kernels
import numerics
import numpy as np

rng = np.random.default_rng(0)
TARGETS = ["--vlen=128", "--vlen=512"]


def check(m, n, k, element="f32", turned="", batch=(), static=False):
    result = numerics.NAMES[numerics.accumulator(numerics.TYPES[element])]

    def tensor(shape, of):
        return f"tensor<{''.join(f'{each}x' if static else '?x' for each in (*batch, *shape))}{of}>"

    arguments, ops, inputs, operands = [], [], [], []
    for name, shape in (("a", (m, k)), ("b", (k, n))):
        plain, value = tensor(shape, element), kernels.random(rng, (*batch, *shape), element)
        operands.append(value)
        if name in turned:
            stored = tensor(shape[::-1], element)
            arguments.append(f"%stored_{name}: {stored}")
            ops.append(f"%{name} = tile.transpose %stored_{name} : {stored} -> {plain}")
            value = np.ascontiguousarray(value.swapaxes(-1, -2))
        else:
            arguments.append(f"%{name}: {plain}")
        inputs.append(value)
    out = tensor((m, n), result)
    source = f"""
    func.func @f({", ".join(arguments)}, %c: {out}) -> {out} {{
      {" ".join(ops)}
      %p = tile.matmul %a, %b, %c : {tensor((m, k), element)}, {tensor((k, n), element)}, {out} -> {out}
      %r = tile.sub %p, %c : {out}, {out} -> {out}
      return %r : {out}
    }}"""
    c = kernels.random(rng, (*batch, m, n), result)
    expected = numerics.binary("sub", numerics.matmul(*operands, c), c)
    kernels.check(source, [*inputs, c], [expected], targets=TARGETS)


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
