"""Inputs, constants, and the ops on buffers."""

import re

import numerics
import numpy as np

from .functions import apply, combiners_for
from .ir import INDEX, Op, Strided, join, require, root, scalar, static
from .tile_ops import require_tiles


def literal(number):
    """One element, as MLIR writes it."""
    return f"0x{number.tobytes()[::-1].hex().upper()}" if numerics.is_float(number.dtype) else str(number)


class Input(Op):
    """An array of type `given`. Its `form` is "argument", or a way to write a constant."""

    form = "argument"
    CONSTANT_FORMS = ("dense", "resource", "global", "splat")

    def infer(self):
        require(self.form == "argument" or not any(self.given.dynamic))
        require(not isinstance(self.given.layout, Strided))
        return self.given

    def text(self, out):
        (value,), data = self.results, self.array.tobytes().hex().upper()
        symbol = f"{out.symbol}_{value.name[1:]}"
        if self.form == "argument":
            out.arguments.append((value, self.array))
            return ""
        if self.type.kind == "scalar":
            return f"arith.constant {literal(self.array)} : {self.type}"
        contents = f'dense<"0x{data}">' if data else "dense<>"
        if self.form == "global":
            buffer = self.type.but(kind="memref")
            out.globals.append(f'memref.global "private" constant @{symbol} : {buffer} = {contents}')
            address = out.temporary(f"memref.get_global @{symbol} : {buffer}")
            return f"tile.load {address} : {buffer} -> {self.type}"
        if self.form == "resource" and data:
            out.globals.append(f'{{-# dialect_resources: {{builtin: {{{symbol}: "0x08000000{data}"}}}} #-}}')
            contents = f"dense_resource<{symbol}>"
        return f"arith.constant {contents} : {self.type}"

    def run(self, frame):
        if self.given.kind != "memref":
            return [self.array]
        if self not in frame.buffers:
            frame.buffers[self] = self.array.copy()
        return [frame.buffers[self]]

    def resize(self, new_extent):
        self.given = self.given.but(shape=tuple(map(new_extent, self.given.shape)))
        self.array = np.asarray(self.array[(..., *map(slice, self.given.shape))])


class Scratch(Op):
    """A new buffer that holds a tile."""

    def infer(self, a):
        require_tiles(a)
        return a.but(kind="memref")

    def text(self, out, a):
        out.line(f"{self.results[0]} = memref.{self.name}({out.dynamic_extents(a)}) : {self.type}")
        out.line(f"tile.store {a}, {self.results[0]} : {a.type}, {self.type}")

    def compute(self, a):
        return a.copy()


def place(buffer, offsets):
    return f"{buffer}[{join(offsets)}]" if offsets else str(buffer)


def corner(buffer, offsets):
    return [int(offset) for offset in offsets] or [0] * buffer.ndim


def require_window(buffer, tile, offsets):
    require_tiles(tile)
    require(buffer.kind == "memref" and (buffer.element, buffer.rank) == (tile.element, tile.rank))
    if offsets:
        require(list(offsets) == [INDEX] * tile.rank and not any(tile.dynamic))
    else:
        require(buffer.shape == tile.shape)


class Load(Op):
    """Of the whole buffer, or with offsets of a window of `shape`."""

    access, shape = "read", ()

    def infer(self, buffer, *offsets):
        tile = static(buffer.element, self.shape) if offsets else buffer.but(kind="tensor", layout="")
        require_window(buffer, tile, offsets)
        return tile

    def text(self, out, buffer, *offsets):
        return f"tile.load {place(buffer, offsets)} : {buffer.type} -> {self.type}"

    def compute(self, buffer, *offsets):
        return numerics.load(buffer, corner(buffer, offsets), self.shape) if offsets else buffer.copy()

    def resize(self, new_extent):
        self.shape = tuple(map(new_extent, self.shape))

    @property
    def window(self):
        return self.operands[1:], self.type.shape


class PaddedLoad(Load):
    """Its last operand is what lies outside the buffer."""

    def infer(self, buffer, *rest):
        require(len(rest) > 1 and rest[-1] == scalar(buffer.element) and buffer.element in numerics.TYPES)
        return super().infer(buffer, *rest[:-1])

    def text(self, out, buffer, *rest):
        return f"tile.load {place(buffer, rest[:-1])} pad {rest[-1]} : {buffer.type} -> {self.type}"

    def compute(self, buffer, *rest):
        return numerics.load(buffer, corner(buffer, rest[:-1]), self.shape, rest[-1])

    @property
    def window(self):
        return self.operands[1:-1], self.type.shape


class Store(Op):
    """A store, or with the access "add" an atomic add."""

    access = "write"

    def infer(self, buffer, tile, *offsets):
        require_window(buffer, tile, offsets)
        if self.access == "add" and tile.is_float:
            # Sums of small integers are exact, so their order cannot show.
            source = self.operands[1].op
            require(tile.element in ("f32", "f64") and getattr(source, "name", "") == "cast")
            require(source.operands[0].type.element == "i8" and isinstance(root(self.operands[0]), Input))
            start = root(self.operands[0]).array
            require(np.all((start == np.rint(start)) & (np.abs(start) < 128)))

    def text(self, out, buffer, tile, *offsets):
        name = "atomic_add" if self.access == "add" else "store"
        return f"tile.{name} {tile}, {place(buffer, offsets)} : {tile.type}, {buffer.type}"

    def run(self, frame, buffer, tile, *offsets):
        numerics.store(tile, buffer, corner(buffer, offsets), adds=self.access == "add")
        return []

    @property
    def window(self):
        return self.operands[2:], self.operands[1].type.shape


class Materialize(Store):
    """Upstream's store of a whole tile."""

    def text(self, out, buffer, tile):
        operands = f"{tile} in writable {buffer} : ({tile.type}, {buffer.type})"
        return f"bufferization.materialize_in_destination {operands} -> ()"


class Copy(Op):
    """Moves the values that the source had before."""

    def infer(self, target, source):
        require(target.kind == source.kind == "memref")
        require((target.element, target.shape) == (source.element, source.shape))

    def accesses(self):
        return list(zip(self.operands, ["write", "read"]))

    def text(self, out, target, source):
        return f"memref.copy {source}, {target} : {source.type} to {target.type}"

    def run(self, frame, target, source):
        numerics.store(source, target, [0] * target.ndim)
        return []


class ElementAccess(Op):
    """Of the middle element. With a last operand, each index is that modulo its extent."""

    def require_element(self, array, counter):
        require(
            array.kind != "scalar" and min(array.shape, default=1) > 0 and array.element in numerics.TYPES
        )
        require(counter in (None, INDEX))

    def place(self, out, array, counter):
        if counter is None:
            return f"{array}[{join(out.index(n // 2, self.hidden) for n in array.type.shape)}]"
        extents = [out.index(n, self.hidden) for n in array.type.shape]
        return f"{array}[{join(out.temporary(f'arith.remui {counter}, {n} : index') for n in extents)}]"

    @staticmethod
    def element(array, counter):
        return array[(..., *(n // 2 if counter is None else int(counter) % 2**64 % n for n in array.shape))]


class ReadElement(ElementAccess):
    """`memref.load` or `tensor.extract`."""

    @property
    def access(self):
        return "read" * (self.operands[0].type.kind == "memref")

    def infer(self, array, counter=None):
        self.require_element(array, counter)
        return scalar(array.element)

    def text(self, out, array, counter=None):
        name = "memref.load" if self.access else "tensor.extract"
        return f"{name} {self.place(out, array, counter)} : {array.type}"

    def compute(self, array, counter=None):
        return self.element(array, counter).copy()


class WriteElement(ElementAccess):
    """`memref.store` or `tensor.insert`."""

    @property
    def access(self):
        return "write" * (self.operands[0].type.kind == "memref")

    def infer(self, array, number, counter=None):
        self.require_element(array, counter)
        require(number == scalar(array.element))
        return [] if self.access else array

    def text(self, out, array, number, counter=None):
        start = f"memref.store {number}," if self.access else f"tensor.insert {number} into"
        return f"{start} {self.place(out, array, counter)} : {array.type}"

    def compute(self, array, number, counter=None):
        array = array if self.access else array.copy()
        self.element(array, counter)[...] = number
        return array


class Modify(ElementAccess):
    """A `memref.atomic_rmw` by the arith op `name`, or by "assign". It gives the old value."""

    access = "write"

    def infer(self, buffer, number, counter=None):
        self.require_element(buffer, counter)
        require(buffer.kind == "memref" and number == scalar(buffer.element))
        require(self.name == "assign" or self.name in combiners_for(number))
        return number

    def text(self, out, buffer, number, counter=None):
        kind = re.sub("(?<=[su])i$", "", self.name) if self.name[:3] in ("min", "max") else self.name
        signature = f"({number.type}, {buffer.type}) -> {number.type}"
        return f"memref.atomic_rmw {kind} {number}, {self.place(out, buffer, counter)} : {signature}"

    def compute(self, buffer, number, counter=None):
        element = self.element(buffer, counter)
        old = element.copy()
        element[...] = number if self.name == "assign" else apply(f"arith.{self.name}", old, number)
        return old
