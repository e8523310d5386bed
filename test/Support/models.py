"""Writes models as a front end does: one linalg op for each step, and weights as resources."""

from typing import NamedTuple

import kernels
import numerics
import numpy as np

ELEMENTS = numerics.NAMES | {np.dtype(bool): "i1", np.dtype("u1"): "ui8"}


class Tensor(NamedTuple):
    name: str
    shape: tuple
    element: str

    @property
    def type(self):
        return f"tensor<{''.join(f'{extent}x' for extent in self.shape)}{self.element}>"


def operands(*tensors):
    return f"{', '.join(t.name for t in tensors)} : {', '.join(t.type for t in tensors)}"


class Model:
    """A function `main`, which grows by an op at each call."""

    def __init__(self, *inputs):
        self.arguments = [Tensor(f"%arg{i}", x.shape, ELEMENTS[x.dtype]) for i, x in enumerate(inputs)]
        self.lines, self.blobs = [], []

    def op(self, text, shape, element="f32"):
        """`$type` in the text stands for the result's type."""
        result = Tensor(f"%{len(self.lines)}", tuple(shape), element)
        self.lines.append(f"{result.name} = {text.replace('$type', result.type)}")
        return result

    def resource(self, array):
        name = f"weight{len(self.blobs)}"
        self.blobs.append(f'{name}: "0x04000000{array.tobytes().hex()}"')
        return f"dense_resource<{name}>"

    def weight(self, array):
        return self.op(f"arith.constant {self.resource(array)} : $type", array.shape, ELEMENTS[array.dtype])

    def scalar(self, value, element="f32"):
        return self.op(f"arith.constant {value} : {element}", (), element).name

    def empty(self, shape, element="f32"):
        return self.op("tensor.empty() : $type", shape, element)

    def fill(self, value, shape):
        ins, outs = self.scalar(value), operands(self.empty(shape))
        return self.op(f"linalg.fill ins({ins} : f32) outs({outs}) -> $type", shape)

    def named(self, op, inputs, start):
        return self.op(f"linalg.{op} ins({operands(*inputs)}) outs({operands(start)}) -> $type", start.shape)

    def generic(self, spec, inputs, body, element="f32", start=None, **extents):
        """`spec` is as for einsum, with 0 for an extent of one that is broadcast.

        The body reads %a, %b, ... and %out, and defines %y. `start` is a reduction's initial value.
        """
        *ins, out = filter(None, spec.replace("->", ",").split(","))
        for letters, tensor in zip(ins, inputs):
            extents |= dict(zip(letters, tensor.shape))
        shape = [1 if letter == "0" else extents[letter] for letter in out]
        loops = list(dict.fromkeys("".join([*ins, out] if start else [out]).replace("0", "")))
        maps = ", ".join(f"affine_map<({', '.join(loops)}) -> ({', '.join(m)})>" for m in [*ins, out])
        kinds = ", ".join('"parallel"' if loop in out else '"reduction"' for loop in loops)
        outs = self.fill(start, shape) if start else self.empty(shape, element)
        scalars = [f"%{name}: {tensor.element}" for name, tensor in zip("abcde", inputs)]
        return self.op(
            f"""linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}
              {f"ins({operands(*inputs)})" if inputs else ""} outs({operands(outs)}) {{
            ^bb0({", ".join([*scalars, f"%out: {element}"])}):
              {body}
              linalg.yield %y : {element}
            }} -> $type""",
            shape,
            element,
        )

    def map(self, op, *inputs):
        """An f32 op on each element, broadcast as by NumPy. A string stands for a scalar."""
        tensors = [x for x in inputs if isinstance(x, Tensor)]
        shape = np.broadcast_shapes(*(x.shape for x in tensors))
        loops = "ijkl"[: len(shape)]

        def letters(x):
            skipped = len(shape) - len(x.shape)
            return "".join(i if n == m else "0" for i, n, m in zip(loops[skipped:], x.shape, shape[skipped:]))

        names = iter(["%a", "%b"])
        scalars = ", ".join(next(names) if isinstance(x, Tensor) else self.scalar(x) for x in inputs)
        spec = f"{','.join(map(letters, tensors))}->{loops}"
        return self.generic(spec, tensors, f"%y = {op} {scalars} : f32")

    def sum(self, spec, x):
        return self.generic(spec, [x], "%y = arith.addf %a, %out : f32", start="0.0")

    def matmul(self, a, b):
        op = "batch_matmul" if len(a.shape) == 3 else "matmul"
        return self.named(op, [a, b], self.fill("0.0", (*a.shape[:-1], b.shape[-1])))

    def transpose(self, x, *order):
        shape = [x.shape[i] for i in order]
        outs = operands(self.empty(shape))
        return self.op(f"linalg.transpose ins({operands(x)}) outs({outs}) permutation = {list(order)}", shape)

    def merge(self, x, axis):
        """Makes one dimension of `axis` and the next."""
        shape = (*x.shape[:axis], x.shape[axis] * x.shape[axis + 1], *x.shape[axis + 2 :])
        return self.op(f"tensor.collapse_shape {x.name} {groups(shape, axis)} : {x.type} into $type", shape)

    def split(self, x, axis, outer):
        shape = [*x.shape[:axis], outer, x.shape[axis] // outer, *x.shape[axis + 1 :]]
        text = f"tensor.expand_shape {x.name} {groups(x.shape, axis)} output_shape {shape}"
        return self.op(f"{text} : {x.type} into $type", shape)

    def text(self, result):
        arguments = ", ".join(f"{x.name}: {x.type}" for x in self.arguments)
        return "\n".join(
            [
                f"func.func @main({arguments}) -> {result.type} {{",
                *self.lines,
                f"return {operands(result)} }}",
                f"{{-# dialect_resources: {{builtin: {{{', '.join(self.blobs)}}}}} #-}}",
            ]
        )


def groups(shape, axis):
    """The reassociation that splits `axis` of `shape` in two."""
    return [[i, i + 1] if i == axis else [i + (i > axis)] for i in range(len(shape))]


def check(write, inputs, expected):
    """`write(*inputs)` is a model's text, whose arguments and result have the batch first."""

    def run(arrays, flags):
        return kernels.run(write(*arrays), arrays, 1, flags)[0][0]

    # tile-run fails if the targets' bits differ.
    everywhere = "--numerics=tile --target=all --vlen=128"
    batch = run(inputs, everywhere)
    for got in (batch, run(inputs, "--target=host")):
        np.testing.assert_allclose(got, expected, rtol=0, atol=1e-5 * np.abs(expected).max())
    alone = run([x[-1:] for x in inputs], everywhere)
    assert not (difference := numerics.difference(alone, batch[-1:])), difference
