"""Ops that rearrange elements: slices, views and reshapes."""

import math

import numerics
import numpy as np

from .ir import INDEX, Op, join, require, scalar, static, types
from .tile_ops import require_numbers, require_tiles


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
        ranges = self.ranges(whole.shape)
        starts, sizes, steps = zip(*((r.start, len(r), r.step) for r in ranges))
        hides_steps = self.hidden and max(steps) > 1
        return " ".join(map(out.listed, (starts, sizes, steps), (self.hidden, self.hidden, hides_steps)))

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


class Reshape(Op):
    """To a `shape` in which one extent, given as -1, takes what is left."""

    def infer(self, a):
        require_tiles(a)
        rest = -math.prod(self.shape)
        require(a.rank > 0 and min(a.shape) > 0 and a.size % rest == 0)
        return a.with_dims([(a.size // rest if n < 0 else n, self.hidden) for n in self.shape])

    def text(self, out, a):
        listed = static("index", [self.type.rank])
        extents = join(out.index(n, self.hidden) for n in self.type.shape)
        shape = out.temporary(f"tensor.from_elements {extents} : {listed}")
        return f"tensor.reshape {a}({shape}) : ({a.type}, {listed}) -> {self.type}"

    def compute(self, a):
        return a.reshape(self.type.shape)


class Reverse(Op):
    """A `tensor.generate` that reads a tile backwards along `dim`."""

    def infer(self, a):
        require_tiles(a)
        require(self.dim < a.rank and min(a.shape) >= 0)
        return a

    def text(self, out, a):
        at, last = [out.temporary() for _ in a.type.shape], out.index(a.type.shape[self.dim] - 1)
        out.line(f"{self.results[0]} = tensor.generate {out.dynamic_extents(a)} {{")
        out.line(f"^bb0({join(f'{i}: index' for i in at)}):")
        out.depth += 1
        at[self.dim] = out.temporary(f"arith.subi {last}, {at[self.dim]} : index")
        out.line(
            f"tensor.yield {out.temporary(f'tensor.extract {a}[{join(at)}] : {a.type}')} : {a.type.element}"
        )
        out.depth -= 1
        out.line(f"}} : {a.type}")

    def compute(self, a):
        return np.flip(a, self.dim)


class FromElements(Op):
    def infer(self, *numbers):
        require_numbers(*numbers)
        require(all(number.kind == "scalar" for number in numbers))
        return static(numbers[0].element, [len(numbers)])

    def text(self, out, *numbers):
        return f"tensor.from_elements {join(numbers)} : {self.type}"

    def compute(self, *numbers):
        return np.stack(numbers)


def padded(a, widths, filler):
    result = np.full([n + sum(width) for n, width in zip(a.shape, widths)], filler)
    result[tuple(slice(low, low + n) for (low, _), n in zip(widths, a.shape))] = a
    return result


class Pad(Op):
    def infer(self, a, filler):
        require_tiles(a)
        require(filler == scalar(a.element) and 0 < a.rank == len(self.widths) and min(a.shape) >= 0)
        return a.with_dims(
            [(n + sum(w), dynamic or self.hidden) for (n, dynamic), w in zip(a.dims, self.widths)]
        )

    def text(self, out, a, filler):
        low, high = (out.listed(widths, self.hidden) for widths in zip(*self.widths))
        indices = join(f"{out.temporary()}: index" for _ in self.widths)
        body = f"^bb0({indices}): tensor.yield {filler} : {filler.type}"
        return f"tensor.pad {a} low{low} high{high} {{ {body} }} : {a.type} to {self.type}"

    def compute(self, a, filler):
        return padded(a, self.widths, filler)


class Concat(Op):
    def infer(self, a, *others):
        require_tiles(a, *others)
        for other in others:
            require(self.dim < a.rank == other.rank)
            require(all(x == y or i == self.dim for i, (x, y) in enumerate(zip(a.dims, other.dims))))
        dims, (extents, dynamic) = a.dims, zip(*(part.dims[self.dim] for part in (a, *others)))
        dims[self.dim] = sum(extents) if min(extents) >= 0 else -1, any(dynamic)
        return a.with_dims(dims)

    def text(self, out, *parts):
        return f"tensor.concat dim({self.dim}) {join(parts)} : ({types(parts)}) -> {self.type}"

    def compute(self, *parts):
        return np.concatenate(parts, self.dim)


class Blocked(Op):
    """`blocks` maps some dimensions to their block sizes, and `order` permutes the blocks."""

    def packed(self, a):
        require(a.rank == len(self.order) and min(a.shape) > 0)
        outer = [(-(-n // self.blocks.get(i, 1)), dynamic) for i, (n, dynamic) in enumerate(a.dims)]
        return a.with_dims([outer[i] for i in self.order] + [(n, False) for n in self.blocks.values()])

    def layout(self):
        inner = f"inner_dims_pos = {list(self.blocks)} inner_tiles = {list(self.blocks.values())}"
        return f"outer_dims_perm = {self.order} {inner}"

    def pack(self, a, filler):
        sizes = [self.blocks.get(i, 1) for i in range(a.ndim)]
        a = padded(a, [(0, -n % size) for n, size in zip(a.shape, sizes)], filler)
        a = a.reshape([part for n, size in zip(a.shape, sizes) for part in (n // size, size)])
        kept = [2 * i for i in self.order] + [2 * i + 1 for i in self.blocks]
        return np.moveaxis(a, kept, range(len(kept))).reshape([a.shape[i] for i in kept])


class Pack(Blocked):
    compute = Blocked.pack

    def infer(self, a, filler):
        require_tiles(a)
        require(filler == scalar(a.element))
        return self.packed(a)

    def text(self, out, a, filler):
        head = f"linalg.pack {a} padding_value({filler} : {filler.type}) {self.layout()}"
        return f"{head} into {out.empty(self.type)} : {a.type} -> {self.type}"


class Unpack(Blocked):
    def infer(self, blocks, into):
        require_tiles(blocks, into)
        require(blocks == self.packed(into))
        return into

    def text(self, out, blocks, into):
        return f"linalg.unpack {blocks} {self.layout()} into {into} : {blocks.type} -> {into.type}"

    def compute(self, blocks, into):
        places, result = (
            self.pack(np.arange(into.size).reshape(into.shape), -1),
            np.empty(into.size, into.dtype),
        )
        result[places[places >= 0]] = blocks[places >= 0]
        return result.reshape(into.shape)


class Blank(Op):
    """A `tensor.empty` or a new buffer, in the shape of a tile. It reads as zeros."""

    def infer(self, model):
        require_tiles(model)
        return model.but(kind=self.name.split(".")[0])

    def text(self, out, model):
        return f"{self.name}({out.dynamic_extents(model)}) : {self.type}"

    def compute(self, model):
        return np.zeros(model.shape, numerics.TYPES[self.type.element])


class Splat(Op):
    """A scalar in the shape of a tile."""

    def infer(self, number, model):
        require_tiles(model)
        require(number == scalar(model.element))
        return model

    def text(self, out, number, model):
        extents = out.dynamic_extents(model)
        return f"tensor.splat {number}{f'[{extents}]' * bool(extents)} : {self.type}"

    def compute(self, number, model):
        return np.full(model.shape, number)
