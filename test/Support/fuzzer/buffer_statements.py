"""Statements on views: those that overlap each other, and those with strides of zero or less."""

import math

from . import arrays
from .ir import require, scalar
from .layout_ops import Blank
from .linalg_ops import PRODUCTS, SUMS, Nest, parse
from .memory_ops import Copy, Input, Load, Materialize, Scratch, Store
from .operands import Operands
from .tile_ops import Cast
from .view_ops import Reinterpret, Stride

# The evaluator runs a nest on buffers one element at a time.
MAX_ITERATIONS, MAX_VIEW = 300, 2000
PLAIN_STEPS, ODD_STEPS = [1] * 12 + [2, 2, -1, 0], [0, 0, 0, 0, 1, 1, -1, -2]


def identity(rank, inputs):
    loops = " ".join("abcdefgh"[:rank])
    return f"{loops}: {', '.join([loops] * inputs)} -> {loops}"


class BufferStatements(Operands):
    def writable(self, element, shape, is_plain=False):
        """A new buffer. In a grid it must be the iteration's own."""
        given = self.type_for(element, shape)
        if self.in_grid or self.chance(0.15):
            return self.emit(Scratch(self.new_tile(given), name="alloc"))
        return self.input(given.but(kind="memref")) if is_plain else self.new_buffer(given)

    def hidden_parts(self):
        return tuple(part for part in ("starts", "shape", "steps") if self.chance(self.dynamic_share / 2))

    def subviews(self, make_buffer, shapes, choices):
        """Views of one buffer that start close together."""
        steps = [[self.pick(choices) for _ in shape] for shape in shapes]
        spans = [[(n - 1) * step for n, step in zip(*view)] for view in zip(shapes, steps)]
        gaps = [[self.pick([0, 0, 0, 1, 1, 2, 3]) for _ in shape] for shape in shapes]
        ends = [[gap + abs(span) + 1 for gap, span in zip(*view)] for view in zip(gaps, spans)]
        buffer = make_buffer([max(each) + self.pick([0, 0, 2]) for each in zip(*ends)])
        starts = [[gap - min(span, 0) for gap, span in zip(*view)] for view in zip(gaps, spans)]
        return buffer, [
            Stride(buffer, starts=start, shape=tuple(shape), steps=step, hides=self.hidden_parts())
            for start, shape, step in zip(starts, shapes, steps)
        ]

    def reinterpretations(self, make_buffer, shapes, choices):
        """Views of one vector, of any ranks, whose rows may lie in any order or on each other."""
        layouts, size = [], 0
        for shape in shapes:
            steps, reach = [0] * len(shape), 1
            for dim in range(len(shape))[:: self.pick([-1, -1, -1, 1])]:
                steps[dim] = self.pick([reach] * 5 + [1]) * self.pick(choices)
                reach += abs(steps[dim]) * (shape[dim] - 1)
            gap = self.pick([0, 0, 1, 2, 3, 9])
            start = gap - sum(min(step, 0) * (n - 1) for n, step in zip(shape, steps))
            layouts.append({"starts": [start], "shape": tuple(shape), "steps": steps})
            size = max(size, gap + reach)
        buffer = make_buffer([size], is_plain=True)
        return buffer, [Reinterpret(buffer, **layout, hides=self.hidden_parts()) for layout in layouts]

    def views(self, make_buffer, shapes, choices, pooled=True):
        uses_subviews = len(set(map(len, shapes))) == 1 and self.chance(0.75)
        buffer, ops = (self.subviews if uses_subviews else self.reinterpretations)(
            make_buffer, shapes, choices
        )
        require(buffer.type.size < 10 * MAX_VIEW)
        return buffer, [self.emit(op, pooled) for op in ops]

    def overlapping(self, element, shapes, choices=PLAIN_STEPS):
        return self.views(
            lambda shape, is_plain=False: self.writable(element, shape, is_plain), shapes, choices
        )

    def reveal(self, buffer):
        """What is written to scratch memory counts only if it is read."""
        if not isinstance(buffer.op, Input) or self.chance(0.2):
            self.emit(Load(buffer))

    def copy(self, a):
        shape = self.shape_within(a, MAX_VIEW)
        buffer, (target, source) = self.overlapping(a.type.element, [shape] * 2)
        if self.chance(0.2):
            source = self.new_buffer(self.type_for(a.type.element, shape))
        if self.chance(0.7):
            self.emit(Copy(target, source))
        else:
            moved = self.emit(Load(source))
            moved = self.binary(moved, self.like(a.type.element, shape)) if self.chance(0.5) else moved
            self.emit(
                Materialize(target, self.retyped(moved, target.type.dynamic))
                if self.chance(0.4)
                else Store(target, moved)
            )
        self.reveal(buffer)

    def linalg_on_views(self, a):
        shape = self.shape_within(a, MAX_ITERATIONS)
        rank, name = len(shape), self.pick(["add", "sub", "mul", "max"])
        m, n = shape[-2:] if rank > 1 else (self.pick([1, 2, 3]), shape[0])
        extents = dict(zip("abcdefgh", shape)) | {"m": m, "n": n, "k": self.pick([1, 2, 3]), "x": n, "j": 2}
        op, form, body, outputs = self.pick(
            [(name, identity(rank, 2), name, 1), ("generic", identity(rank, 2), name, 1)] * 2
            + [
                ("copy", identity(rank, 1), "copy", 1),
                ("generic", identity(rank, 1), f"fold {name}", 1),
                ("generic", identity(rank, 2), self.pick(["sum and difference", "swap"]), 2),
                ("generic", self.pick(["m n: n m -> m n", "m n: m n -> n m", "m n: n -> m n"]), "copy", 1),
                (self.pick(["generic", "reduce"]), f"m n: m n -> {self.pick('mn')}", f"fold {name}", 1),
                ("matmul", PRODUCTS["matmul"], "product", 1),
                ("conv_1d", "x j: x+j, j -> x", "product", 1),
            ]
        )
        loops, inputs, kept = parse(form)
        # --numerics=tile gives a float sum an order of its own.
        require(not (self.program.has_tile_numerics and a.type.is_float and body in SUMS and loops != kept))
        self.afford(math.prod(extents[loop] for loop in loops), 3 * MAX_ITERATIONS)
        shapes = [[extents.get(index, n + 1) for index in each] for each in inputs + [kept] * outputs]
        buffer, operands = self.overlapping(a.type.element, shapes)
        for i, each in enumerate(shapes[: len(inputs)]):
            if self.chance(0.2):
                operands[i] = self.new_buffer(self.type_for(a.type.element, each))
            elif each == shapes[-1] and self.chance(0.15):
                operands[i] = operands[-1]
        self.emit(Nest(*operands, name=op, form=form, body=body))
        self.reveal(buffer)

    def odd_strides(self, a):
        element, shape = a.type.element, self.shape_within(a, MAX_VIEW // 2)
        buffer, (view,) = self.overlapping(element, [shape], ODD_STEPS)
        use = self.pick(["load", "store", "store", "fill", "copy"])
        if use == "load":
            self.binary(self.emit(Load(view)))
        elif use == "store":
            tile = self.like(element, shape)
            self.store(
                view, self.binary(tile, tile) if self.chance(0.3) else tile, self.offsets(view, tile.type)
            )
        elif use == "fill":
            loops = " ".join("abcdefgh"[: len(shape)])
            self.emit(
                Nest(
                    self.exactly(scalar(element)), view, name="fill", form=f"{loops}: -> {loops}", body="copy"
                )
            )
        else:
            self.emit(Copy(view, self.new_buffer(self.type_for(element, shape))))
        self.reveal(buffer)

    def exact_atomics(self, a):
        """Every iteration adds to one buffer, in numbers that no order can round."""
        element = self.pick(["f32", "f32", "f64", "i8", "i16", "i32", "i64"])

        def make_buffer(shape, is_plain=True):
            given = self.type_for(element, shape).but(kind="memref")
            return self.emit(
                Input(given=given, array=arrays.small_integers(self.rng, shape, element)), pooled=False
            )

        if a.type.rank and 0 < a.type.size < MAX_VIEW // self.repeats and self.chance(0.5):
            _, (buffer,) = self.views(make_buffer, [a.type.shape], ODD_STEPS, pooled=False)
        else:
            buffer = make_buffer(a.type.shape)
        at = self.offsets(buffer, a.type)
        terms = self.emit(Cast(self.cast(self.static(a) if at else a, "i8"), element=element))
        self.emit(Store(buffer, terms, *at, access="add"))

    def blank(self, a):
        """Reads memory that nothing, or only a window, was written to."""
        names = ["tensor.empty"] * 3 + ["memref.alloc"] * 2
        names += ["memref.alloca"] * (not self.depth and not any(a.type.dynamic) and a.type.size < MAX_VIEW)
        zeros = self.emit(Blank(a, name=self.pick(names)))
        if zeros.type.kind == "memref":
            if self.chance(0.5):
                self.store(zeros, a, [self.offset() for _ in a.type.shape])
            zeros = self.emit(Load(zeros))
        if self.chance(0.7):
            self.binary(zeros, a)
