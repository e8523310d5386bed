"""The arith and math ops that other front ends give, on scalars and tiles."""

import numerics
import numpy as np

from .functions import APPROXIMATE, DIVISIONS, EXTENDED, apply, functions_for, unsigned
from .ir import Op, join, require, static
from .memory_ops import Input
from .tile_ops import RELATIONS, require_numbers, require_tiles

ULPS = 3


def width(element):
    return 1 if element == "i1" else 8 * numerics.ALL_TYPES[element].itemsize


def require_alike(a, *others):
    require_numbers(a)
    require(all(other == a for other in others))


def long_doubles(a):
    return numerics.compute(a).astype(np.longdouble)


class Function(Op):
    """An op with an exact result. Its `flags` promise things that may be false."""

    flags = ""

    def infer(self, a, *others):
        require_alike(a, *others)
        require(self.name in functions_for(a) or self.name in DIVISIONS and not a.is_float)
        return a

    def text(self, out, *operands):
        listed = "{} to [{}, {}]".format(*operands) if self.name == "math.clampf" else join(operands)
        return f"{self.name} {listed} {self.flags} : {self.type}"

    def compute(self, *operands):
        return apply(self.name, *operands)


class NonZero(Op):
    """Turns zeros into ones, for a divisor."""

    def infer(self, a):
        require_numbers(a)
        require(not a.is_float)
        return a

    def text(self, out, a):
        return f"arith.maxui {a}, {out.constant(1, a)} : {a.type}"

    def compute(self, a):
        return np.where(a == 0, np.ones_like(a), a)


class Extended(Op):
    def infer(self, a, b):
        require_alike(a, b)
        require(not a.is_float)
        return [a, a.but(element="i1") if self.name == "arith.addui_extended" else a]

    def text(self, out, a, b):
        carry = f", {self.results[1].type}" * (self.name == "arith.addui_extended")
        return f"{self.name} {a}, {b} : {a.type}{carry}"

    def run(self, frame, a, b):
        return [function(a, b) for function in EXTENDED[self.name]]


def multiply_add(a, b, c, is_fused):
    if is_fused and numerics.is_float(c.dtype):
        return apply("math.fma", a, b, c)
    return np.asarray(numerics.binary("add", c, numerics.binary("mul", a, b)))


class MultiplyAdd(Op):
    """A product that has one use, by `form`: "product + c", "c + product", "product - c" or "c - product"."""

    def infer(self, a, b, c):
        require_alike(a, b, c)
        require(a.is_float)
        return a

    def text(self, out, a, b, c):
        names = {"product": out.temporary(f"arith.mulf {a}, {b} : {a.type}"), "c": c}
        left, sign, right = self.form.split()
        return f"arith.{'addf' if sign == '+' else 'subf'} {names[left]}, {names[right]} : {a.type}"

    def run(self, frame, a, b, c):
        a = apply("arith.negf", a) if self.form == "c - product" else a
        c = apply("arith.negf", c) if self.form == "product - c" else c
        return [multiply_add(a, b, c, frame.has_tile_numerics)]


class Convert(Op):
    """To `element`, with any integer read as signed or not."""

    def infer(self, a):
        require(a.kind != "memref" and a.element != self.element)
        require(
            {a.element, self.element} <= {*numerics.TYPES, "i1"}
            and {a.element, self.element} != {"f16", "bf16"}
        )
        require(self.element != "i1" or not a.is_float)
        return a.but(element=self.element)

    def text(self, out, a):
        sign, widens = "s" if self.is_signed else "u", width(self.element) > width(a.type.element)
        if a.type.is_float:
            name = ("extf" if widens else "truncf") if self.type.is_float else f"fpto{sign}i"
        else:
            name = f"{sign}itofp" if self.type.is_float else f"ext{sign}i" if widens else "trunci"
        flags = f" overflow<n{sign}w>" * (name == "trunci")
        return f"arith.{name} {a}{flags} : {a.type} to {self.type}"

    def compute(self, a):
        dtype = numerics.ALL_TYPES[self.element]
        if self.element == "i1":
            return a & 1 == 1
        if a.dtype == bool:
            return numerics.cast(a * np.int8(-1 if self.is_signed else 1), dtype)
        if self.is_signed or numerics.is_float(a.dtype) and self.type.is_float:
            return numerics.cast(a, dtype)
        if numerics.is_float(a.dtype):
            return np.asarray(numerics.cast(a, f"u{dtype.itemsize}")).view(dtype)
        return numerics.cast(unsigned(a), dtype)


class Relation(Op):
    """`arith.cmpf` or `arith.cmpi`. The `prefix` is "o" or "u" for floats, and "s" or "u" for integers."""

    def infer(self, a, b):
        require_alike(a, b)
        require(self.prefix in ("ou" if a.is_float else "su"))
        return a.but(element="i1")

    def text(self, out, a, b):
        prefix = self.prefix * (a.type.is_float or self.relation not in ("eq", "ne"))
        return f"arith.cmp{'f' if a.type.is_float else 'i'} {prefix}{self.relation}, {a}, {b} : {a.type}"

    def compute(self, a, b):
        if not numerics.is_float(a.dtype):
            return RELATIONS[self.relation](*(map(unsigned, (a, b)) if self.prefix == "u" else (a, b)))
        a, b = numerics.compute(a), numerics.compute(b)
        return np.where(np.isnan(a) | np.isnan(b), self.prefix == "u", RELATIONS[self.relation](a, b))


class Classify(Op):
    NAMES = ("isnan", "isinf", "isfinite", "isnormal")

    def infer(self, a):
        require_numbers(a)
        require(a.is_float)
        return a.but(element="i1")

    def text(self, out, a):
        return f"math.{self.name} {a} : {a.type}"

    def compute(self, a):
        least_normal = 2.0 ** (numerics.FORMATS[numerics.NAMES[a.dtype]][1] - 1)
        a = long_doubles(a)
        return (
            np.isfinite(a) & (np.abs(a) >= least_normal)
            if self.name == "isnormal"
            else getattr(np, self.name)(a)
        )


class Logic(Op):
    MEANINGS = {"andi": np.logical_and, "ori": np.logical_or, "xori": np.logical_xor, "addi": np.logical_xor}

    def infer(self, a, b):
        require(a == b and a.element == "i1")
        return a

    def text(self, out, a, b):
        return f"arith.{self.name} {a}, {b} : {a.type}"

    def compute(self, a, b):
        return self.MEANINGS[self.name](a, b)


class Signedness(Op):
    """Turns a tile of integers into an unsigned one or back, as front ends do."""

    def infer(self, a):
        require(a.kind == "tensor" and not a.is_float and a.element not in ("i1", "index"))
        return a.but(element=a.element[1:] if a.element[0] == "u" else f"u{a.element}")

    def text(self, out, a):
        x, y, z, old, new = *(out.temporary() for _ in range(3)), a.type.element, self.type.element
        empty = out.temporary(f"tensor.empty({out.dynamic_extents(a)}) : {self.type}")
        body = f"{z} = builtin.unrealized_conversion_cast {x} : {old} to {new} linalg.yield {z} : {new}"
        head = f"linalg.map ins({a} : {a.type}) outs({empty} : {self.type})"
        return f"{head} ({x}: {old}, {y}: {new}) {{ {body} }}"

    def compute(self, a):
        return a.view(numerics.ALL_TYPES[self.type.element])


class SeeBits(Op):
    """A bitcast, or with `copies_sign` a copysign onto ones. Both show the bits of a NaN, which are fixed
    for an argument and for the result of the op `name`."""

    name = ""

    def infer(self, a, *others):
        require_alike(a, *others)
        source = self.operands[0].op
        require(a.is_float and (self.name or isinstance(source, Input) and source.form == "argument"))
        return a if self.copies_sign else a.but(element=f"i{width(a.element)}")

    def text(self, out, a, *others):
        seen = out.temporary(f"{self.name} {join([a, *others])} : {a.type}") if self.name else a
        if self.copies_sign:
            return f"math.copysign {out.constant('1.0', a)}, {seen} : {a.type}"
        return f"arith.bitcast {seen} : {a.type} to {self.type}"

    def compute(self, a, *others):
        if self.name:
            a = apply(self.name, a, *others)
            a = np.where(np.isnan(numerics.compute(a)), numerics.cast(np.abs(np.nan), a.dtype), a)
        bits = a.view(f"i{a.itemsize}")
        return numerics.cast(np.where(bits < 0, -1, 1), a.dtype) if self.copies_sign else bits


class Approximate(Op):
    ulps = ULPS

    def infer(self, a, *others):
        require_numbers(a)
        require(a.is_float and all(b.but(element=a.element) == a for b in others))
        require(all(b.element in ("i32", "i64") if self.name == "math.fpowi" else b == a for b in others))
        return [a] * (1 + (self.name == "math.sincos"))

    def text(self, out, a, *others):
        exponent = f", {others[0].type}" if self.name == "math.fpowi" else ""
        return f"{self.name} {join([a, *others])} : {a.type}{exponent}"

    def run(self, frame, *operands):
        # Widening makes a signalling NaN quiet, so that pow(1, NaN) is 1 for every NaN.
        exact = APPROXIMATE[self.name][1](*map(long_doubles, operands))
        return list(exact) if len(self.results) > 1 else [exact]


class FoldsAlike(Op):
    """Compares a function of a constant with that of an argument which has the same `array`."""

    def infer(self):
        return static("i1", self.array.shape)

    def text(self, out):
        given, sides = self.type.but(element=numerics.NAMES[self.array.dtype]), []
        for form in ("dense", "argument"):
            source = Input(given=given, array=self.array, form=form)
            out.op(source)
            sides.append(out.temporary(f"{self.name} {source.results[0]} : {given}"))
        return f"arith.cmpf ueq, {join(sides)} : {given}"

    def compute(self):
        return np.ones(self.array.shape, bool)

    def resize(self, new_extent):
        self.array = self.array[: new_extent(len(self.array))]


class Softmax(Op):
    @property
    def ulps(self):
        """Two exponentials, a sum and a division, doubled since an ulp is up to twice as coarse elsewhere."""
        return 2 * (2 * ULPS + 1) + self.type.shape[self.dim]

    def infer(self, a):
        require_tiles(a)
        require(a.is_float and self.dim < a.rank and min(a.shape) > 0)
        return a

    def text(self, out, a):
        empty = out.temporary(f"tensor.empty({out.dynamic_extents(a)}) : {a.type}")
        return (
            f"linalg.softmax dimension({self.dim}) ins({a} : {a.type}) outs({empty} : {a.type}) -> {a.type}"
        )

    def compute(self, a):
        greatest = numerics.cast(np.fmax.reduce(numerics.compute(a), self.dim, keepdims=True), a.dtype)
        terms = np.exp(long_doubles(numerics.binary("sub", a, greatest)))
        return terms / terms.sum(self.dim, keepdims=True)
