"""Ops that rearrange elements: slices, views and reshapes."""

import math

import numpy as np

from .ir import INDEX, Op, join, require, scalar
from .tile_ops import require_tiles


class Cut(Op):
    """`cuts` has (dropped in front, dropped behind, step) for each dimension."""

    def ranges(self, shape):
        require(len(shape) == len(self.cuts))
        require(all(front + back < n or front + back == 0 for n, (front, back, _) in zip(shape, self.cuts)))
        return [range(front, n - back, step) for n, (front, back, step) in zip(shape, self.cuts)]

    def part(self, whole):
        require(min(whole.shape, default=0) > 0)
        return whole.with_dims([(len(r), self.hidden) for r in self.ranges(whole.shape)])

    def window(self, out, whole):
        def listed(numbers, hidden):
            return f"[{join(out.index(n, True) if hidden else n for n in numbers)}]"

        ranges = self.ranges(whole.shape)
        starts, sizes, steps = zip(*((r.start, len(r), r.step) for r in ranges))
        hides_steps = self.hidden and max(steps) > 1
        return f"{listed(starts, self.hidden)} {listed(sizes, self.hidden)} {listed(steps, hides_steps)}"

    def view(self, array):
        return array[tuple(slice(r.start, r.stop, r.step) for r in self.ranges(array.shape))]


class Slice(Cut):
    compute = Cut.view

    def infer(self, a):
        require_tiles(a)
        return self.part(a)

    def text(self, out, a):
        return f"tensor.extract_slice {a}{self.window(out, a.type)} : {a.type} to {self.type}"


class InsertSlice(Cut):
    def infer(self, whole, part):
        require_tiles(whole, part)
        require(part == self.part(whole))
        return whole

    def text(self, out, whole, part):
        window = self.window(out, whole.type)
        return f"tensor.insert_slice {part} into {whole}{window} : {part.type} into {whole.type}"

    def compute(self, whole, part):
        result = whole.copy()
        self.view(result)[...] = part
        return result


class Subview(Cut):
    compute = Cut.view

    def infer(self, buffer):
        require(buffer.kind == "memref")
        return self.part(buffer).but(layout="any")

    def text(self, out, buffer):
        general = buffer.type.but(layout="any")
        source = out.temporary(f"memref.cast {buffer} : {buffer.type} to {general}")
        return f"memref.subview {source}{self.window(out, general)} : {general} to {self.type}"


class Prefix(Op):
    """The first rows, as many as an index says. Their count, -1 in the type, may change in a loop."""

    def infer(self, a, count):
        require_tiles(a)
        require(a.rank > 0 and count == INDEX and (0, False) not in a.dims)
        return a.with_dims([(-1, True)] + a.dims[1:])

    def text(self, out, a, count):
        rows = out.temporary(f"tensor.dim {a}, {out.index(0)} : {a.type}")
        sizes = [out.temporary(f"arith.minui {count}, {rows} : index"), *out.extents(a)[1:]]
        window = f"{[0] * len(sizes)} [{join(sizes)}] {[1] * len(sizes)}"
        return f"tensor.extract_slice {a}{window} : {a.type} to {self.type}"

    def compute(self, a, count):
        return a[: int(count) % 2**63] if count >= 0 else a


class Retype(Op):
    """Changes which extents are dynamic."""

    compute = staticmethod(np.asarray)

    def infer(self, a):
        require_tiles(a)
        require(a.rank == len(self.dynamic) and min(a.shape, default=0) >= 0)
        return a.but(dynamic=self.dynamic)

    def text(self, out, a):
        return f"tensor.cast {a} : {a.type} to {self.type}"


def groups(rank, first):
    """The reassociation that joins two neighbours among `rank` dimensions."""
    return [[i, i + 1] if i == first else [i] for i in range(rank) if i != first + 1]


class Collapse(Op):
    def infer(self, a):
        require_tiles(a)
        require(self.dim + 1 < a.rank and min(a.shape) >= 0)
        pair = slice(self.dim, self.dim + 2)
        joined = math.prod(a.shape[pair]), any(a.dynamic[pair])
        return a.with_dims(a.dims[: pair.start] + [joined] + a.dims[pair.stop :])

    def text(self, out, a):
        return f"tensor.collapse_shape {a} {groups(a.type.rank, self.dim)} : {a.type} into {self.type}"

    def compute(self, a):
        return a.reshape(self.type.shape)


class Expand(Op):
    """Splits a static `factor` off a dimension, as its `inner` or its outer part."""

    def infer(self, a):
        require_tiles(a)
        require(self.dim < a.rank and min(a.shape) >= 0 and a.shape[self.dim] % self.factor == 0)
        n, dynamic = a.dims[self.dim]
        parts = [(n // self.factor, dynamic), (self.factor, False)][:: 1 if self.inner else -1]
        return a.with_dims(a.dims[: self.dim] + parts + a.dims[self.dim + 1 :])

    def text(self, out, a):
        sizes = join(out.index(n, True) if dynamic else n for n, dynamic in self.type.dims)
        split = groups(self.type.rank, self.dim)
        return f"tensor.expand_shape {a} {split} output_shape [{sizes}] : {a.type} into {self.type}"

    def compute(self, a):
        return a.reshape(self.type.shape)


class Pad(Op):
    def infer(self, a, filler):
        require_tiles(a)
        require(filler == scalar(a.element) and 0 < a.rank == len(self.widths) and min(a.shape) >= 0)
        return a.with_dims([(n + sum(width), dynamic) for (n, dynamic), width in zip(a.dims, self.widths)])

    def text(self, out, a, filler):
        low, high = map(list, zip(*self.widths))
        indices = join(f"{out.temporary()}: index" for _ in low)
        body = f"^bb0({indices}): tensor.yield {filler} : {filler.type}"
        return f"tensor.pad {a} low{low} high{high} {{ {body} }} : {a.type} to {self.type}"

    def compute(self, a, filler):
        result = np.full(self.type.shape, filler)
        result[tuple(slice(low, low + n) for (low, _), n in zip(self.widths, a.shape))] = a
        return result


class Concat(Op):
    def infer(self, a, b):
        require_tiles(a, b)
        require(self.dim < a.rank == b.rank)
        require(all(x == y or i == self.dim for i, (x, y) in enumerate(zip(a.dims, b.dims))))
        dims, extents = a.dims, (a.shape[self.dim], b.shape[self.dim])
        dims[self.dim] = sum(extents) if min(extents) >= 0 else -1, a.dynamic[self.dim] or b.dynamic[self.dim]
        return a.with_dims(dims)

    def text(self, out, a, b):
        return f"tensor.concat dim({self.dim}) {a}, {b} : ({a.type}, {b.type}) -> {self.type}"

    def compute(self, a, b):
        return np.concatenate([a, b], self.dim)


class Splat(Op):
    """A scalar in the shape of a tile."""

    def infer(self, number, model):
        require_tiles(model)
        require(number == scalar(model.element))
        return model

    def text(self, out, number, model):
        extents = [extent for extent, dynamic in zip(out.extents(model), model.type.dynamic) if dynamic]
        return f"tensor.splat {number}{f'[{join(extents)}]' * bool(extents)} : {self.type}"

    def compute(self, number, model):
        return np.full(model.shape, number)
