"""Linalg ops as loop nests, on tiles or on buffers.

A nest's `form` is like "m n k: m k, k n -> m n": its loops in order, then the indices of each input and of
the outputs. An index like "y+i" is a window: y times the op's `step` plus i times its `dilation`. A body is
a function that is run both to print the ops and to compute their values.
"""

import itertools

import numerics
import numpy as np

from .functions import apply
from .ir import Op, join, require, types
from .tile_ops import RELATIONS, require_tiles
from .upstream_ops import multiply_add

# An op for floats, and one for integers.
ARITHMETIC = {
    "add": ("addf", "addi"),
    "sub": ("subf", "subi"),
    "mul": ("mulf", "muli"),
    "max": ("maximumf", "maxsi"),
    "min": ("minimumf", "minsi"),
    "maxnum": ("maxnumf", "maxui"),
}


def arg_extreme(relation):
    def body(f, a, best, place):
        wins = f.compare(relation, a, best)
        return [f.select(wins, a, best, 0), f.select(wins, f.position(1), place, 1)]

    return body


def torch_argmax(f, a, best, place):
    return [f("max", a, best), f.select(f.compare("gt", a, best), f.position(1), place, 1)]


# Each takes an element of every input and output.
BODIES = {
    "product": lambda f, a, b, total: [f.multiply_add(a, b, total)],
    "ramp": lambda f, a, total: [f.multiply_add(a, f.position(0), total)],
    "copy": lambda f, a, _: [a],
    "sum and difference": lambda f, a, b, x, _: [f("add", a, b), f("sub", a, x)],
    "swap": lambda f, a, b, x, y: [y, f("max", x, f("sub", a, b))],
    "extremes": lambda f, a, low, high: [f("min", low, a), f("maxnum", high, a)],
    "moments": lambda f, a, total, squares: [f("add", total, a), f.multiply_add(a, a, squares)],
    "torch argmax": torch_argmax,
}
BODIES |= {f"place by {relation}": arg_extreme(relation) for relation in ("gt", "ge", "lt", "le")}
BODIES |= {name: lambda f, a, b, _, name=name: [f(name, a, b)] for name in ARITHMETIC}
# A pooling op has a second input, which gives only the window's shape.
BODIES |= {f"fold {name}": lambda f, a, *rest, name=name: [f(name, rest[-1], a)] for name in ARITHMETIC}
SUMS = ("product", "fold add", "moments")
PLACES = [name for name in BODIES if name.startswith(("place", "torch"))]

PRODUCTS = {
    "matmul": "m n k: m k, k n -> m n",
    "batch_matmul": "b m n k: b m k, b k n -> b m n",
    "matvec": "m k: m k, k -> m",
    "vecmat": "n k: k, k n -> n",
    "dot": "k: k, k ->",
}
CONVOLUTIONS = {
    "conv_1d": "x j: x+j, j -> x",
    "conv_2d": "y x i j: y+i x+j, i j -> y x",
    "conv_1d_nwc_wcf": "n x f j c: n x+j c, j c f -> n x f",
    "conv_1d_ncw_fcw": "n f x c j: n c x+j, f c j -> n f x",
    "conv_2d_nhwc_hwcf": "n y x f i j c: n y+i x+j c, i j c f -> n y x f",
    "conv_2d_nhwc_fhwc": "n y x f i j c: n y+i x+j c, f i j c -> n y x f",
    "conv_2d_nchw_fchw": "n f y x c i j: n c y+i x+j, f c i j -> n f y x",
    "conv_2d_ngchw_gfchw": "n g f y x c i j: n g c y+i x+j, g f c i j -> n g f y x",
    "depthwise_conv_2d_nhwc_hwc": "n y x c i j: n y+i x+j c, i j c -> n y x c",
    "depthwise_conv_2d_nchw_chw": "n y x c i j: n c y+i x+j, c i j -> n c y x",
}
CHANNELS_LAST = "n y x c i j: n y+i x+j c, i j -> n y x c"
CHANNELS_FIRST = "n c y x i j: n c y+i x+j, i j -> n c y x"
POOLINGS = {
    "pooling_nhwc_sum": (CHANNELS_LAST, "fold add"),
    "pooling_nhwc_max": (CHANNELS_LAST, "fold max"),
    "pooling_nhwc_min": (CHANNELS_LAST, "fold min"),
    "pooling_nchw_sum": (CHANNELS_FIRST, "fold add"),
    "pooling_nchw_max": (CHANNELS_FIRST, "fold max"),
}


def parse(form):
    """The loops, the indices of each input, and those of the outputs."""
    loops, operands = form.split(":")
    ins, outs = operands.split("->")
    return loops.split(), [each.split() for each in ins.split(",")], outs.split()


def takes_strides(name):
    return "_n" in name


class Writer:
    """Prints a body's ops."""

    def __init__(self, nest, out):
        self.nest, self.out, self.element = nest, out, nest.operands[0].type.element
        self.is_float, self.outputs = "f" in self.element, [each.type.element for each in nest.outputs]

    def __call__(self, name, a, b):
        return self.out.temporary(f"arith.{ARITHMETIC[name][not self.is_float]} {a}, {b} : {self.element}")

    def multiply_add(self, a, b, c):
        return self("add", c, self("mul", a, b))

    def compare(self, relation, a, b):
        return self.out.temporary(
            f"arith.cmp{'f o' if self.is_float else 'i s'}{relation}, {a}, {b} : {self.element}"
        )

    def select(self, condition, a, b, output):
        return self.out.temporary(f"arith.select {condition}, {a}, {b} : {self.outputs[output]}")

    def position(self, output):
        """That of the loop `counted`, in an output's type."""
        element, index = self.outputs[output], self.out.temporary(f"linalg.index {self.nest.counted} : index")
        number = self.out.temporary(
            f"arith.index_cast {index} : index to {'i32' if 'f' in element else element}"
        )
        return self.out.temporary(f"arith.sitofp {number} : i32 to {element}") if "f" in element else number


class Calculator:
    """Computes a body's ops at `at`, which has a number or an array for each loop."""

    def __init__(self, nest, at, fuses):
        self.nest, self.at, self.fuses = nest, at, fuses

    def __call__(self, name, a, b):
        return apply(f"arith.{ARITHMETIC[name][not numerics.is_float(a.dtype)]}", *np.broadcast_arrays(a, b))

    def multiply_add(self, a, b, c):
        return multiply_add(a, b, c, self.fuses)

    def compare(self, relation, a, b):
        return RELATIONS[relation](numerics.compute(a), numerics.compute(b))

    def select(self, condition, a, b, _):
        return np.where(condition, a, b)

    def position(self, output):
        dtype = numerics.TYPES[self.nest.outputs[output].type.element]
        return np.asarray(numerics.cast(np.asarray(list(self.at.values())[self.nest.counted], "i4"), dtype))


class Nest(Op):
    """`name` is that of the linalg op, whose own maps and body must be `form` and `body`."""

    name, step, dilation, counted = "generic", 1, 1, 0

    @property
    def outputs(self):
        return self.operands[len(parse(self.form)[1]) :]

    def maps(self):
        _, ins, outs = parse(self.form)
        return ins + [outs] * len(self.outputs)

    def accesses(self):
        buffers = [each for each in self.operands if each.type.kind == "memref"]
        return [(each, "write" if each in self.outputs else "read") for each in buffers]

    def extents(self, shapes):
        """Those of the loops, in their order."""
        pairs = [pair for indices, shape in zip(self.maps(), shapes) for pair in zip(indices, shape)]
        extents = {loop: dict(pairs)[loop] for loop in parse(self.form)[0]}
        last = {loop: n - 1 for loop, n in extents.items()}
        for index, n in pairs:
            require(
                n == extents[index]
                if index in extents
                else min(last.values()) >= 0 and self.index(index, last) < n
            )
        return extents

    def index(self, index, at):
        return at[index] if index in at else at[index[0]] * self.step + at[index[2]] * self.dilation

    def infer(self, *operands):
        last = operands[-1]
        require(len(operands) > len(parse(self.form)[1]))
        require(last.kind != "scalar" and all(t.element in numerics.TYPES for t in operands))
        require(all(t.kind == last.kind or self.name == "fill" for t in operands))
        require(
            all(t.element == operands[0].element for t in operands[: -1 if self.body in PLACES else None])
        )
        require(self.body not in PLACES or not last.is_float)
        require([t.rank for t in operands] == list(map(len, self.maps())))
        require(min(self.extents([t.shape for t in operands]).values(), default=0) >= 0)
        return [each.type for each in self.outputs] * (last.kind == "tensor")

    def text(self, out, *operands):
        (loops, inputs, kept), outs = parse(self.form), self.outputs
        ins = operands[: len(inputs)]
        listed = f"ins({join(ins)} : {types(ins)}) outs({join(outs)} : {types(outs)})"
        returned = f" -> ({types(outs)})" * bool(self.results)
        if self.name not in ("generic", "reduce"):
            count = f"tensor<{sum('+' in index for index in inputs[0])}xi64>"
            strides = (
                f"{{strides = dense<{self.step}> : {count}, dilations = dense<{self.dilation}> : {count}}} "
            )
            return f"linalg.{self.name} {strides * takes_strides(self.name)}{listed}{returned}"

        elements = [out.temporary() for _ in operands]
        arguments = join(f"{each}: {operand.type.element}" for each, operand in zip(elements, operands))
        assigned = f"{join(self.results)} = " * bool(self.results)
        kept_dims = [dim for dim, loop in zip(ins[0].type.dims, loops) if loop in kept]
        # The verifier of `linalg.reduce` wants the same extents to be dynamic.
        is_reduce = self.name == "reduce" and kept_dims == outs[0].type.dims
        if is_reduce:
            dims = [i for i, loop in enumerate(loops) if loop not in kept]
            out.line(f"{assigned}linalg.reduce {listed} dimensions = {dims} ({arguments}) {{")
        else:
            window = f"{{0}} * {self.step} + {{2}} * {self.dilation}"
            indices = [join(window.format(*i) if "+" in i else i for i in each) for each in self.maps()]
            maps = join(f"affine_map<({join(loops)}) -> ({each})>" for each in indices)
            kinds = join('"parallel"' if loop in kept else '"reduction"' for loop in loops)
            out.line(f"{assigned}linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}")
            out.line(f"    {listed} {{")
            out.line(f"^bb0({arguments}):")
        out.depth += 1
        yielded = BODIES[self.body](Writer(self, out), *elements)
        out.line(f"linalg.yield {join(yielded)} : {join(each.type.element for each in outs)}")
        out.depth -= 1
        out.line("}" + returned * (not is_reduce))

    def run(self, frame, *arrays):
        extents, (_, inputs, kept) = self.extents([a.shape for a in arrays]), parse(self.form)
        ins, outs = arrays[: len(inputs)], arrays[len(inputs) :]
        if not self.results:
            self.iterate(frame, arrays, extents, {})
            return []
        # Tiles cannot overlap, so each parallel loop is one axis of NumPy's arrays.
        axes = dict(zip(kept, np.indices(outs[0].shape, sparse=True)))
        is_sum = self.body in SUMS and len(kept) < len(extents) and self.type.is_float
        if frame.has_tile_numerics and is_sum:
            ins, outs = [numerics.compute(a) for a in ins], [numerics.compute(a) for a in outs]
            if self.takes_lane_order():
                return [numerics.cast(self.sum_in_lanes(ins, *outs), arrays[-1].dtype)]
        outs = [a.copy() for a in outs]
        self.iterate(frame, [*ins, *outs], extents, axes)
        return [
            numerics.cast(a, old.dtype) if a.dtype != old.dtype else a
            for a, old in zip(outs, arrays[len(ins) :])
        ]

    def iterate(self, frame, arrays, extents, axes):
        maps, count = self.maps(), len(self.outputs)
        for point in itertools.product(
            *([axes[loop]] if loop in axes else range(n) for loop, n in extents.items())
        ):
            at = dict(zip(extents, point))
            places = [(*(self.index(index, at) for index in indices), ...) for indices in maps]
            elements = [array[place].copy() for array, place in zip(arrays, places)]
            values = BODIES[self.body](Calculator(self, at, frame.has_tile_numerics), *elements)
            for array, place, value in zip(arrays[-count:], places[-count:], values):
                array[place] = value

    def takes_lane_order(self):
        """Under --numerics=tile: whether every input has all the loops, with those of the sum last."""
        loops, inputs, kept = parse(self.form)
        return loops[: len(kept)] == kept and all(indices == loops for indices in inputs)

    def sum_in_lanes(self, ins, init):
        rows = [a.reshape(*init.shape, int(np.prod(a.shape[init.ndim :]))) for a in ins]
        return init + (numerics.dot if len(rows) == 2 else numerics.total)(*rows, axis=init.ndim)


class Permute(Op):
    def infer(self, a):
        require_tiles(a)
        require(0 < a.rank == len(self.order))
        return a.with_dims([a.dims[i] for i in self.order])

    def text(self, out, a):
        extents = [out.extent(a, i) for i in self.order if a.type.dynamic[i]]
        empty = out.temporary(f"tensor.empty({join(extents)}) : {self.type}")
        return f"linalg.transpose ins({a} : {a.type}) outs({empty} : {self.type}) permutation = {self.order}"

    def compute(self, a):
        return a.transpose(self.order)
