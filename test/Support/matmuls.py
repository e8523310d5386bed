"""Checks a matmul of given extents, which starts from a matrix and has an epilogue."""

import kernels
import numerics
import numpy as np

rng = np.random.default_rng(0)


def check(m, n, k, element="f32", turned="", batch=(), static=False, *, targets):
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
    kernels.check(source, [*inputs, c], [expected], targets=targets)
