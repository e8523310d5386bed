"""Makes a valid program from a seed."""

import math

from . import arrays
from .control_ops import Assert, Extent, For, Grid, If, MapRows, While
from .ir import INDEX, Invalid, broadcast, require, root, scalar
from .layout_ops import Collapse, Concat, Expand, InsertSlice, Pad, Prefix, Slice, Splat
from .memory_ops import Input, Load, ReadElement, Scratch, Store, WriteElement
from .operands import ELEMENTS, Operands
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
from .upstream_ops import COMBINERS, Convolve, Function, Permute, PlainMatmul, Ramp, Reduce, functions_for

# Either side of the vector lengths, the GPU's tiles, the panels and the lane order's blocks.
SMALL = [1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 13, 15, 16, 17]
MEDIUM = [31, 32, 33, 47, 63, 64, 65]
LARGE = [96, 127, 128, 129, 255, 256, 257, 258, 300, 511, 513]
LONG = [1023, 1025, 2049, 4095, 4096, 4097, 8192, 8200, 12289]
# Choices of m, k and n that make several panels, or several groups of rows.
PANELLED = [([31, 32, 33, 47, 65], [255, 256, 257, 300, 513], [129, 255, 256, 257, 300, 513])] * 3
PANELLED += [([1024, 1025, 1100], [65, 257], [7, 9, 17]), ([5, 9, 17], [257, 513], [257, 513])]
# In multiply-adds, elements, and steps of the evaluator's loops.
MAX_WORK, MAX_LARGE_WORK, MAX_SIZE, MAX_STEPS = 150_000, 6_000_000, 40_000, 600


class Generator(Operands):
    def __init__(self, seed):
        super().__init__(seed)
        self.extents = [self.pick(SMALL * 2 + MEDIUM * 2 + LARGE[:4] + [0, 0]) for _ in range(3)]
        if self.chance(0.15):
            # Unit and equal extents give indexing maps their special cases.
            self.extents = [1, self.pick([2, 3, 4, 8])]

    def generate(self):
        openings = [self.fresh] * 39 + [self.large_matmul] * 10 + [self.long_rows] * 8
        opening = self.pick(openings + [self.panelled_matmul] * 2 + [self.long_program])
        while not self.attempt(opening):
            pass
        self.statements(self.rng.integers(1, 9) if opening == self.fresh else self.rng.integers(4))
        self.choose_results()
        self.program.check()
        return self.program

    def attempt(self, make, *operands):
        """Takes back a statement that turns out invalid or too costly."""
        marks = len(self.block.ops), len(self.pool)
        try:
            make(*operands)
            return True
        except Invalid:
            del self.block.ops[marks[0] :], self.pool[marks[1] :]
            return False

    def afford(self, amount, limit):
        require(amount * self.repeats <= limit)

    def choose_results(self):
        ops = list(self.program.walk())
        used = {value for op in ops for value in op.operands}
        used |= {value for block in self.program.blocks() for value in block.results}
        values = self.known(lambda t: t.kind != "memref")
        share = self.pick([0.02, 0.02, 0.3])
        odds = [0.02 if isinstance(value.op, Input) else share if value in used else 0.95 for value in values]
        results = [value for value, probability in zip(values, odds) if self.chance(probability)]
        if not self.program.written():
            results = results or values[-1:]
        elif any(op.regions for op in ops):
            # An extent that comes out of a loop may be known only after a write, which is refused.
            results = [self.static(value) for value in results]
        self.program.results = results

    def statements(self, count):
        kinds = [self.binary] * 6 + [self.unary, self.memory, self.matmul] * 4 + [self.reduce] * 3
        kinds += [self.multiply_add] * 2
        kinds += [self.axpy, self.layout, self.upstream] * 3 + [
            self.select,
            self.stretch,
            self.elements_alone,
        ]
        if self.depth < 2:
            kinds += [self.for_loop, self.grid] * (2 - self.depth) + [
                self.pick([self.while_loop, self.branch])
            ]
        kinds += [self.pick([self.prefix, self.exact_atomics, self.map_rows, self.observe])] * 2
        for _ in range(count):
            while not self.attempt(self.pick(kinds), self.tile()):
                pass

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

    def long_rows(self):
        shape = [self.pick(LARGE + LONG), self.pick(SMALL + MEDIUM)][: self.pick([1, 2, 2])]
        require(math.prod(shape) <= MAX_SIZE)
        a = self.new_tile(self.type_for(self.elements[0], shape[:: self.pick([1, -1, -1])]))
        self.pick([self.reduce, self.reduce, self.binary])(a)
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

    def binary(self, a, b=None, name=None):
        b = b or self.partner_or_scalar(a.type)
        name = name or self.pick(["add", "sub", "mul", "max", "min"] + ["div"] * a.type.is_float)
        return self.emit(Binary(*[a, b][:: self.pick([1, 1, -1])], name=name))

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
        result = self.emit(Reduction(*operands, axis=axis))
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
            return self.emit(PlainMatmul(*operands, self.like(element, product.shape)))
        if self.chance(0.3):
            operands.append(self.partner(product.but(element=accumulator(element))))
        elif self.chance(0.1) and not self.in_grid:
            buffer = self.new_buffer(product)
            return self.emit(Store(buffer, self.emit(Matmul(*operands, self.emit(Load(buffer))))))
        self.emit(Matmul(*operands))

    def upstream(self, a):
        rank, way = a.type.rank, self.rng.random()
        if way < 0.4:
            name, (count, _) = self.pick(list(functions_for(a.type).items()))
            self.emit(Function(a, *(self.exactly(a.type) for _ in range(count - 1)), name=name))
        elif way < 0.62:
            require(rank > 0)
            dim, taps, step = int(self.rng.integers(rank)), self.pick([1, 2, 3, 5]), self.pick([1, 1, 2])
            if way < 0.5:
                return self.emit(Ramp(a, self.like(a.type.element, a.type.shape), dim=dim))
            require(taps <= a.type.shape[dim])
            shapes = (taps,), Convolve.shape_of(a.type.shape, taps, dim, step)
            self.emit(
                Convolve(a, *(self.like(a.type.element, shape) for shape in shapes), dim=dim, step=step)
            )
        elif way < 0.75:
            self.emit(Permute(a, order=self.rng.permutation(rank).tolist()))
        else:
            dims = [i for i in range(rank) if self.chance(0.5)]
            require(dims)
            self.afford(math.prod(a.type.shape[i] for i in dims), MAX_STEPS)
            init = self.exactly(a.type.with_dims([d for i, d in enumerate(a.type.dims) if i not in dims]))
            self.emit(Reduce(a, init, dims=dims, combiner=self.pick(list(COMBINERS))))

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
            self.emit(Pad(a, self.exactly(scalar(a.type.element)), widths=widths))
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

    def offsets(self, buffer, tile):
        if buffer.type.shape == tile.shape and self.chance(0.5):
            return []
        return [self.offset() for _ in tile.shape]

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

    def store(self, buffer, tile, at):
        access = "add" if not tile.type.is_float and self.chance(0.3) else "write"
        self.emit(Store(buffer, self.static(tile) if at else tile, *at, access=access))

    def exact_atomics(self, a):
        """Every iteration adds to one buffer, in numbers that no order can round."""
        element = self.pick(["f32", "f32", "f64", "i8", "i16", "i32", "i64"])
        given = self.type_for(element, a.type.shape).but(kind="memref")
        start = arrays.small_integers(self.rng, given.shape, element)
        buffer = self.emit(Input(given=given, array=start), pooled=False)
        at = self.offsets(buffer, a.type)
        terms = self.emit(Cast(self.cast(self.static(a) if at else a, "i8"), element=element))
        self.emit(Store(buffer, terms, *at, access="add"))

    def elements_alone(self, a):
        source, target = (self.pick([a, self.buffer(a.type)]) for _ in "st")
        number = self.emit(ReadElement(source, hidden=self.chance(0.5)))
        if self.chance(0.5):
            number = self.binary(number, self.exactly(number.type))
        require(target is a or not self.in_grid)
        self.emit(WriteElement(target, number, hidden=self.chance(0.5)))

    def observe(self, a):
        require(not self.in_grid)
        self.emit(Print(a) if a.type.size < 200 and self.chance(0.6) else Assert(self.condition()))

    def body(self, carried, most=3):
        """Some statements, then a new value for each carried one. Those of one type may trade places."""
        self.statements(self.rng.integers(most + 1))
        ends = []
        for model in carried:
            fits = self.known(lambda t, model=model: t == model.type)
            if ends and self.chance(0.6) or self.chance(0.1):
                ends.append(self.pick(fits))
            elif self.chance(0.4) and fits[-1] is not model:
                ends.append(self.fit(self.binary(model, fits[-1]), model))
            else:
                ends.append(self.fit(self.tile(), model))
        return ends

    def carried(self, a):
        other = self.pick(
            [self.tile, lambda: self.exactly(a.type), lambda: self.exactly(scalar(a.type.element))]
        )
        return [other(), a] if self.chance(0.4) else [a]

    def trip_count(self):
        return self.from_data() if self.chance(0.1) else self.number(self.pick([0, 1, 2, 2, 3, 3, 3]))

    def for_loop(self, a):
        self.afford(a.type.size, MAX_SIZE // 3)
        inits = self.carried(a)
        bounds = [
            self.number(self.pick([0, 0, 0, -1])),
            self.trip_count(),
            self.number(self.pick([1, 1, 1, 2])),
        ]
        with self.region([INDEX] + [init.type for init in inits], repeats=3) as region:
            region.results = self.body(region.arguments[1:])
        self.emit(For(*bounds, *inits, regions=[region]))

    def while_loop(self, a):
        self.afford(a.type.size, MAX_SIZE // 3)
        inits, limit = self.carried(a), self.trip_count()
        argument_types = [INDEX] + [init.type for init in inits]
        with self.region(argument_types, repeats=4) as before:
            carried = before.arguments[1:]
            before.results = (self.body(carried, 1) if self.chance(0.3) else carried) + [self.condition()]
        with self.region(argument_types, repeats=3) as after:
            after.results = self.body(after.arguments[1:])
        self.emit(While(limit, *inits, regions=[before, after]))

    def branch(self, a):
        models, condition, regions = self.carried(a), self.condition(), []
        for most in (3, 1):
            with self.region() as region:
                region.results = self.body(models, most)
            regions.append(region)
        self.emit(If(condition, regions=regions))

    def map_rows(self, a):
        require(self.depth < 2 and a.type.rank > 1)
        self.afford(a.type.shape[0], 33)
        with self.region([INDEX, a.type.with_dims(a.type.dims[1:])], a.type.shape[0], is_grid=True) as region:
            region.results = self.body(region.arguments[1:])
        self.emit(MapRows(a, regions=[region]))

    def grid(self, a):
        """Each iteration updates its own window of one buffer, and reads what it likes of the others."""
        require(a.type.rank in (1, 2, 3))
        target = self.emit(Scratch(a, name="alloc")) if self.in_grid else self.buffer(a.type)
        steps = tuple(max(self.pick([n, n // 2 + 1, n // 3, 8, 16, 32]), 1) for n in target.type.shape)
        count = math.prod(-(-n // step) for n, step in zip(target.type.shape, steps))
        self.afford(count, 12)
        self.afford(count * math.prod(steps), MAX_SIZE)
        ends = [
            self.from_data() if self.chance(0.05) else self.emit(Extent(target, dim=dim), pooled=False)
            for dim in range(len(steps))
        ]
        source = self.new_buffer(target.type)
        with self.region([INDEX] * len(steps), count, is_grid=True) as region:
            self.pool = [v for v in self.pool if v.type.kind != "memref" or root(v) is not root(target)]
            at = region.arguments
            window = self.emit(Load(source, *at, shape=steps))
            if self.chance(0.6):
                self.binary(window, self.emit(Load(target, *at, shape=steps)))
            self.statements(self.rng.integers(4))
            self.store(target, self.fit(self.tile(), window), at)
        self.emit(Grid(*ends, steps=steps, regions=[region]))
        if self.in_grid or self.chance(0.3):
            self.emit(Load(target))


def generate(seed):
    return Generator(seed).generate()
