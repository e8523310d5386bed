"""Statements with extremes, scans and gathers, and chains of ops that share their rows."""

import numpy as np

from .ir import require, scalar
from .memory_ops import Input, PaddedLoad
from .operands import MAX_SIZE, MAX_STEPS, Operands
from .tile_ops import Cumsum, Extreme, Gather, Reduction


class RowStatements(Operands):
    def axis_of(self, a):
        require(a.type.rank > 0)
        return self.pick([*range(a.type.rank), a.type.rank - 1])

    def extreme(self, a):
        axis = None if self.chance(0.25) else self.axis_of(a)
        name = self.pick(["amax", "amin", "argmax", "argmin"])
        self.emit(Extreme(a, name=name, axis=axis, keeps=axis is not None and self.chance(0.4)))

    def scan(self, a):
        self.emit(Cumsum(a, axis=self.axis_of(a)))

    def gather(self, a):
        axis = self.axis_of(a)
        wanted = self.type_for(
            self.pick(["i8", "i32", "i64"]), self.pick([(), (1,), (5,), (37,), (3, 4), (0,)])
        )
        extent = a.type.shape[axis]
        require(extent > 0)
        self.afford(a.type.size // extent * wanted.size, MAX_SIZE)
        array = np.asarray(self.rng.integers(min(extent, 128), size=wanted.shape), f"int{wanted.element[1:]}")
        self.emit(
            Gather(a, self.emit(Input(given=wanted, array=array, form="argument"), pooled=False), axis=axis)
        )

    def padded_load(self, a):
        offsets = [self.offset() for _ in a.type.shape]
        self.emit(
            PaddedLoad(
                self.buffer(a.type), *offsets, self.exactly(scalar(a.type.element)), shape=a.type.shape
            )
        )

    def normalization(self, a):
        """Takes a number from each row and applies it to that row, once or more."""
        axis = self.axis_of(a)
        self.afford(a.type.shape[axis], MAX_STEPS * (64 if axis == a.type.rank - 1 else 1))
        for _ in range(self.pick([1, 2, 2, 3])):
            how = {"axis": axis, "keeps": True}
            each = self.emit(Extreme(a, name="amax", **how) if self.chance(0.4) else Reduction(a, **how))
            a = self.binary(a, self.cast(each, a.type.element))
