"""The state of a program that is being generated, and the ways to come by an operand."""

import math
from contextlib import contextmanager

import numerics
import numpy as np

from . import arrays
from .control_ops import Affine, Below, LowBits, Number
from .ir import INDEX, Block, Invalid, Program, Type, Value, require, scalar, static
from .layout_ops import Retype, Subview
from .memory_ops import Input, Load, ReadElement, Store
from .tile_ops import RELATIONS, Binary, Cast, Compare, Reduction, Transpose

ELEMENTS = list(numerics.TYPES)
LAYOUTS = ["padded", "columns", "any", "backwards"]
OFFSETS = [0, 0, 0, 0, 1, 1, -1, 2, 3, -7, 16, 2**62, -(2**63)]
# In multiply-adds, elements, and steps of the evaluator's loops.
MAX_WORK, MAX_SIZE, MAX_STEPS = 150_000, 40_000, 600


class Operands:
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.block = self.program = Program()
        # The values in scope that statements may use.
        self.pool = []
        # Results that no statement may use, such as inexact ones.
        self.outputs = []
        self.depth, self.repeats, self.in_grid, self.takes_only_constants = 0, 1, False, False
        self.elements = [self.pick(ELEMENTS + ["f32"] * 5) for _ in range(2)]
        self.dynamic_share = self.pick([0, 0.5, 0.5, 1])

    def pick(self, options):
        return options[self.rng.integers(len(options))]

    def chance(self, probability):
        return bool(self.rng.random() < probability)

    def attempt(self, make, *operands):
        """Takes back a statement that turns out invalid or too costly."""
        marks = len(self.block.ops), len(self.pool), len(self.outputs)
        try:
            make(*operands)
            return True
        except Invalid:
            del self.block.ops[marks[0] :], self.pool[marks[1] :], self.outputs[marks[2] :]
            return False

    def afford(self, amount, limit):
        require(amount * self.repeats <= limit)

    def emit(self, op, pooled=True):
        self.block.ops.append(op)
        self.pool += op.results * pooled
        return op.results[0] if op.results else None

    @contextmanager
    def region(self, argument_types=(), repeats=1, is_grid=False):
        saved = self.block, self.pool, self.depth, self.repeats, self.in_grid
        self.block = Block([Value(each) for each in argument_types])
        self.pool, self.depth = self.pool + self.block.arguments, self.depth + 1
        self.repeats, self.in_grid = self.repeats * max(repeats, 1), self.in_grid or is_grid
        try:
            yield self.block
        finally:
            self.block, self.pool, self.depth, self.repeats, self.in_grid = saved

    def known(self, fits):
        return [value for value in self.pool if fits(value.type)]

    def tile(self):
        """Most often the latest, which makes chains to fuse."""
        tiles = self.known(lambda t: t.kind == "tensor")
        return tiles[-1] if self.chance(0.65) else self.pick(tiles)

    def type_for(self, element, shape, stretches=False):
        dynamic = tuple(self.chance(self.dynamic_share) and not (stretches and n == 1) for n in shape)
        return Type(element, tuple(shape), dynamic)

    def input(self, given, form="argument"):
        array = arrays.random(self.rng, () if form == "splat" else given.shape, given.element)
        return self.emit(Input(given=given, array=np.broadcast_to(array, given.shape), form=form))

    def new_buffer(self, tile):
        layout = self.pick(LAYOUTS) if tile.rank and self.chance(0.35) else ""
        return self.input(tile.but(kind="memref", layout=layout))

    def new_tile(self, wanted):
        """An argument, a constant, or what a back end may see through: a transpose, a cast or a load."""
        way = self.rng.random()
        if (way < 0.15 or self.takes_only_constants) and not any(wanted.dynamic) and wanted.size < 70_000:
            return self.input(wanted, self.pick(Input.CONSTANT_FORMS))
        if 0.15 < way < 0.35 and wanted.rank > 1:
            flipped = wanted.with_dims(wanted.dims[:-2] + wanted.dims[:-3:-1])
            return self.emit(Transpose(self.new_tile(flipped)))
        if 0.35 < way < 0.43:
            return self.emit(
                Cast(self.new_tile(wanted.but(element=self.pick(ELEMENTS))), element=wanted.element)
            )
        if 0.43 < way < 0.53:
            return self.emit(Load(self.new_buffer(wanted)))
        return self.input(wanted)

    def exactly(self, wanted):
        """An old value of that type, or a new one."""
        fits = self.known(lambda t: t == wanted)
        if fits and self.chance(0.5):
            return self.pick(fits)
        if wanted.kind == "scalar":
            return self.input(wanted, self.pick(["argument", "dense"][self.takes_only_constants :]))
        return self.new_tile(wanted)

    def like(self, element, shape):
        fits = self.known(lambda t: (t.element, t.shape, t.kind) == (element, tuple(shape), "tensor"))
        return self.pick(fits) if fits and self.chance(0.5) else self.new_tile(self.type_for(element, shape))

    def partner(self, tile):
        """A tile that broadcasts with one of that type."""
        shape = list(tile.shape[self.pick([0, 0, 0, 0, 1, 1, 2]) :])
        units = [i for i, dim in enumerate(tile.dims[tile.rank - len(shape) :]) if dim == (1, False)]
        if units and tile.size < 300 and self.chance(0.5):
            shape[self.pick(units)] = self.pick([3, 9, 17])
        elif shape and self.chance(0.25):
            shape[self.rng.integers(len(shape))] = 1
        else:
            return self.like(tile.element, shape)
        return self.exactly(self.type_for(tile.element, shape, stretches=True))

    def partner_or_scalar(self, tile):
        return self.exactly(scalar(tile.element)) if self.chance(0.2) else self.partner(tile)

    def cast(self, value, element):
        return value if value.type.element == element else self.emit(Cast(value, element=element))

    def as_scalar(self, value):
        if value.type.kind == "scalar":
            return value
        if value.type.size and self.chance(0.3):
            return self.emit(ReadElement(value, hidden=self.chance(0.5)))
        return self.emit(Reduction(value, axis=None))

    def fit(self, value, model):
        """A value of the model's type that depends on `value`."""
        if (value.type.shape, value.type.kind) != (model.type.shape, model.type.kind):
            number = self.cast(self.as_scalar(value), model.type.element)
            return self.emit(Binary(model, number, name=self.pick(["add", "mul", "max"])))
        return self.retyped(self.cast(value, model.type.element), model.type.dynamic)

    def retyped(self, value, dynamic):
        return value if value.type.dynamic == dynamic else self.emit(Retype(value, dynamic=dynamic))

    def static(self, value):
        return self.retyped(value, static("", value.type.shape).dynamic)

    def settled(self, value):
        """A result's extents must be known before any write, and a loop may hide those of its operand."""
        require(not self.depth)
        return self.static(value) if any(op.regions for op in self.program.ops) else value

    def shape_within(self, a, size):
        """A shape like the tile's, with one to three dimensions and from one to `size` elements."""
        shape = [max(n, 1) for n in a.type.shape[-3:]] or [self.pick([1, 5, 40])]
        while math.prod(shape) > max(size // self.repeats, 1):
            # The last dimension stays long enough for several vectors.
            dim = max(range(len(shape)), key=lambda i: (shape[i] - 1) * (1 if i == len(shape) - 1 else 16))
            shape[dim] //= 2
        return shape

    def number(self, number):
        return self.emit(Number(number=number, hidden=self.chance(0.5)), pooled=False)

    def from_data(self):
        return self.emit(LowBits(self.cast(self.as_scalar(self.tile()), "i32")), pooled=False)

    def offset(self):
        counters = self.known(lambda t: t == INDEX)
        if counters and self.chance(0.6):
            scale, shift = self.pick([1, 1, 1, 2, -1, 8]), self.pick([0, 0, 1, -1])
            return self.emit(Affine(self.pick(counters), scale=scale, shift=shift), pooled=False)
        return self.from_data() if self.chance(0.05) else self.number(self.pick(OFFSETS))

    def condition(self):
        if self.chance(0.5):
            return self.emit(Below(self.offset(), self.number(self.pick([1, 2]))), pooled=False)
        number = self.as_scalar(self.tile())
        relation = self.pick(list(RELATIONS))
        return self.emit(Compare(number, self.exactly(number.type), relation=relation), pooled=False)

    def cuts(self, shape):
        """Attributes for a slice or a view."""
        cuts = [(self.pick([0, 0, 1, 3]), self.pick([0, 0, 1, 2]), self.pick([1, 1, 1, 2, 3])) for _ in shape]
        cuts = [cut if cut[0] + cut[1] < n else (0, 0, 1) for cut, n in zip(cuts, shape)]
        return {"cuts": cuts, "hidden": self.chance(self.dynamic_share)}

    def buffer(self, tile):
        """Most often one that is already in use, so that accesses overlap."""
        fits = self.known(lambda t: (t.kind, t.element, t.rank) == ("memref", tile.element, tile.rank))
        if fits and self.chance(0.75):
            buffer = self.pick(fits)
        else:
            shape = [max(n + self.pick([0, 0, 0, 0, -1, 5]), 0) for n in tile.shape]
            buffer = self.new_buffer(self.type_for(tile.element, shape))
        if tile.rank and math.prod(buffer.type.shape) and self.chance(0.15):
            return self.emit(Subview(buffer, **self.cuts(buffer.type.shape)))
        return buffer

    def binary(self, a, b=None, name=None):
        b = b or self.partner_or_scalar(a.type)
        name = name or self.pick(["add", "sub", "mul", "max", "min"] + ["div"] * a.type.is_float)
        return self.emit(Binary(*[a, b][:: self.pick([1, 1, -1])], name=name))

    def offsets(self, buffer, tile):
        if buffer.type.shape == tile.shape and self.chance(0.5):
            return []
        return [self.offset() for _ in tile.shape]

    def store(self, buffer, tile, at):
        access = "add" if not tile.type.is_float and self.chance(0.3) else "write"
        self.emit(Store(buffer, self.static(tile) if at else tile, *at, access=access))
