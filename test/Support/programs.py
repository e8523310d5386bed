"""Random valid programs. Each statement is made as text and as a function of the values before it."""

from dataclasses import dataclass, field
from functools import partial

import kernels
import numerics
import numpy as np

EXTENTS = [0, 1, 1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 129]
LONG_EXTENTS = [255, 257, 1025, 4095, 4096, 4097, 8200]
SPECIAL = [0.0, -0.0, np.inf, -np.inf, np.nan, 1e-40, -1e-40, 6e-8, 3e38, 65504.0, 1.0]
MAX_WORK = 40_000


@dataclass(frozen=True, eq=False)
class Value:
    name: str
    element: str
    shape: tuple = ()
    dynamic: tuple = ()
    kind: str = "tensor"  # or "memref", or "scalar"

    @property
    def type(self):
        extents = "".join("?x" if dynamic else f"{n}x" for n, dynamic in zip(self.shape, self.dynamic))
        return self.element if self.kind == "scalar" else f"{self.kind}<{extents}{self.element}>"


@dataclass
class Block:
    tiles: list
    lines: list = field(default_factory=list)
    steps: list = field(default_factory=list)

    def run(self, values):
        for step in self.steps:
            step(values)


def names(values):
    return ", ".join(value.name for value in values)


def types(values):
    return ", ".join(value.type for value in values)


def broadcast(*operands):
    """The (shape, dynamic) of the operands' broadcast."""
    dims = [(1, False)] * max(len(operand.shape) for operand in operands)
    for operand in operands:
        for i, dim in enumerate(zip(operand.shape, operand.dynamic), len(dims) - len(operand.shape)):
            if dim != (1, False) and (dims[i] == (1, False) or dims[i][1]):
                dims[i] = dim
    return tuple(n for n, _ in dims), tuple(dynamic for _, dynamic in dims)


class Program:
    """The same seed with fewer statements gives a prefix of the same program."""

    def __init__(self, seed, statements):
        self.rng = np.random.default_rng(seed)
        self.inputs, self.written, self.count, self.depth = {}, set(), 0, 0
        self.block = Block([])
        self.elements = [self.pick(list(numerics.TYPES) + ["f32"] * 4) for _ in range(2)]
        self.extents = [self.pick(EXTENTS) for _ in range(3)]
        self.block.tiles.append(self.fresh())
        for _ in range(statements):
            self.statement()
        made = self.block.tiles
        self.results = [made[-1]] + [tile for tile in made[:-1] if self.chance(0.15)]

    def text(self):
        arguments = ", ".join(f"{value.name}: {value.type}" for value in self.inputs)
        lines = self.block.lines + [f"return {names(self.results)} : {types(self.results)}"]
        return f"func.func @f({arguments}) -> ({types(self.results)}) {{\n  " + "\n  ".join(lines) + "\n}\n"

    def expected(self):
        values = {value: array.copy() for value, array in self.inputs.items()}
        self.block.run(values)
        return [values[value] for value in self.results + [v for v in self.inputs if v in self.written]]

    def pick(self, options):
        return options[self.rng.integers(len(options))]

    def chance(self, probability):
        return self.rng.random() < probability

    def value(self, *description):
        self.count += 1
        return Value(f"%v{self.count}", *description)

    def argument(self, element, shape, kind="tensor", dynamic=None):
        value = self.value(element, tuple(shape), dynamic or tuple(self.chance(0.6) for _ in shape), kind)
        array = kernels.random(self.rng, shape, element)
        if numerics.is_float(array.dtype) and self.chance(0.3):
            special = numerics.cast(self.rng.choice(SPECIAL, shape), array.dtype)
            array = np.where(self.rng.random(shape) < 0.03, special, array)
        self.inputs[value] = np.asarray(array)
        return value

    def index(self, number):
        value = self.value("index", (), (), "scalar")
        if self.chance(0.6):
            self.inputs[value] = np.array(number)
        else:
            self.line(f"{value.name} = arith.constant {number} : index", value, lambda: np.array(number))
        return value

    def fresh(self):
        if self.chance(0.1):
            return self.argument(self.pick(self.elements), [self.pick(LONG_EXTENTS)])
        shape = [self.pick(self.extents) for _ in range(self.pick([1, 2, 2, 2]))]
        return self.argument(self.pick(self.elements), [self.pick([1, 2, 3])] * self.chance(0.15) + shape)

    def line(self, text, result, compute, *operands):
        def step(values):
            values[result] = np.asarray(compute(*(values[operand] for operand in operands)))

        self.block.lines.append(text)
        self.block.steps.append(step)

    def op(self, name, operands, description, compute, suffix=""):
        result = self.value(*description)
        text = f"{result.name} = tile.{name} {names(operands)}{suffix} : {types(operands)} -> {result.type}"
        self.line(text, result, compute, *operands)
        self.block.tiles.append(result)
        return result

    def tile(self):
        tiles = [tile for tile in self.block.tiles if tile.kind == "tensor"]
        return tiles[-1] if self.chance(0.6) else self.pick(tiles)

    def like(self, element, shape, dynamic=None):
        """An old value of that shape, or a new argument. Only static ones are asked to stretch."""
        fits = [
            tile
            for tile in self.block.tiles
            if (tile.element, tile.shape, tile.kind) == (element, tuple(shape), "tensor")
            and (dynamic is None or tile.dynamic == dynamic)
        ]
        return (
            self.pick(fits) if fits and self.chance(0.6) else self.argument(element, shape, dynamic=dynamic)
        )

    def partner(self, tile):
        shape = list(tile.shape[self.pick([0, 0, 0, 1, 2]) :])
        if shape and self.chance(0.2):
            shape[self.rng.integers(len(shape))] = 1
            return self.like(tile.element, shape, tuple(n != 1 and self.chance(0.5) for n in shape))
        return self.like(tile.element, shape)

    def scalar(self, element):
        fits = [value for value in self.block.tiles if value.type == element]
        return self.pick(fits) if fits else self.argument(element, (), "scalar")

    def statement(self):
        kinds = [self.binary] * 5 + [self.axpy, self.matmul, self.reduce, self.unary, self.memory] * 2
        self.pick(kinds + [self.reshape] + [self.control, self.grid] * (self.depth < 2))(self.tile())

    def binary(self, a, b=None):
        b = b or (self.scalar(a.element) if self.chance(0.15) else self.partner(a))
        name = self.pick(["add", "sub", "mul", "max", "min"] + ["div"] * ("f" in a.element))
        operands = [a, b] if self.chance(0.6) else [b, a]
        return self.op(name, operands, (a.element, *broadcast(a, b)), partial(numerics.binary, name))

    def axpy(self, a):
        src, dest = (a, self.partner(a))[:: self.pick([1, -1])]
        description = dest.element, dest.shape, dest.dynamic
        self.op("axpy", [self.scalar(a.element), src, dest], description, numerics.axpy)

    def unary(self, a):
        kind, element = self.pick(["relu", "cast", "cast", "transpose", "transpose", "shared"]), a.element
        if kind == "transpose" and len(a.shape) > 1:
            shape, dynamic = (dims[:-2] + dims[:-3:-1] for dims in (a.shape, a.dynamic))
            return self.op(kind, [a], (element, shape, dynamic), lambda x: np.swapaxes(x, -1, -2))
        if kind == "cast":
            element = self.pick(self.elements + list(numerics.TYPES))
        kind = kind.replace("transpose", "relu")
        compute = numerics.relu if kind == "relu" else lambda x: numerics.cast(x, numerics.TYPES[element])
        self.op(kind, [a], (element, a.shape, a.dynamic), compute)

    def accumulator(self, element):
        return numerics.NAMES[numerics.accumulator(numerics.TYPES[element])]

    def reduce(self, a):
        operands = [a, self.partner(a)] if self.chance(0.6) else [a]
        shape, dynamic = broadcast(*operands)
        axis = self.pick([None, *range(len(shape))])
        kept = [i for i in range(len(shape)) if axis not in (None, i)]
        description = tuple(shape[i] for i in kept), tuple(dynamic[i] for i in kept)
        name, compute = ("dot", numerics.dot) if len(operands) == 2 else ("sum", numerics.total)
        description = self.accumulator(a.element), *description, "tensor" if kept else "scalar"
        self.op(
            name, operands, description, partial(compute, axis=axis), f" axis {axis}" * (axis is not None)
        )

    def matmul(self, a):
        n, element = self.pick(self.extents), self.accumulator(a.element)
        if len(a.shape) < 2 or np.prod(a.shape) * n > MAX_WORK * (1 if a.element == "f64" else 8):
            return self.binary(a)
        operands = [a, self.like(a.element, (a.shape[-1], n))]
        shape, dynamic = a.shape[:-1] + (n,), a.dynamic[:-1] + operands[1].dynamic[-1:]
        if self.chance(0.3):
            operands.append(self.like(element, shape[self.pick([0, -1]) :]))
        self.op("matmul", operands, (element, shape, dynamic), numerics.matmul)

    def reshape(self, a):
        if len(a.shape) > 1 and self.chance(0.5):
            result = self.value(a.element, (int(np.prod(a.shape)),), (any(a.dynamic),))
            text, compute = f"collapse_shape {a.name} [{list(range(len(a.shape)))}] : {a.type} into", np.ravel
        elif a.shape and all(a.shape):
            parts = [range(self.rng.integers(n), n, self.pick([1, 1, 2])) for n in a.shape]
            result = self.value(a.element, tuple(map(len, parts)), (False,) * len(parts))
            window = f"{[p.start for p in parts]} {list(result.shape)} {[p.step for p in parts]}"
            text, compute = f"extract_slice {a.name}{window} : {a.type} to", lambda x: x[np.ix_(*parts)]
        else:
            return
        self.line(f"{result.name} = tensor.{text} {result.type}", result, compute, a)
        self.block.tiles.append(result)

    def buffer(self, element, shape):
        same = [
            v for v in self.inputs if (v.kind, v.element, len(v.shape)) == ("memref", element, len(shape))
        ]
        if same and self.chance(0.7):
            return self.pick(same)
        return self.argument(element, [max(n + self.pick([0, 0, 0, -1, 5]), 0) for n in shape], "memref")

    def load(self, buffer, offsets, shape):
        result = self.value(buffer.element, shape, (False,) * len(shape) if offsets else buffer.dynamic)
        place = buffer.name + f"[{names(offsets)}]" * bool(offsets)

        def compute(array, *at):
            return numerics.load(array, [int(i) for i in at] or [0] * len(shape), shape)

        self.line(
            f"{result.name} = tile.load {place} : {buffer.type} -> {result.type}",
            result,
            compute,
            buffer,
            *offsets,
        )
        self.block.tiles.append(result)
        return result

    def store(self, tile, buffer, offsets):
        # Float atomics are outside the promise.
        adds = "i" in tile.element and self.chance(0.3)
        place = buffer.name + f"[{names(offsets)}]" * bool(offsets)

        def compute(values, array, *at):
            at = [int(i) for i in at] or [0] * values.ndim
            numerics.store(values + numerics.load(array, at, values.shape) if adds else values, array, at)

        text = f"tile.{'atomic_add' if adds else 'store'} {tile.name}, {place} : {tile.type}, {buffer.type}"
        self.line(text, None, compute, tile, buffer, *offsets)
        self.written.add(buffer)

    def memory(self, a):
        if not a.shape:
            return
        buffer = self.buffer(a.element, a.shape)

        def offsets():
            if buffer.shape == a.shape and self.chance(0.5):
                return []
            return [
                self.index(self.pick([0, 0, 0, 1, -1, 3, -7, 2**62, -(2**63)][: self.pick([6, 9])]))
                for _ in a.shape
            ]

        at = offsets()
        if self.chance(0.6):
            a = self.binary(a, self.load(buffer, at, a.shape))
        at = at if self.chance(0.6) else offsets()
        if self.chance(0.7) and not (at and any(a.dynamic)):
            self.store(a, buffer, at)

    def nested(self, tiles, build):
        outer, self.block = self.block, Block(tiles)
        self.depth += 1
        results = build()
        inner, self.block = self.block, outer
        self.depth -= 1
        return inner, results

    def region(self, carried):
        """A block that ends with values of the carried ones' types."""

        def build():
            for _ in range(self.rng.integers(4)):
                self.statement()
            fits = [[t for t in self.block.tiles if (t.type, t.shape) == (c.type, c.shape)] for c in carried]
            return [options[-1] if self.chance(0.6) else self.pick(options) for options in fits]

        block, results = self.nested(self.block.tiles + carried, build)
        return (
            block,
            results,
            [f"  {line}" for line in block.lines] + [f"  scf.yield {names(results)} : {types(results)}"],
        )

    def control(self, a):
        inits = [a, self.tile()][: self.pick([1, 2])]
        results, inside = ([self.value(v.element, v.shape, v.dynamic) for v in inits] for _ in range(2))
        zero, one, count = self.index(0), self.index(1), self.index(self.pick([0, 1, 2, 3]))
        is_loop = self.chance(0.7)
        block, ends, body = self.region(inside if is_loop else inits)
        if is_loop:
            carried = ", ".join(f"{x.name} = {init.name}" for x, init in zip(inside, inits))
            bounds = f"{zero.name} to {count.name} step {one.name}"
            head = [f"{names(results)} = scf.for {results[0].name}_i = {bounds} iter_args({carried})"]
        else:
            head = [f"{results[0].name}_c = arith.cmpi sgt, {count.name}, {one.name} : index"]
            head += [f"{names(results)} = scf.if {results[0].name}_c"]
            body += ["} else {", f"  scf.yield {names(inits)} : {types(inits)}"]
        head[-1] += f" -> ({types(results)}) {{"

        def step(values):
            state = [values[init] for init in inits]
            for _ in range(int(values[count]) if is_loop else int(values[count] > 1)):
                values.update(zip(inside, state))
                block.run(values)
                state = [values[end] for end in ends]
            values.update(zip(results, state))

        self.block.lines += head + body + ["}"]
        self.block.steps.append(step)
        self.block.tiles += results

    def grid(self, a):
        """Each block updates its own window of a new buffer."""
        if self.depth or len(a.shape) not in (1, 2):
            return
        shape = tuple(max(self.pick([n, n // 2 + 1, 16]), n // 8, 1) for n in a.shape)
        source, target = (
            self.argument(a.element, [n + self.pick([0, 0, 3]) for n in a.shape], "memref") for _ in "st"
        )
        at = [self.value("index", (), (), "scalar") for _ in shape]

        def build():
            self.binary(self.load(source, at, shape), self.load(target, at, shape))
            for _ in range(self.rng.integers(5)):
                self.pick([self.binary, self.axpy, self.unary, self.reduce, self.matmul])(self.tile())
            fits = [
                t
                for t in self.block.tiles
                if (t.element, t.shape) == (a.element, shape) and not any(t.dynamic)
            ]
            self.store(fits[-1], target, at)

        block, _ = self.nested([], build)

        def step(values):
            for corner in np.ndindex(*(-(-n // size) for n, size in zip(target.shape, shape))):
                values.update(zip(at, np.multiply(corner, shape)))
                block.run(values)

        zeros, ends, steps = (
            ", ".join(map(str, numbers)) for numbers in ([0] * len(at), target.shape, shape)
        )
        self.block.lines += [f"scf.forall ({names(at)}) = ({zeros}) to ({ends}) step ({steps}) {{"]
        self.block.lines += [f"  {line}" for line in block.lines] + ["}"]
        self.block.steps.append(step)
