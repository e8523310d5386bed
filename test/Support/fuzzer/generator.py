"""Makes a valid program from a seed."""

import math

import numpy as np

from .buffer_statements import BufferStatements
from .control_ops import Assert, For
from .control_statements import ControlStatements
from .ir import INDEX, broadcast, require, root, scalar
from .layout_ops import Collapse, Concat, Expand, InsertSlice, Pad, Prefix, Slice, Splat
from .linalg_ops import PRODUCTS, Nest
from .memory_ops import Input, Load, ReadElement, Scratch, Store, WriteElement
from .operands import ELEMENTS, MAX_SIZE, MAX_STEPS, MAX_WORK
from .row_statements import RowStatements
from .tile_ops import (
    RELATIONS,
    Axpy,
    Binary,
    Broadcast,
    Cast,
    Compare,
    Matmul,
    Print,
    Reduction,
    Relu,
    Select,
    Shared,
    Transpose,
    accumulator,
)
from .upstream_statements import UpstreamStatements

# These many seeds share a module and its options, whichever range is asked for.
BATCH = 25

# How often each kind of statement is tried. A kind is the method of its name.
WEIGHTS = {"binary": 8, "unary": 5, "memory": 5, "matmul": 5, "reduce": 4, "multiply_add": 2, "axpy": 3}
WEIGHTS |= {"layout": 4, "select": 1, "stretch": 1, "elements_alone": 1.5, "prefix": 0.5, "observe": 0.7}
WEIGHTS |= {"copy": 2, "linalg_on_views": 3, "odd_strides": 3, "exact_atomics": 1.5, "blank": 1.5}
WEIGHTS |= {"function": 3, "contraction": 1, "shift": 1, "division": 1, "overflow": 1, "extended": 0.7}
WEIGHTS |= {"conversion": 1.5, "booleans": 1.5, "unsigned_integers": 1, "nan_bits": 1}
WEIGHTS |= {"math_function": 4, "softmax": 0.7, "constants": 1.5, "reshape": 2, "pack": 1, "many_parts": 1}
WEIGHTS |= {"linalg_reduction": 2, "linalg_map": 1.5, "linalg_product": 1.5, "several_results": 2}
WEIGHTS |= {"convolution": 1.5, "pooling": 0.7}
WEIGHTS |= {"extreme": 2.5, "scan": 1, "gather": 1, "padded_load": 0.7, "normalization": 2}
# These are half as frequent inside a region, and stop at two deep.
REGION_WEIGHTS = {"for_loop": 2.5, "grid": 2.5, "while_loop": 0.7, "branch": 0.7, "map_rows": 0.7, "call": 2}
REGION_WEIGHTS |= {"extreme_loop": 2, "extreme_grid": 1, "parallel_loop": 1}
KINDS = sorted(WEIGHTS | REGION_WEIGHTS)
ON_CONSTANTS = """binary unary matmul reduce multiply_add layout select function contraction shift division
    conversion booleans math_function reshape linalg_reduction linalg_map linalg_product""".split()

# Either side of the vector lengths, the GPU's tiles, the panels and the lane order's blocks.
SMALL = [1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 13, 15, 16, 17]
MEDIUM = [31, 32, 33, 47, 63, 64, 65]
LARGE = [96, 127, 128, 129, 255, 256, 257, 258, 300, 511, 513]
LONG = [1023, 1025, 2049, 4095, 4096, 4097, 8192, 8200, 12289]
# Choices of m, k and n that make several panels, or several groups of rows.
PANELLED = [([31, 32, 33, 47, 65], [255, 256, 257, 300, 513], [129, 255, 256, 257, 300, 513])] * 3
PANELLED += [([1024, 1025, 1100], [65, 257], [7, 9, 17]), ([5, 9, 17], [257, 513], [257, 513])]
MAX_LARGE_WORK = 6_000_000


class Generator(BufferStatements, ControlStatements, RowStatements, UpstreamStatements):
    def __init__(self, seed, kinds):
        super().__init__(seed)
        self.kinds, self.program.has_tile_numerics = kinds, has_tile_numerics(seed)
        self.program.tensor_cores = tensor_cores(seed)
        self.extents = [self.pick(SMALL * 2 + MEDIUM * 2 + LARGE[:4] + [0, 0]) for _ in range(3)]
        if self.chance(0.15):
            # Unit and equal extents give indexing maps their special cases.
            self.extents = [1, self.pick([2, 3, 4, 8])]

    def generate(self):
        openings = [self.fresh] * 90 + [self.large_matmul] * 12 + [self.long_rows] * 10
        openings += [self.panelled_matmul] * 2 + [self.long_program, self.failing_division]
        opening = self.fresh if self.kinds else self.pick(openings)
        while not self.attempt(opening):
            pass
        if opening != self.failing_division:
            self.statements(self.rng.integers(1, 7) if opening == self.fresh else self.rng.integers(3))
        self.choose_results()
        self.program.check()
        return self.program

    def choose_results(self):
        ops = list(self.program.walk())
        used = {value for op in ops for value in op.operands}
        used |= {value for block in self.program.blocks() for value in block.results}
        values = self.known(lambda t: t.kind != "memref")
        share = self.pick([0.02, 0.02, 0.3])
        odds = [0.02 if isinstance(value.op, Input) else share if value in used else 0.95 for value in values]
        results = [value for value, probability in zip(values, odds) if self.chance(probability)]
        if not self.program.written():
            results = results or values[-1:] * (not self.outputs)
        elif any(op.regions for op in ops):
            # An extent that comes out of a loop may be known only after a write, which is refused.
            results = [self.static(value) for value in results]
        self.program.results = results + self.outputs

    def statements(self, count):
        weights = WEIGHTS | {
            name: weight * max(2 - self.depth, 0) / 2 for name, weight in REGION_WEIGHTS.items()
        }
        names = [name for name in self.kinds or weights if weights[name]]
        odds = np.array([weights[name] for name in names], float)
        for _ in range(count if names else 0):
            for name in self.rng.choice(names, 20, p=odds / odds.sum()):
                if self.attempt(getattr(self, name), self.tile()):
                    break

    def constants(self, a):
        """Some statements that depend on no argument, and so may be computed when compiling."""
        require(not self.takes_only_constants and a.type.size < 2000)
        saved = self.pool, self.dynamic_share
        self.pool, self.dynamic_share, self.takes_only_constants = [], 0, True
        try:
            self.new_tile(self.type_for(a.type.element, a.type.shape))
            for _ in range(self.pick([1, 2, 3])):
                self.attempt(getattr(self, self.pick(ON_CONSTANTS)), self.tile())
            weights = self.tile()
        finally:
            (self.pool, self.dynamic_share), self.takes_only_constants = saved, False
        self.pool.append(weights)
        self.attempt(self.pick([self.binary, self.binary, self.matmul]), weights)

    def fresh(self):
        shape = [self.pick(self.extents) for _ in range(self.pick([1] * 6 + [2] * 20 + [3, 3, 0]))]
        shape = [self.pick([1, 2, 3]) for _ in range(self.pick([0] * 10 + [1, 1, 2]))] + shape
        if math.prod(shape) > MAX_SIZE // 4:
            shape = shape[-1:]
        self.new_tile(self.type_for(self.elements[0], shape))

    def long_program(self):
        """Enough loop nests for a back end to move some into functions."""
        self.fresh()
        require(self.tile().type.size < 300)
        self.statements(20)

    def failing_division(self):
        """It stands alone, since the failure may come before or after any other effect."""
        self.fresh()
        self.outputs.append(self.division(self.tile(), may_fail=True))
        self.pool.clear()

    def long_rows(self):
        shape = [self.pick(LARGE + LONG), self.pick(SMALL + MEDIUM)][: self.pick([1, 2, 2])]
        require(math.prod(shape) <= MAX_SIZE)
        a = self.new_tile(self.type_for(self.elements[0], shape[:: self.pick([1, -1, -1])]))
        self.pick([self.reduce, self.reduce, self.binary, self.extreme, self.normalization])(a)
        self.epilogue()

    def large_matmul(self):
        ranges = [LARGE, self.pick([LARGE, LARGE, MEDIUM, SMALL]), self.pick([MEDIUM, SMALL, SMALL, [1]])]
        m, k, n = (self.pick(ranges[i]) for i in self.rng.permutation(3))
        require(max(m * k, k * n, m * n) <= 2 * MAX_SIZE and m * k * n < MAX_LARGE_WORK // 4)
        self.layer(m, k, n)

    def panelled_matmul(self):
        self.layer(*map(self.pick, self.pick(PANELLED)))

    def layer(self, m, k, n):
        batch = [2] * self.chance(0.1)
        self.matmul(self.new_tile(self.type_for(self.elements[0], [*batch, m, k])), n, MAX_LARGE_WORK)
        self.epilogue()

    def epilogue(self):
        for _ in range(self.pick([0, 1, 1, 2, 3])):
            self.attempt(
                self.pick([self.binary, self.binary, self.multiply_add, self.unary, self.update]), self.tile()
            )

    def update(self, a):
        """Combines a tile with a buffer, which a back end may then read and write in one loop."""
        require(a.type.kind == "tensor" and not self.in_grid)
        buffer = self.new_buffer(a.type)
        self.emit(Store(buffer, self.binary(a, self.emit(Load(buffer)))))

    def multiply_add(self, a):
        """Two roundings, which a back end may be tempted to make one."""
        for name in ("mul", self.pick(["add", "add", "sub"])):
            a = self.binary(a, name=name)

    def unary(self, a):
        kind = self.pick([Relu, Relu, Cast, Cast, Cast, Transpose, Transpose, Shared])
        if kind is Shared and self.depth:
            # In a grid it takes the GPU's shared memory.
            require(not any(a.type.dynamic) and a.type.size <= 600)
        self.emit(Cast(a, element=self.pick(self.elements * 2 + ELEMENTS)) if kind is Cast else kind(a))

    def axpy(self, a):
        src, dest = (a, self.partner(a.type))[:: self.pick([1, -1])]
        whole = broadcast(src.type, dest.type)
        self.afford(math.prod(max(n, 1) for n in whole.shape) // max(dest.type.size, 1), MAX_STEPS)
        atomic = not a.type.is_float and self.chance(0.3)
        self.emit(Axpy(self.exactly(scalar(a.type.element)), src, dest, atomic=atomic))

    def select(self, a):
        relation = self.pick(list(RELATIONS))
        mask = self.emit(Compare(a, self.partner_or_scalar(a.type), relation=relation), pooled=False)
        sides = [self.pick([a, self.partner_or_scalar(mask.type.but(element=a.type.element))]) for _ in "tf"]
        if self.chance(0.3):
            sides = [self.cast(side, self.elements[1]) for side in sides]
        self.emit(Select(mask, *sides))

    def stretch(self, a):
        part = self.partner_or_scalar(a.type)
        self.emit((Splat if part.type.kind == "scalar" and self.chance(0.5) else Broadcast)(part, a))

    def reduce(self, a):
        operands = [a, self.partner(a.type)][:: self.pick([1, -1])] if self.chance(0.6) else [a]
        whole = broadcast(*(operand.type for operand in operands))
        axis = self.pick([None, *range(whole.rank), *range(whole.rank)[-1:]])
        self.afford(whole.size // 64 if axis in (None, whole.rank - 1) else whole.shape[axis], MAX_STEPS)
        result = self.emit(Reduction(*operands, axis=axis, keeps=axis is not None and self.chance(0.2)))
        if result.type.kind == "scalar" and self.chance(0.5):
            self.binary(a, self.cast(result, a.type.element))

    def matmul(self, a, n=None, limit=MAX_WORK):
        require(a.type.rank > 1)
        n, element = self.pick(self.extents) if n is None else n, a.type.element
        self.afford(a.type.size * n, limit // (4 if element == "f64" else 1))
        is_left = limit > MAX_WORK or self.chance(0.7)
        shape = (a.type.shape[-1], n) if is_left else (n, a.type.shape[-2])
        self.afford(shape[not is_left], MAX_STEPS)
        batch = self.pick([(), (), a.type.shape[:-2] or (2,) * self.chance(0.2), (1,) * self.chance(0.3)])
        other = (
            self.exactly(self.type_for(element, batch + shape, True)) if batch else self.like(element, shape)
        )
        operands = [a, other][:: 1 if is_left else -1]
        product = Matmul(*operands).type
        if product.rank == 2 and self.chance(0.12):
            operands.append(self.like(element, product.shape))
            return self.emit(Nest(*operands, name="matmul", form=PRODUCTS["matmul"], body="product"))
        if self.chance(0.3):
            operands.append(self.partner(product.but(element=accumulator(element))))
        elif self.chance(0.1) and not (self.in_grid or self.takes_only_constants):
            buffer = self.new_buffer(product)
            return self.emit(Store(buffer, self.emit(Matmul(*operands, self.emit(Load(buffer))))))
        self.emit(Matmul(*operands))

    def layout(self, a):
        require(a.type.rank > 0)
        kind = self.pick([Slice, Slice, InsertSlice, Collapse, Collapse, Expand, Pad, Concat, None])
        dim = int(self.rng.integers(a.type.rank))
        if kind in (Slice, InsertSlice):
            cuts = self.cuts(a.type.shape)
            part = self.emit(Slice(a, **cuts), pooled=kind is Slice)
            if kind is InsertSlice:
                new = self.binary(part) if self.chance(0.6) else self.exactly(part.type)
                self.emit(InsertSlice(a, self.fit(new, part), **cuts))
        elif kind is Collapse:
            self.emit(Collapse(a, dim=max(dim - 1, 0)))
        elif kind is Expand:
            factor = self.pick([f for f in (1, 2, 3, 4, 8) if a.type.shape[dim] % f == 0])
            self.emit(Expand(a, dim=dim, factor=factor, inner=self.chance(0.5)))
        elif kind is Pad:
            widths = [(self.pick([0, 1, 2]), self.pick([0, 0, 3])) for _ in a.type.shape]
            hidden = self.chance(self.dynamic_share / 2)
            self.emit(Pad(a, self.exactly(scalar(a.type.element)), widths=widths, hidden=hidden))
        elif kind is Concat:
            require(a.type.size < MAX_SIZE // 2)
            self.emit(Concat(a, self.exactly(a.type), dim=dim))
        else:
            self.retyped(a, tuple(self.chance(0.5) for _ in a.type.shape))

    def prefix(self, a):
        """Tiles whose extents differ between iterations."""
        rows = self.emit(Prefix(a, self.offset()), pooled=False)
        self.afford(a.type.shape[0], MAX_STEPS // 8)
        if self.depth < 2 and self.chance(0.5):
            bounds = [self.number(0), self.trip_count(), self.number(1)]
            with self.region([INDEX, rows.type]) as region:
                old = self.pool.pop()
                new = self.emit(Binary(old, self.exactly(scalar(a.type.element)), name="sub"), pooled=False)
                new = Concat(new, old, dim=0) if self.chance(0.5) else Prefix(new, self.offset())
                region.results = [self.emit(new)]
            rows = self.emit(For(*bounds, rows, regions=[region]), pooled=False)
        terms = self.emit(Binary(rows, rows, name="mul"), pooled=False)
        self.emit(Reduction(*[terms, rows][: self.pick([1, 2])], axis=self.pick([0, None])))

    def memory(self, a):
        if self.chance(0.15):
            name = "alloc" if self.depth or any(a.type.dynamic) or self.chance(0.7) else "alloca"
            self.emit(Scratch(a, name=name))
        buffer = self.buffer(a.type)
        at = self.offsets(buffer, a.type)
        if self.chance(0.7):
            loaded = self.emit(Load(buffer, *at, shape=a.type.shape))
            a = self.binary(a, loaded) if self.chance(0.7) else self.pick([a, loaded])
        if self.chance(0.75):
            buffer = buffer if self.chance(0.8) else self.buffer(a.type)
            require(not self.in_grid or root(buffer) in self.block.ops and isinstance(root(buffer), Scratch))
            self.store(buffer, a, at if self.chance(0.5) else self.offsets(buffer, a.type))

    def elements_alone(self, a):
        source, target = (self.pick([a, self.buffer(a.type)]) for _ in "st")
        number = self.emit(ReadElement(source, hidden=self.chance(0.5)))
        if self.chance(0.5):
            number = self.binary(number, self.exactly(number.type))
        require(target is a or not self.in_grid)
        if target is not a and self.chance(0.5):
            self.modify(target, number)
        else:
            self.emit(WriteElement(target, number, hidden=self.chance(0.5)))

    def observe(self, a):
        require(not self.in_grid)
        self.emit(Print(a) if a.type.size < 200 and self.chance(0.6) else Assert(self.condition()))


def has_tile_numerics(seed):
    return seed // BATCH % 4 == 2


def tensor_cores(seed):
    return {1: "ampere", 5: "hopper"}.get(seed // BATCH % 8, "")


def generate(seed, kinds=None):
    """`kinds` names the statements to use, and is otherwise all."""
    return Generator(seed, kinds).generate()
