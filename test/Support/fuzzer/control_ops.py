"""Indices, loops, branches and grids."""

import itertools
from collections import defaultdict

import numpy as np

from .ir import FLAG, INDEX, CallFailed, Op, join, require, root, scalar, types
from .memory_ops import Input
from .tile_ops import require_tiles


class Number(Op):
    def infer(self):
        return INDEX

    def text(self, out):
        if not self.hidden:
            return f"arith.constant {self.number} : index"
        out.arguments.append((self.results[0], np.array(self.number, "i8")))

    def compute(self):
        return self.number


class Extent(Op):
    def infer(self, array):
        require(self.dim < array.rank)
        return INDEX

    def text(self, out, array):
        return f"{array.type.kind}.dim {array}, {out.index(self.dim)} : {array.type}"

    def compute(self, array):
        return array.shape[self.dim]


class Affine(Op):
    def infer(self, index):
        require(index == INDEX)
        return INDEX

    def text(self, out, index):
        return f"affine.apply affine_map<(i) -> (i * {self.scale} + {self.shift})>({index})"

    def compute(self, index):
        return index * self.scale + self.shift


class LowBits(Op):
    """An index from 0 to 3 that depends on data."""

    def infer(self, number):
        require(number == scalar("i32"))
        return INDEX

    def text(self, out, number):
        index = out.temporary(f"arith.index_cast {number} : i32 to index")
        return f"arith.andi {index}, {out.index(3)} : index"

    def compute(self, number):
        return int(number) & 3


class Below(Op):
    compute = staticmethod(np.less)

    def infer(self, a, b):
        require(a == b == INDEX)
        return FLAG

    def text(self, out, a, b):
        return f"arith.cmpi slt, {a}, {b} : index"


class Assert(Op):
    is_observable = True

    def infer(self, condition):
        require(condition == FLAG)

    def text(self, out, condition):
        return f'cf.assert {condition}, "stopped"'

    def run(self, frame, condition):
        if not condition:
            raise CallFailed
        return []


class RegionOp(Op):
    def start(self, out, head):
        out.line(f"{join(self.results)} = {head} {{" if self.results else f"{head} {{")

    def body(self, out, region, ends=None):
        """Prints the ops, and then a yield of `ends`."""
        out.depth += 1
        out.block(region)
        if ends:
            out.line(f"scf.yield {join(ends)} : {types(ends)}")
        out.depth -= 1


def bound(arguments, inits):
    return join(f"{argument} = {init}" for argument, init in zip(arguments, inits))


class For(RegionOp):
    def infer(self, start, end, step, *inits):
        require(start == end == step == INDEX and self.regions[0].retype([INDEX, *inits]) == list(inits))
        return list(inits)

    def text(self, out, start, end, step, *inits):
        (region,) = self.regions
        counter = out.name(*region.arguments)
        carried = f" iter_args({bound(region.arguments[1:], inits)}) -> ({types(inits)})" * bool(inits)
        self.start(out, f"scf.for {counter} = {start} to {end} step {step}{carried}")
        self.body(out, region, region.results)
        out.line("}")

    def run(self, frame, start, end, step, *state):
        require(step > 0)
        for counter in range(start, end, step):
            state = self.regions[0].run(frame, counter, *state)
        return state


class While(RegionOp):
    """Runs while its first region says so, at most `limit` times. Both regions change the carried values."""

    def infer(self, limit, *inits):
        before, after = (region.retype([INDEX, *inits]) for region in self.regions)
        require(limit == INDEX and before == [*inits, FLAG] and after == list(inits))
        return list(inits)

    def text(self, out, limit, *inits):
        before, after = self.regions
        zero, one, count = out.index(0), out.index(1), out.temporary()
        out.name(*before.arguments, *after.arguments)
        signature = types(before.arguments)
        head = f"scf.while ({bound(before.arguments, [zero, *inits])}) : ({signature}) -> ({signature})"
        out.line(f"{join([count, *self.results])} = {head} {{")
        self.body(out, before)
        out.depth += 1
        early = out.temporary(f"arith.cmpi slt, {before.arguments[0]}, {limit} : index")
        more = out.temporary(f"arith.andi {early}, {before.results[-1]} : i1")
        out.line(f"scf.condition({more}) {join(before.arguments[:1] + before.results[:-1])} : {signature}")
        out.depth -= 1
        out.line(f"}} do {{ ^bb0({join(f'{value}: {value.type}' for value in after.arguments)}):")
        out.depth += 1
        following = out.temporary(f"arith.addi {after.arguments[0]}, {one} : index")
        out.depth -= 1
        self.body(out, after, [following, *after.results])
        out.line("}")

    def run(self, frame, limit, *state):
        for counter in itertools.count():
            *state, more = self.regions[0].run(frame, counter, *state)
            if not (more and counter < limit):
                return state
            state = self.regions[1].run(frame, counter, *state)


class If(RegionOp):
    def infer(self, condition):
        then, otherwise = (region.retype() for region in self.regions)
        require(condition == FLAG and then == otherwise)
        return then

    def text(self, out, condition):
        self.start(out, f"scf.if {condition}" + f" -> ({types(self.results)})" * bool(self.results))
        for region, end in zip(self.regions, ["} else {", "}"]):
            self.body(out, region, region.results)
            out.line(end)

    def run(self, frame, condition):
        return self.regions[not condition].run(frame)


def require_independent(region, steps):
    """No iteration may touch what another writes, unless both add atomically."""
    ops, accesses = list(region.walk()), defaultdict(list)
    require(not any(op.is_observable for op in ops))
    for op in ops:
        if op.access:
            accesses[root(op.operands[0])].append(op)
    for memory, users in accesses.items():
        is_private = memory in ops and not isinstance(memory, Input)
        if is_private or {op.access for op in users} in ({"read"}, {"add"}):
            continue
        for op in users:
            offsets, shape = getattr(op, "window", ([], ()))
            require(op.operands[0] is users[0].operands[0] and offsets == region.arguments)
            require(all(n <= step for n, step in zip(shape, steps)))


class Grid(RegionOp):
    """An `scf.forall` over windows that are `steps` apart."""

    def infer(self, *ends):
        self.regions[0].retype()
        require(all(end == INDEX for end in ends))
        require_independent(self.regions[0], self.steps)

    def text(self, out, *ends):
        (region,) = self.regions
        out.name(*region.arguments)
        bounds = f"({join([0] * len(ends))}) to ({join(ends)}) step ({join(self.steps)})"
        self.start(out, f"scf.forall ({join(region.arguments)}) = {bounds}")
        self.body(out, region)
        out.line("}")

    def run(self, frame, *ends):
        for corner in itertools.product(*(range(0, end, step) for end, step in zip(ends, self.steps))):
            self.regions[0].run(frame, *corner)
        return []

    def resize(self, new_extent):
        self.steps = tuple(max(new_extent(step), 1) for step in self.steps)


class MapRows(RegionOp):
    """An `scf.forall` that builds a tile from the rows of another."""

    def infer(self, a):
        require_tiles(a)
        require(a.rank > 1 and a.shape[0] > 0 and (0, False) not in a.dims)
        row = a.with_dims(a.dims[1:])
        require(self.regions[0].retype([INDEX, row]) == [row])
        require_independent(self.regions[0], ())
        return a

    def text(self, out, a):
        (region,), (count, *sizes), shared = self.regions, out.extents(a), out.temporary()
        counter, row = out.name(*region.arguments), region.arguments[1]
        window = f"[{join([counter] + [0] * len(sizes))}] [{join([1, *sizes])}] {[1] * a.type.rank}"
        self.start(out, f"scf.forall ({counter}) in ({count}) shared_outs({shared} = {a}) -> ({a.type})")
        out.line(f"  {row} = tensor.extract_slice {shared}{window} : {a.type} to {row.type}")
        self.body(out, region)
        insertion = f"{region.results[0]} into {shared}{window} : {row.type} into {a.type}"
        out.line(f"  scf.forall.in_parallel {{ tensor.parallel_insert_slice {insertion} }}")
        out.line("}")

    def run(self, frame, a):
        return [np.stack([self.regions[0].run(frame, i, row)[0] for i, row in enumerate(a)])]
