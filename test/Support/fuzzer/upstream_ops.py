"""The arith, math and linalg ops that other front ends give."""

import numerics
import numpy as np

from .ir import Op, join, require, types
from .tile_ops import require_numbers, require_tiles

# A function's name, its number of operands and its meaning.
FLOAT_FUNCTIONS = {
    "arith.negf": (1, np.negative),
    "math.absf": (1, np.abs),
    "math.sqrt": (1, np.sqrt),
    "math.floor": (1, np.floor),
    "math.ceil": (1, np.ceil),
    "math.trunc": (1, np.trunc),
    "math.roundeven": (1, np.rint),
    "arith.addf": (2, np.add),
    "arith.mulf": (2, np.multiply),
    "arith.maxnumf": (2, lambda a, b: numerics.binary("max", a, b)),
    "arith.minimumf": (
        2,
        lambda a, b: np.where(np.isnan(a) | np.isnan(b), np.nan, numerics.binary("min", a, b)),
    ),
    "math.fma": (3, numerics.fma),
}
INTEGER_FUNCTIONS = {
    "math.absi": (1, np.abs),
    "arith.andi": (2, np.bitwise_and),
    "arith.xori": (2, np.bitwise_xor),
    "arith.maxui": (2, lambda a, b: np.where((a > b) ^ (a < 0) ^ (b < 0), a, b)),
}
COMBINERS = {"add": ("addf", "addi"), "mul": ("mulf", "muli"), "max": ("maxnumf", "maxsi")}


def functions_for(tile):
    return FLOAT_FUNCTIONS if tile.is_float else INTEGER_FUNCTIONS


class Function(Op):
    def infer(self, a, *others):
        require_numbers(a)
        require(self.name in functions_for(a) and all(other == a for other in others))
        return a

    def text(self, out, *operands):
        return f"{self.name} {join(operands)} : {self.type}"

    def compute(self, *operands):
        _, function = functions_for(self.type)[self.name]
        return numerics.cast(function(*map(numerics.compute, operands)), operands[0].dtype)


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


class Reduce(Op):
    """In loop order, along `dims`."""

    def infer(self, a, init):
        require_tiles(a, init)
        require(
            max(self.dims) < a.rank and init.dims == [d for i, d in enumerate(a.dims) if i not in self.dims]
        )
        return init

    def text(self, out, a, init):
        name, element = COMBINERS[self.combiner][not a.type.is_float], a.type.element
        x, y, z = (out.temporary() for _ in range(3))
        body = f"{z} = arith.{name} {y}, {x} : {element} linalg.yield {z} : {element}"
        head = f"linalg.reduce ins({a} : {a.type}) outs({init} : {init.type}) dimensions = {self.dims}"
        return f"{head} ({x}: {element}, {y}: {element}) {{ {body} }}"

    def compute(self, a, result):
        terms = np.moveaxis(a, self.dims, range(len(self.dims)))
        for at in np.ndindex(terms.shape[: len(self.dims)]):
            result = np.asarray(numerics.binary(self.combiner, result, terms[(*at, ...)]))
        return result


class PlainMatmul(Op):
    """Rounds each product and each sum."""

    def infer(self, a, b, acc):
        require_tiles(a, b, acc)
        require(a.rank == b.rank == 2 and a.shape[1] == b.shape[0] and acc.shape == (a.shape[0], b.shape[1]))
        return acc

    def text(self, out, a, b, acc):
        return f"linalg.matmul ins({a}, {b} : {a.type}, {b.type}) outs({acc} : {acc.type}) -> {acc.type}"

    def compute(self, a, b, result):
        for k in range(a.shape[1]):
            result = numerics.binary("add", result, numerics.binary("mul", a[:, k : k + 1], b[k : k + 1]))
        return result


class Generic(Op):
    """A subclass has `maps`, `reductions` and `body`. Its last operand is the init."""

    def text(self, out, *operands):
        *ins, init = operands
        loops = [f"d{i}" for i in range(init.type.rank + self.reductions)]
        maps = join(f"affine_map<({join(loops)}) -> ({join(indices)})>" for indices in self.maps(loops))
        kinds = join(['"parallel"'] * init.type.rank + ['"reduction"'] * self.reductions)
        elements = [out.temporary() for _ in operands]
        out.line(
            f"{self.results[0]} = linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}"
        )
        out.line(f"    ins({join(ins)} : {types(ins)}) outs({init} : {init.type}) {{")
        out.line(f"^bb0({join(f'{each}: {self.type.element}' for each in elements)}):")
        out.depth += 1
        out.line(f"linalg.yield {self.body(out, *elements)} : {self.type.element}")
        out.depth -= 1
        out.line(f"}} -> {self.type}")

    def arithmetic(self, out, name, a, b):
        return out.temporary(
            f"arith.{name}{'f' if self.type.is_float else 'i'} {a}, {b} : {self.type.element}"
        )


class Ramp(Generic):
    """Adds to the init each element of a tile times its position along `dim`."""

    reductions = 0

    def infer(self, a, init):
        require_tiles(a, init)
        require(a.shape == init.shape and self.dim < a.rank)
        return init

    def maps(self, loops):
        return [loops, loops]

    def body(self, out, a, init):
        index = out.temporary(f"linalg.index {self.dim} : index")
        position = out.temporary(f"arith.index_cast {index} : index to i32")
        if (element := self.type.element) != "i32":
            name = "sitofp" if self.type.is_float else "extsi" if element == "i64" else "trunci"
            position = out.temporary(f"arith.{name} {position} : i32 to {element}")
        return self.arithmetic(out, "add", init, self.arithmetic(out, "mul", a, position))

    def compute(self, a, init):
        positions = numerics.cast(np.indices(a.shape, "i4")[self.dim], a.dtype)
        return numerics.binary("add", init, numerics.binary("mul", a, positions))


class Convolve(Generic):
    """Slides a vector along `dim`, `step` elements at a time."""

    reductions = 1

    def infer(self, a, taps, init):
        require_tiles(a, taps, init)
        require(taps.rank == 1 and self.dim < a.rank and 0 < taps.size <= a.shape[self.dim])
        require(init.shape == self.shape_of(a.shape, taps.size, self.dim, self.step))
        return init

    @staticmethod
    def shape_of(shape, taps, dim, step):
        return tuple((n - taps) // step + 1 if i == dim else n for i, n in enumerate(shape))

    def maps(self, loops):
        *kept, tap = loops
        return [
            [f"{d} * {self.step} + {tap}" if i == self.dim else d for i, d in enumerate(kept)],
            [tap],
            kept,
        ]

    def body(self, out, a, tap, init):
        return self.arithmetic(out, "add", init, self.arithmetic(out, "mul", a, tap))

    def compute(self, a, taps, result):
        for k in range(len(taps)):
            terms = a.take(k + self.step * np.arange(result.shape[self.dim]), self.dim)
            result = numerics.binary("add", result, numerics.binary("mul", terms, taps[k, ...]))
        return result
