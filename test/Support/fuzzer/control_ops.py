"""Indices, loops, branches, calls and grids."""

import itertools
from collections import defaultdict

import numerics
import numpy as np

from .functions import apply, combiners_for
from .ir import FLAG, INDEX, CallFailed, Op, join, makers, require, root, scalar, types
from .memory_ops import Input
from .tile_ops import require_tiles

# The shrinker may leave bounds that the evaluator could not wait for.
MOST_TRIPS = 200


class Number(Op):
    element = "index"

    def infer(self):
        return scalar(self.element)

    def text(self, out):
        if not self.hidden:
            return f"arith.constant {self.number} : {self.element}"
        out.arguments.append((self.results[0], self.compute()))

    def compute(self):
        return np.array(self.number, numerics.ALL_TYPES[self.element])


class IndexBits(Op):
    compute = staticmethod(np.asarray)

    def infer(self, index):
        require(index == INDEX)
        return scalar("i64")

    def text(self, out, index):
        return f"arith.index_cast {index} : index to i64"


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

    def body(self, out, region, ends=None, dialect="scf"):
        """Prints the ops, and then a yield of `ends`."""
        out.depth += 1
        out.block(region)
        if ends:
            out.line(f"{dialect}.yield {join(ends)} : {types(ends)}")
        out.depth -= 1


def bound(arguments, inits):
    return join(f"{argument} = {init}" for argument, init in zip(arguments, inits))


def counters(start, end, step, is_unsigned=False):
    """The values below the end in exact arithmetic, in the bounds' type."""
    require(step > 0)
    first, last = (int(n) % 256**n.itemsize if is_unsigned else int(n) for n in (start, end))
    require(last - first <= MOST_TRIPS * int(step))
    return [np.array(n % 2**64, "u8").astype(start.dtype) for n in range(first, last, int(step))]


class For(RegionOp):
    """Its `form` is "scf.for", "scf.for unsigned" or "affine.for"."""

    form = "scf.for"

    def infer(self, start, end, step, *inits):
        require(start == end == step and start.kind == "scalar" and not start.is_float)
        require(self.regions[0].retype([start, *inits]) == list(inits))
        if self.form == "affine.for":
            require(start == INDEX and all(isinstance(each.op, Number) for each in self.operands[:3]))
        return list(inits)

    def text(self, out, start, end, step, *inits):
        (region,), dialect = self.regions, self.form.split(".")[0]
        counter = out.name(*region.arguments)
        carried = f" iter_args({bound(region.arguments[1:], inits)}) -> ({types(inits)})" * bool(inits)
        head = f"{counter} = {start} to {end} step {step.op.number if dialect == 'affine' else step}{carried}"
        self.start(out, f"{self.form} {head}" + f" : {start.type}" * (start.type != INDEX))
        self.body(out, region, region.results, dialect)
        out.line("}")

    def run(self, frame, start, end, step, *state):
        for counter in counters(start, end, step, self.form.endswith("unsigned")):
            state = self.regions[0].run(frame, counter, *state)
        return state


class Sweep(RegionOp):
    """An `scf.forall`. Its first operands are the starts, then the ends, then the steps."""

    def split(self, operands):
        rank = len(self.regions[0].arguments)
        return [operands[i * rank : (i + 1) * rank] for i in range(3)], operands[3 * rank :]

    def infer(self, *bounds):
        self.regions[0].retype()
        require(all(each == INDEX for each in bounds))
        require_independent(self.regions[0], ())

    def ranges(self, out, bounds):
        out.name(*self.regions[0].arguments)
        return "({}) = ({}) to ({}) step ({})".format(*map(join, [self.regions[0].arguments, *bounds]))

    def text(self, out, *operands):
        self.start(out, f"scf.forall {self.ranges(out, self.split(operands)[0])}")
        self.body(out, self.regions[0])
        out.line("}")

    def iterations(self, frame, bounds):
        return (self.regions[0].run(frame, *at) for at in itertools.product(*map(counters, *bounds)))

    def run(self, frame, *operands):
        list(self.iterations(frame, self.split(operands)[0]))
        return []


class Parallel(Sweep):
    """An `scf.parallel`, which runs in order. Each init after the bounds has an arith op in `combiners`."""

    def infer(self, *operands):
        bounds, inits = self.split(operands)
        require(all(each == INDEX for each in sum(bounds, ())) and self.regions[0].retype() == list(inits))
        require(
            all(t.kind == "scalar" and name in combiners_for(t) for t, name in zip(inits, self.combiners))
        )
        return list(inits)

    def text(self, out, *operands):
        (region,), (bounds, inits) = self.regions, self.split(operands)
        carried = f" init ({join(inits)}) -> ({types(inits)})" * bool(inits)
        self.start(out, f"scf.parallel {self.ranges(out, bounds)}{carried}")
        self.body(out, region)
        blocks = []
        for init, name in zip(inits, self.combiners):
            a, b, c, t = *(out.temporary() for _ in range(3)), init.type
            body = f"{c} = arith.{name} {a}, {b} : {t} scf.reduce.return {c} : {t}"
            blocks.append(f"{{ ^bb0({a}: {t}, {b}: {t}): {body} }}")
        if inits:
            out.line(f"  scf.reduce({join(region.results)} : {types(inits)}) {join(blocks)}")
        out.line("}")

    def run(self, frame, *operands):
        bounds, state = self.split(operands)
        for terms in self.iterations(frame, bounds):
            state = [apply(f"arith.{name}", a, b) for name, a, b in zip(self.combiners, state, terms)]
        return state


class Call(RegionOp):
    """Calls a private function `times` times, on its own results. What else its body uses is passed too."""

    def infer(self, *inits):
        require(self.regions[0].retype(inits) == list(inits))
        return list(inits)

    def text(self, out, *state):
        (region,), outside = self.regions, (out.lines, out.depth)
        out.name(*region.arguments)
        out.lines, out.depth, known = [], 1, len(out.arguments)
        out.block(region)
        out.line(f"return {join(region.results)} : {types(region.results)}")
        body, (out.lines, out.depth) = out.lines, outside

        used = [value for op in region.walk() for value in op.operands]
        used += [value for block in region.blocks() for value in block.results]
        own = {value for op in region.walk() for value in op.results}
        own |= {value for block in region.blocks() for value in block.arguments}
        passed = [value for value in dict.fromkeys(used) if value not in own]
        passed += [value for value, _ in out.arguments[known:]]

        symbol, parameters = f"{out.symbol}_{out.temporary().name[1:]}", region.arguments + passed
        declared = join(f"{each}: {each.type}" for each in parameters)
        out.globals += [f"func.func private @{symbol}({declared}) -> ({types(state)}) {{", *body, "}"]
        signature = f"({types(parameters)}) -> ({types(state)})"
        for remaining in reversed(range(self.times)):
            results = [out.temporary() for _ in state] if remaining else self.results
            out.line(f"{join(results)} = func.call @{symbol}({join([*state, *passed])}) : {signature}")
            state = results

    def run(self, frame, *state):
        for _ in range(self.times):
            state = self.regions[0].run(frame, *state)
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
        for buffer, access in op.accesses():
            accesses[root(buffer)].append((op, buffer, access))
    for memory, users in accesses.items():
        is_private = memory in ops and not isinstance(memory, Input)
        if is_private or {access for _, _, access in users} in ({"read"}, {"add"}):
            continue
        for op, buffer, _ in users:
            offsets, shape = getattr(op, "window", ([], ()))
            require(steps and buffer is users[0][1] and offsets == region.arguments)
            require(all(n <= step for n, step in zip(shape, steps)))
            require(not any(maker.may_repeat for maker in makers(buffer)))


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
