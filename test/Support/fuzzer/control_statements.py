"""Statements with regions: loops, branches, calls and grids."""

import math

from .control_ops import Call, Extent, For, Grid, If, IndexBits, MapRows, Number, Parallel, Sweep, While
from .functions import combiners_for
from .ir import INDEX, require, root, scalar
from .layout_ops import Splat
from .memory_ops import Load, Modify, ReadElement, Scratch, Store
from .operands import MAX_SIZE, Operands
from .tile_ops import Binary
from .upstream_ops import width

MOST_EXTREME_TRIPS = 11


class ControlStatements(Operands):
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
        is_affine = all(isinstance(each.op, Number) for each in bounds) and self.chance(0.3)
        self.emit(For(*bounds, *inits, form="affine.for" if is_affine else "scf.for", regions=[region]))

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
        require(a.type.rank > 1)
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

    def call(self, a):
        inits, times = self.carried(a), self.pick([1, 1, 2])
        with self.region([init.type for init in inits], times) as region:
            region.results = self.body(region.arguments)
        self.emit(Call(*inits, times=times, regions=[region]))

    def extreme_bounds(self, element, is_unsigned=False):
        """A start, an end and a step that make few trips, though a counter or a difference may overflow."""
        half = 2 ** (width(element) - 1)
        low, high = (0, 2 * half - 1) if is_unsigned else (-half, half - 1)
        fraction = int(half * self.rng.uniform(0.1, 0.99))
        step = self.pick([1, 2, 3, 7, half // 2, half - 1, fraction, fraction])
        near = self.pick([0, 0, 1, 2, step // 2])
        end = self.pick([high - near] * 5 + [low + near, 10, (low + high) // 2 + 1 + near])
        start = max(low, end - int(step * self.rng.uniform(0, MOST_EXTREME_TRIPS - 1)) - 1)
        start, end = self.pick([(start, end)] * 6 + [(end, start), (max(start, 1), end)])
        hides = self.pick([0, 0.5, 1, 1])
        return [
            self.emit(
                Number(number=(n + half) % (2 * half) - half, element=element, hidden=self.chance(hides)),
                pooled=False,
            )
            for n in (start, end, step)
        ]

    def counter_bits(self, counter):
        """Takes a counter out of the pool, since an offset made from it could overflow."""
        self.pool.remove(counter)
        return self.emit(IndexBits(counter)) if counter.type == INDEX else self.cast(counter, "i64")

    def mix(self, state, number):
        """A hash that tells apart the numbers, their count and their order."""
        tripled = self.emit(
            Binary(state, self.emit(Number(number=3, element="i64", hidden=False)), name="mul")
        )
        return self.emit(Binary(tripled, number, name="add"))

    def extreme_loop(self, a):
        self.afford(MOST_EXTREME_TRIPS, 50)
        element = self.pick(["i8", "i16", "i32", "i64", "index"])
        form = self.pick(["scf.for", "scf.for", "scf.for unsigned"] + ["affine.for"] * (element == "index"))
        bounds = self.extreme_bounds(element, form.endswith("unsigned"))
        inits = [self.exactly(scalar("i64"))] + [a] * (a.type.size < MAX_SIZE // 20 and self.chance(0.4))
        with self.region([scalar(element)] + [init.type for init in inits], MOST_EXTREME_TRIPS) as region:
            counter, state, *tiles = region.arguments
            region.results = [self.mix(state, self.counter_bits(counter))] + (
                self.body(tiles, 1) if tiles else []
            )
        self.emit(For(*bounds, *inits, form=form, regions=[region]))

    def extreme_grid(self, a):
        """Each iteration adds a hash of its place to one buffer."""
        rank = self.pick([1, 1, 2])
        self.afford(MOST_EXTREME_TRIPS**rank, MOST_EXTREME_TRIPS**2)
        bounds = [
            each for group in zip(*(self.extreme_bounds("index") for _ in range(rank))) for each in group
        ]
        totals = self.new_buffer(self.type_for("i64", [self.pick([1, 3, 8])]))
        model, state = self.emit(Load(totals), pooled=False), self.exactly(scalar("i64"))
        with self.region([INDEX] * rank, is_grid=True) as region:
            for counter in region.arguments:
                state = self.mix(state, self.counter_bits(counter))
            self.emit(Store(totals, self.emit(Splat(state, model)), access="add"))
        self.emit(Sweep(*bounds, regions=[region]))

    def parallel_loop(self, a):
        """Reduces some of a tile's elements, and may combine them into a buffer too."""
        rank, number = self.pick([1, 1, 2]), scalar(a.type.element)
        self.afford(MOST_EXTREME_TRIPS**rank, MOST_EXTREME_TRIPS**2)
        ranges = [
            self.extreme_bounds("index")
            if self.chance(0.2)
            else [self.number(self.pick(each)) for each in ([0, 0, 1, -2], [0, 1, 4, 9], [1, 1, 2])]
            for _ in range(rank)
        ]
        inits = [self.exactly(number) for _ in range(self.pick([0, 1, 1, 2]))]
        modifies = not self.in_grid and self.chance(0.5 if inits else 1)
        require(inits or modifies)
        buffer = self.new_buffer(self.type_for(number.element, [self.pick([1, 2, 5])])) if modifies else None
        with self.region([INDEX] * rank) as region:
            terms = [
                self.emit(ReadElement(a, counter, hidden=self.chance(0.5))) for counter in region.arguments
            ]
            terms.append(self.binary(terms[0], terms[-1]))
            if modifies:
                terms.append(self.modify(buffer, terms[-1], region.arguments[-1]))
            region.results = [self.pick(terms) for _ in inits]
        combiners = [self.pick(combiners_for(number)[:1] * 3 + combiners_for(number)) for _ in inits]
        self.emit(Parallel(*sum(zip(*ranges), ()), *inits, combiners=combiners, regions=[region]))

    def modify(self, buffer, number, *counter):
        name = self.pick(["assign", *combiners_for(number.type)])
        return self.emit(Modify(buffer, number, *counter, name=name, hidden=self.chance(0.5)))
