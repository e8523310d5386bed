"""Statements of upstream's arith, math, linalg and tensor ops."""

import math

import numerics
import numpy as np

from . import arrays
from .functions import APPROXIMATE, DIVISIONS, EXTENDED, SHIFTS, functions_for
from .ir import require, scalar
from .layout_ops import Concat, FromElements, InsertSlice, Pack, Reshape, Reverse, Slice, Unpack
from .linalg_ops import CONVOLUTIONS, PLACES, POOLINGS, PRODUCTS, Nest, Permute, parse, takes_strides
from .memory_ops import Input
from .operands import ELEMENTS, MAX_STEPS, MAX_WORK, Operands
from .tile_ops import RELATIONS, Select
from .upstream_ops import (
    Approximate,
    Classify,
    Convert,
    Extended,
    FoldsAlike,
    Function,
    Logic,
    MultiplyAdd,
    NonZero,
    Relation,
    SeeBits,
    Signedness,
    Softmax,
    width,
)

FLOATS, INTEGERS = ["f16", "bf16", "f32", "f32", "f32", "f64"], ["i8", "i16", "i32", "i64"]
# The evaluator computes some functions one element at a time.
MAX_SLOW_SIZE = 5000
LOOPS = "abcdefgh"


class UpstreamStatements(Operands):
    def among(self, a, elements):
        """The tile or a scalar from it, as one of the element types."""
        self.afford(a.type.size, MAX_SLOW_SIZE)
        a = self.as_scalar(a) if self.chance(0.1) else a
        return a if a.type.element in elements else self.cast(a, self.pick(elements))

    def drawn(self, model, numbers, element=None):
        """An argument or a constant in the model's shape, whose elements are some of the numbers."""
        given = model.type.but(element=element or model.type.element)
        forms = ["argument", "dense"] + ["splat"] * 2 * (given.kind == "tensor")
        form = self.pick(forms[self.takes_only_constants :])
        chosen = self.rng.choice(np.array(numbers), () if form == "splat" else given.shape)
        array = np.broadcast_to(numerics.cast(chosen, numerics.TYPES[given.element]), given.shape)
        fixed = given if form == "argument" else given.but(dynamic=(False,) * given.rank)
        return self.retyped(
            self.emit(Input(given=fixed, array=array, form=form), pooled=False), given.dynamic
        )

    def function(self, a):
        a = self.among(a, ELEMENTS)
        name, (count, _) = self.pick(list(functions_for(a.type).items()))
        # Whether a product has one use, and so is contracted, is clear only in `MultiplyAdd`.
        require(name != "arith.mulf" or not self.program.has_tile_numerics)
        others = [self.exactly(a.type) for _ in range(count - 1)]
        if name == "math.ipowi":
            others = [self.drawn(a, [0, 1, 2, 3, 5, 64, 127, -1, -2])]
        flags = "fastmath<fast>" * (a.type.is_float and self.chance(0.2))
        self.emit(Function(a, *others, name=name, flags=flags))

    def contraction(self, a):
        a = self.among(a, FLOATS)
        form = self.pick(["product + c", "c + product", "product - c", "c - product"])
        self.emit(MultiplyAdd(a, self.exactly(a.type), self.exactly(a.type), form=form))

    def shift(self, a):
        a, name = self.among(a, INTEGERS), self.pick(list(SHIFTS))
        bits = width(a.type.element)
        counts = self.drawn(a, [0, 1, 3, bits // 2, bits - 1, bits, bits + 1, 2 * bits, 64, 256, 2**32, -1])
        flags = self.pick(["", "overflow<nsw, nuw>" if name == "arith.shli" else "exact"])
        self.emit(Function(a, counts, name=name, flags=flags))

    def limits(self, a):
        lowest = -(2 ** (width(a.type.element) - 1))
        return [lowest, lowest + 1, -lowest - 1, -1, -1, 1, 2, -2, 3, -7, 16]

    def division(self, a, may_fail=False):
        a, name = self.among(a, INTEGERS), self.pick(list(DIVISIONS))
        a = self.drawn(a, self.limits(a) + [0]) if self.chance(0.3) else a
        if may_fail or self.chance(0.6):
            divisor = self.drawn(a, self.limits(a) + [0] * may_fail)
        else:
            divisor = self.emit(NonZero(self.exactly(a.type)))
        flags = "exact" * (name in ("arith.divsi", "arith.divui") and self.chance(0.3))
        return self.emit(Function(a, divisor, name=name, flags=flags))

    def overflow(self, a):
        """Compares a result with its operand, which a compiler that trusts the flags would fold."""
        a = self.among(a, INTEGERS)
        a = self.drawn(a, self.limits(a)) if self.chance(0.5) else a
        name, flags = self.pick(["addi", "subi", "muli"]), self.pick(["nsw", "nuw", "nsw, nuw"])
        b = self.emit(
            Function(a, self.drawn(a, self.limits(a)), name=f"arith.{name}", flags=f"overflow<{flags}>")
        )
        self.use_mask(self.relation(b, a), a)

    def extended(self, a):
        a = self.among(a, INTEGERS)
        op = Extended(a, self.exactly(a.type), name=self.pick(list(EXTENDED)))
        self.emit(op, pooled=op.results[1].type == a.type)
        if op.results[1].type != a.type:
            self.use_mask(op.results[1], op.results[0])

    def conversion(self, a):
        a = self.among(a, ELEMENTS)
        if a.type.is_float and self.chance(0.5):
            edges = [
                sign * 2.0**bits + step
                for sign in (1, -1)
                for bits in (0, 7, 8, 15, 16, 31, 32, 63, 64)
                for step in (-1, -0.5, 0)
            ]
            a = self.drawn(a, edges + [np.nan, np.inf, -np.inf] * 3)
        self.emit(Convert(a, element=self.pick(FLOATS + INTEGERS * 2), is_signed=self.chance(0.5)))

    def relation(self, a, b):
        prefix = self.pick("ou" if a.type.is_float else "su")
        return self.emit(Relation(a, b, relation=self.pick(list(RELATIONS)), prefix=prefix), pooled=False)

    def new_mask(self, a):
        way = self.rng.random()
        if way < 0.4 and not self.takes_only_constants:
            array = np.asarray(self.rng.random(a.type.shape) < 0.5)
            return self.emit(Input(given=a.type.but(element="i1"), array=array), pooled=False)
        if way < 0.7 and a.type.is_float:
            return self.emit(Classify(a, name=self.pick(Classify.NAMES)), pooled=False)
        if way < 0.5:
            return self.emit(Convert(a, element="i1", is_signed=False), pooled=False)
        return self.relation(a, self.exactly(a.type))

    def use_mask(self, mask, a):
        if self.chance(0.5):
            self.emit(Select(mask, a, self.exactly(a.type)))
        else:
            self.emit(Convert(mask, element=a.type.element, is_signed=self.chance(0.5)))

    def booleans(self, a):
        is_result = not self.depth and self.chance(0.6)
        a = self.among(self.settled(a) if is_result else a, ELEMENTS)
        mask = self.new_mask(a)
        if self.chance(0.4):
            mask = self.emit(
                Logic(mask, self.new_mask(a), name=self.pick(list(Logic.MEANINGS))), pooled=False
            )
        if is_result:
            self.outputs.append(mask)
        else:
            self.use_mask(mask, a)

    def unsigned_integers(self, a):
        require(not self.takes_only_constants)
        if self.chance(0.5):
            a = self.among(self.settled(a), INTEGERS)
            return self.outputs.append(self.emit(Signedness(a), pooled=False))
        element = self.pick(INTEGERS)
        array = arrays.random(self.rng, a.type.shape, element).view(numerics.ALL_TYPES[f"u{element}"])
        given = self.emit(Input(given=a.type.but(element=f"u{element}"), array=array), pooled=False)
        self.emit(Convert(self.emit(Signedness(given)), element=a.type.element, is_signed=False))

    def nan_bits(self, a):
        a, copies_sign = self.among(a, FLOATS), self.chance(0.5)
        if self.depth or self.chance(0.6):
            name = self.pick(["arith.addf", "arith.subf", "arith.mulf", "arith.divf", "math.sqrt"])
            special = [self.drawn(a, [0.0, np.inf, -np.inf, np.nan, -np.nan, -1.5]) for _ in "ab"]
            operands = [self.pick([a, special[0]])] + special[1:] * (name != "math.sqrt")
            return self.emit(SeeBits(*operands, name=name, copies_sign=copies_sign))
        # With all these bits set, the exponent is full, and the sign and the payload are random.
        dtype = numerics.TYPES[a.type.element]
        bits = arrays.random(self.rng, a.type.shape, f"i{width(a.type.element)}")
        bits = np.asarray(
            bits
            | np.asarray(numerics.cast(np.inf, dtype)).view(bits.dtype) * (self.rng.random(bits.shape) < 0.5)
        )
        self.emit(
            SeeBits(
                self.emit(Input(given=a.type, array=bits.view(dtype)), pooled=False), copies_sign=copies_sign
            )
        )

    def math_function(self, a):
        """Its results are inexact, so no other op takes them."""
        a = self.among(self.settled(a), FLOATS)
        name, (count, _) = self.pick(list(APPROXIMATE.items()) + [("math.powf", APPROXIMATE["math.powf"])])
        if count == 1 and name != "math.sincos" and self.chance(0.1):
            array = arrays.random(self.rng, [9], a.type.element)
            return self.outputs.append(self.emit(FoldsAlike(name=name, array=array), pooled=False))
        exponents = [0, 1, 2, 2, 3, 3, 4, 5, 8, -1, -2, -3, 17, -40]
        if name == "math.fpowi":
            others = [self.drawn(a, exponents, self.pick(["i32", "i64"]))]
        elif name == "math.powf" and self.chance(0.6):
            others = [self.drawn(a, [*exponents, 0.5, -0.5, 2.5])]
        else:
            others = [self.exactly(a.type) for _ in range(count - 1)]
        self.emit(op := Approximate(a, *others, name=name), pooled=False)
        self.outputs += op.results

    def softmax(self, a):
        a = self.among(self.settled(a), FLOATS)
        dim = self.pick([a.type.rank - 1, *range(a.type.rank)])
        require(dim >= 0)
        self.outputs.append(self.emit(Softmax(a, dim=dim), pooled=False))

    def nest(self, a, form, extents, outputs=None, **attributes):
        """Takes `a` as its first input where that fits. `outputs` has their element types."""
        (loops, inputs, kept), element = parse(form), a.type.element
        self.afford(math.prod(extents[loop] for loop in loops), MAX_WORK // (4 if element == "f64" else 1))
        self.afford(math.prod(extents[loop] for loop in loops if loop not in kept), MAX_STEPS // 2)
        step, dilation = attributes.get("step", 1), attributes.get("dilation", 1)

        def extent(index):
            if index in extents:
                return extents[index]
            return max((extents[index[0]] - 1) * step + (extents[index[2]] - 1) * dilation + 1, 0)

        first, *shapes = [tuple(map(extent, indices)) for indices in inputs]
        operands = [a if a.type.shape == first else self.like(element, first)]
        operands += [self.like(element, shape) for shape in shapes]
        operands += [self.initial(each, tuple(map(extent, kept))) for each in outputs or [element]]
        self.emit(Nest(*operands, form=form, **attributes))

    def initial(self, element, shape):
        """An old tile, or a fill such as front ends start from."""
        tile = self.like(element, shape)
        if self.chance(0.6):
            return tile
        loops, number = " ".join(LOOPS[: len(shape)]), self.exactly(scalar(element))
        number = self.drawn(number, [0, 0, -np.inf, np.inf]) if self.chance(0.7) else number
        return self.emit(
            Nest(number, tile, name="fill", form=f"{loops}: -> {loops}", body="copy"), pooled=False
        )

    def over(self, a, inputs, reduces):
        """A form with a loop for each of the tile's dimensions, and their extents."""
        require(0 < a.type.rank <= len(LOOPS))
        loops = LOOPS[: a.type.rank]
        kept = loops[:-1] if self.chance(0.4) else [loop for loop in loops if self.chance(0.5)]
        require(len(kept) < len(loops) or not reduces)
        listed = " ".join(loops)
        form = f"{listed}: {', '.join([listed] * inputs)} -> {' '.join(kept if reduces else loops)}"
        return form, dict(zip(loops, a.type.shape))

    def linalg_reduction(self, a):
        body = self.pick(["fold add"] * 3 + ["fold mul", "fold max", "fold maxnum", "product"])
        name = "generic" if body == "product" else self.pick(["generic", "reduce"])
        self.nest(a, *self.over(a, 1 + (body == "product"), True), name=name, body=body)

    def linalg_map(self, a):
        if self.chance(0.6):
            return self.emit(Permute(a, order=self.rng.permutation(a.type.rank).tolist()))
        self.nest(a, *self.over(a, 1, False), body="ramp", counted=self.pick(range(a.type.rank)))

    def several_results(self, a):
        body = self.pick(PLACES + ["sum and difference", "swap", "extremes", "moments"])
        # --numerics=tile does not say how one op makes two float sums.
        require(not (body == "moments" and a.type.is_float and self.program.has_tile_numerics))
        is_elementwise = body in ("sum and difference", "swap")
        form, extents = self.over(a, 1 + is_elementwise, not is_elementwise)
        loops, _, kept = parse(form)
        counted = self.pick([i for i, loop in enumerate(loops) if loop not in kept] or [0])
        second = self.pick(["i32", "i64"]) if body in PLACES else a.type.element
        self.nest(a, form, extents, [a.type.element, second], body=body, counted=counted)

    def linalg_product(self, a):
        name, form = self.pick(list(PRODUCTS.items()) + [("matmul", PRODUCTS["matmul"])])
        loops, (first, _), _ = parse(form)
        extents = {loop: self.pick(self.extents) for loop in loops} | {"b": 2}
        self.nest(a, form, extents | dict(zip(first[::-1], a.type.shape[::-1])), name=name, body="product")

    def windows(self, a, name, form, body):
        choices = {"n": [1, 1, 2], "g": [1, 2], "y": [1, 2, 3, 5], "x": [1, 3, 8, 9, 17, 33]}
        choices |= {"i": [1, 2, 3], "j": [1, 2, 3, 3, 5], "c": [1, 2, 3, 4, 9], "f": [1, 3, 8, 17]}
        step, dilation = (
            self.pick([1, 1, 2]) if takes_strides(name) or name == "generic" else 1 for _ in "sd"
        )
        extents = {loop: self.pick(each) for loop, each in choices.items()}
        self.nest(a, form, extents, name=name, body=body, step=step, dilation=dilation)
        self.epilogue()

    def convolution(self, a):
        if self.chance(0.7):
            name, form = self.pick(list(CONVOLUTIONS.items()))
            return self.windows(a, self.pick([name] * 4 + ["generic"]), form, "product")
        # Slides a vector along one dimension of the tile.
        require(0 < a.type.rank <= len(LOOPS) and a.type.size)
        loops, taps, step = LOOPS[: a.type.rank], self.pick([1, 2, 3, 5]), self.pick([1, 1, 2])
        extents, moving = dict(zip(loops, a.type.shape), j=taps), self.pick(loops)
        require(taps <= extents[moving])
        extents[moving], listed = (extents[moving] - taps) // step + 1, " ".join(loops)
        form = f"{listed} j: {listed.replace(moving, f'{moving}+j')}, j -> {listed}"
        self.nest(a, form, extents, body="product", step=step)

    def pooling(self, a):
        name = self.pick(list(POOLINGS))
        self.windows(a, name, *POOLINGS[name])

    def reshape(self, a):
        require(a.type.rank > 0)
        way = self.rng.random()
        if way < 0.5:
            shape = [self.pick([1, 2, 3, 4, *a.type.shape]) for _ in range(self.pick([0, 1, 1, 2]))] + [-1]
            require(0 not in shape)
            self.emit(
                Reshape(a, shape=self.rng.permutation(shape).tolist(), hidden=self.chance(self.dynamic_share))
            )
        elif way < 0.85:
            self.emit(Reverse(a, dim=self.pick(range(a.type.rank))))
        else:
            number = self.as_scalar(a)
            self.emit(FromElements(number, *(self.exactly(number.type) for _ in range(self.pick([0, 2, 4])))))

    def pack(self, a):
        self.afford(a.type.size, MAX_SLOW_SIZE)
        require(0 < a.type.rank < 4)
        dims = self.rng.permutation(a.type.rank).tolist()
        layout = {
            "blocks": {dim: self.pick([1, 2, 3, 4, 8]) for dim in dims[: self.pick([1, 2])]},
            "order": self.rng.permutation(dims).tolist() if self.chance(0.4) else sorted(dims),
        }
        blocks = self.emit(Pack(a, self.exactly(scalar(a.type.element)), **layout))
        if self.chance(0.6):
            blocks = self.pick([blocks, self.exactly(blocks.type), self.binary(blocks, blocks)])
            self.emit(Unpack(blocks, self.exactly(a.type), **layout))

    def many_parts(self, a):
        """A long concatenation, or a chain of insertions that may overlap."""
        self.afford(a.type.size, 1000)
        require(a.type.rank > 0)
        count = self.pick([3, 3, 3, 4, 5, 9, 17, 40]) if self.chance(0.3) else 3
        if self.chance(0.5):
            parts = [a, self.exactly(a.type), self.fit(self.binary(a), a)]
            return self.emit(
                Concat(*(self.pick(parts) for _ in range(count)), dim=self.pick(range(a.type.rank)))
            )
        dim, whole = self.pick(range(a.type.rank)), a
        extent = a.type.shape[dim]
        require(extent > 0)
        length, hidden = self.pick([1, 1, extent // 3 + 1]), self.chance(self.dynamic_share / 2)

        def cuts(front):
            front %= extent - length + 1
            along = front, extent - length - front, 1
            return {"cuts": [along if i == dim else (0, 0, 1) for i in range(a.type.rank)], "hidden": hidden}

        stride = self.pick([length, length, 1])
        for i in range(count):
            part = self.emit(Slice(self.pick([a, whole]), **cuts(self.pick(range(extent)))), pooled=False)
            part = self.exactly(part.type) if self.chance(0.5) else part
            whole = self.emit(
                InsertSlice(whole, part, **cuts(i * stride)), pooled=i == count - 1 or self.chance(0.1)
            )
