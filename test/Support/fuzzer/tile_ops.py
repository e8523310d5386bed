"""The tile dialect's ops on values."""

import operator

import numerics
import numpy as np

from .ir import Op, Type, broadcast, broadcast_dims, join, require, types

RELATIONS = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}


def accumulator(element):
    return numerics.NAMES[numerics.accumulator(numerics.TYPES[element])]


def require_tiles(*operands):
    require(all(operand.kind == "tensor" for operand in operands))
    require_numbers(*operands)


def require_numbers(*operands):
    require(all(operand.kind != "memref" and operand.element == operands[0].element for operand in operands))
    require(operands[0].element in numerics.TYPES)


class TileOp(Op):
    suffix = ""

    def text(self, out, *operands):
        return f"tile.{self.name} {join(operands)}{self.suffix} : {types(operands)} -> {self.type}"


class Binary(TileOp):
    def infer(self, a, b):
        require_numbers(a, b)
        require(a.is_float or self.name != "div")
        return broadcast(a, b)

    def compute(self, a, b):
        return numerics.binary(self.name, a, b)


class Relu(TileOp):
    name, compute = "relu", staticmethod(numerics.relu)

    def infer(self, a):
        require_numbers(a)
        return a


class Shared(TileOp):
    name, compute = "shared", staticmethod(np.asarray)

    def infer(self, a):
        require_tiles(a)
        return a


class Cast(TileOp):
    name = "cast"

    def infer(self, a):
        require_numbers(a)
        return a.but(element=self.element)

    def compute(self, a):
        return numerics.cast(a, numerics.TYPES[self.element])


class Transpose(TileOp):
    name = "transpose"

    def infer(self, a):
        require_tiles(a)
        require(a.rank > 1)
        return a.with_dims(a.dims[:-2] + a.dims[:-3:-1])

    def compute(self, a):
        return np.swapaxes(a, -1, -2)


class Compare(TileOp):
    @property
    def name(self):
        return f'compare "{self.relation}"'

    def infer(self, a, b):
        require_numbers(a, b)
        return broadcast(a, b).but(element="i1")

    def compute(self, a, b):
        return RELATIONS[self.relation](numerics.compute(a), numerics.compute(b))


class Select(TileOp):
    name, compute = "select", staticmethod(np.where)

    def infer(self, mask, a, b):
        require_numbers(a, b)
        require(mask.element == "i1")
        return broadcast(mask, a, b)


class Broadcast(Op):
    """Stretches a value to the shape of another."""

    def infer(self, a, model):
        require_numbers(a)
        require(model.kind == "tensor" and broadcast(a, model).dims == model.dims)
        return model.but(element=a.element)

    def text(self, out, a, model):
        extents = out.dynamic_extents(model)
        return f"tile.broadcast {a}{f' [{extents}]' * bool(extents)} : {a.type} -> {self.type}"

    def compute(self, a, model):
        return np.broadcast_to(a, model.shape)


class Axpy(TileOp):
    name, compute = "axpy", staticmethod(numerics.axpy)

    @property
    def suffix(self):
        return " atomic" * self.atomic

    def infer(self, alpha, src, dest):
        require_tiles(src, dest)
        require_numbers(alpha, broadcast(src, dest))
        require(alpha.kind == "scalar" and not (self.atomic and alpha.is_float))
        return dest


class Reducing(TileOp):
    """Along `axis`, which stays if `keeps`, or over everything if that is None."""

    keeps = False

    @property
    def suffix(self):
        return "" if self.axis is None else f" axis {self.axis}" + " keep" * self.keeps

    def infer(self, *operands):
        require_tiles(*operands)
        whole = broadcast(*operands)
        require(not self.keeps if self.axis is None else self.axis < whole.rank)
        kept = [dim for i, dim in enumerate(whole.dims) if self.axis not in (None, i)]
        if self.keeps:
            kept.insert(self.axis, (1, False))
        return Type(self.element_for(whole.element), kind="tensor" if kept else "scalar").with_dims(kept)

    def compute(self, *operands):
        result = self.reduce(*operands)
        return np.expand_dims(result, self.axis) if self.keeps else result


class Reduction(Reducing):
    """A sum of one operand, or a dot of two."""

    element_for = staticmethod(accumulator)

    @property
    def name(self):
        return "dot" if len(self.operands) == 2 else "sum"

    def reduce(self, *operands):
        return (numerics.dot if len(operands) == 2 else numerics.total)(*operands, axis=self.axis)


class Extreme(Reducing):
    """Its name is amax, amin, argmax or argmin."""

    def infer(self, a):
        result = super().infer(a)
        require(not self.name.startswith("arg") or (a.size if self.axis is None else a.shape[self.axis]) > 0)
        return result

    def element_for(self, element):
        return "i64" if self.name.startswith("arg") else element

    def reduce(self, a):
        if not self.name.startswith("arg"):
            return numerics.extreme(self.name[-3:], a, self.axis)
        return numerics.place_of(self.name[-3:], a, self.axis)


class AlongAxis(TileOp):
    @property
    def suffix(self):
        return f" axis {self.axis}"


class Cumsum(AlongAxis):
    name = "cumsum"

    def infer(self, a):
        require_tiles(a)
        require(self.axis < a.rank)
        return a.but(element=accumulator(a.element))

    def compute(self, a):
        return numerics.cumsum(a, self.axis)


class Gather(AlongAxis):
    name = "gather"

    def infer(self, table, indices):
        require_tiles(table)
        require_tiles(indices)
        require(self.axis < table.rank and not indices.is_float)
        return table.with_dims(table.dims[: self.axis] + indices.dims + table.dims[self.axis + 1 :])

    def compute(self, table, indices):
        require(((indices >= 0) & (indices < table.shape[self.axis])).all())
        return table[(slice(None),) * self.axis + (indices,)]


class Matmul(TileOp):
    name, compute = "matmul", staticmethod(numerics.matmul)

    def run(self, frame, a, *others):
        if frame.tensor_cores and numerics.NAMES[a.dtype] in ("f16", "bf16"):
            return [numerics.tensor_core_matmul(frame.tensor_cores, a, *others)]
        return super().run(frame, a, *others)

    def infer(self, a, b, acc=None):
        require_tiles(a, b)
        require(a.rank > 1 and b.rank > 1 and a.shape[-1] == b.shape[-2])
        dims = broadcast_dims(a.dims[:-2], b.dims[:-2]) + [a.dims[-2], b.dims[-1]]
        result = Type(accumulator(a.element)).with_dims(dims)
        if acc:
            require_tiles(result, acc)
            whole = broadcast(result, acc)
            require(whole.shape == result.shape)
            require(all(dim != (1, False) or other == dim for dim, other in zip(dims, whole.dims)))
        return result


class Print(Op):
    is_observable = True

    def infer(self, a):
        require_tiles(a)

    def text(self, out, a):
        return f"tile.print {a} : {a.type}"

    def run(self, frame, a):
        def rows(x, depth):
            if x.ndim == 0:
                return f"{float(x):g}" if numerics.is_float(x.dtype) else str(x)
            return (
                "[" + (" " if x.ndim == 1 else "\n" + " " * depth).join(rows(y, depth + 1) for y in x) + "]"
            )

        frame.printed += f"{rows(numerics.compute(a), 1)} = tile(shape=({','.join(map(str, a.shape))}))\n"
        return []
