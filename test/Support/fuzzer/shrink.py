"""Makes a failing program smaller for as long as it fails in the same way."""

import copy
import itertools
from functools import partial

import numerics
import numpy as np

from .control_ops import Call, For, Grid, If, Number, Sweep, While
from .ir import Block, Invalid
from .job import HANGS, Case
from .layout_ops import Concat
from .memory_ops import Input

# Candidates that are compiled together.
GROUP = 6


def substitute(program, old, new):
    mapping = dict(zip(old, new))
    for block in program.blocks():
        block.results = [mapping.get(value, value) for value in block.results]
        for op in block.ops:
            op.operands = [mapping.get(value, value) for value in op.operands]


def replace_op(program, op, ops, results):
    block = next(block for block in program.blocks() if op in block.ops)
    position = block.ops.index(op)
    block.ops[position : position + 1] = ops
    substitute(program, op.results, results)


def remove_dead_ops(block, used):
    used.update(block.results)
    for op in block.ops[::-1]:
        if op.has_effects() or used.intersection(op.results):
            used.update(op.operands)
            for region in op.regions:
                remove_dead_ops(region, used)
        else:
            block.ops.remove(op)


def keep_results(positions, program, _):
    program.results = [program.results[i] for i in positions]


def stop_after(keeps_uses, program, op):
    """Returns the op's results, or with `keeps_uses` all that the rest of the program took."""
    end = program.ops.index(op) + 1
    rest = Block(ops=program.ops[end:], results=program.results)
    del program.ops[end:]
    taken = {value for later in rest.walk() for value in later.operands}
    taken.update(*(block.results for block in rest.blocks()))
    values = (
        [value for each in program.ops for value in each.results if value in taken]
        if keeps_uses
        else op.results
    )
    program.results = [v for v in values if v.type.kind != "memref" and v.type.element != "index"]


def replace_by_arrays(arrays, program, op):
    """Drops an op, and passes in what it gave."""
    inputs = [Input(given=value.type, array=array) for value, array in zip(op.results, arrays)]
    replace_op(program, op, inputs, [each.results[0] for each in inputs])


def replace_by_operand(position, program, op):
    replace_op(program, op, [], [op.operands[position]])


def drop_last_operand(program, op):
    op.operands.pop()


def run_once(position, program, op):
    """Puts a region's ops in the place of its loop or branch."""
    region = op.regions[position]
    zero = Number(
        number=0, hidden=False, element=op.operands[0].type.element if isinstance(op, For) else "index"
    )
    inits = op.operands[len(op.operands) - len(op.results) :] if isinstance(op, (For, While, Call)) else []
    substitute(program, region.arguments, zero.results * (len(region.arguments) - len(inits)) + inits)
    replace_op(program, op, [zero, *region.ops], region.results)


def assign(attributes, program, op):
    vars(op).update(attributes)


def resize(old, new, reach, program, _):
    """Extents up to `reach` from the old one, which may derive from it, move with it."""
    for op in program.walk():
        op.resize(lambda n: max(n - old + new, min(n, 1)) if abs(n - old) <= reach else n)


def structural_edits(case):
    program, count = case.program, len(case.program.results)
    for i in range(count if count > 1 else int(count and bool(program.written()))):
        yield partial(keep_results, [i][: count - 1]), None
        yield partial(keep_results, [j for j in range(count) if j != i]), None
    for op in program.ops[:-1]:
        if not isinstance(op, (Input, Number)):
            yield partial(stop_after, False), op
            yield partial(stop_after, True), op
    for op in list(program.walk())[::-1]:
        if isinstance(op, (Input, Number)):
            continue
        arrays = [case.frame.values.get(value) for value in op.results]
        if all(
            a is not None and a.shape == v.type.shape and v.type.element != "i1"
            for a, v in zip(arrays, op.results)
        ):
            if not op.ulps and not any(value.type.element == "index" for value in op.results):
                yield partial(replace_by_arrays, arrays), op
        if isinstance(op, (For, While, If, Grid, Sweep, Call)):
            for position in range(len(op.regions)):
                yield partial(run_once, position), op
        elif len(op.results) == 1:
            for position, operand in enumerate(op.operands):
                if (operand.type.element, operand.type.kind) == (op.type.element, op.type.kind):
                    yield partial(replace_by_operand, position), op
            if (getattr(op, "name", ""), len(op.operands)) in (("dot", 2), ("matmul", 3)):
                yield drop_last_operand, op
            if isinstance(op, Concat) and len(op.operands) > 2:
                yield drop_last_operand, op


def extent_edits(case):
    extents = {n for op in case.program.walk() for value in op.results for n in value.type.shape}
    for old in sorted(extents, reverse=True):
        for new in sorted({1, 2, old // 2, old // 2 + 1, old - old // 4, old - old // 16, old - 1}):
            if 0 < new < old:
                yield partial(resize, old, new, 0), None
                yield partial(resize, old, new, 5), None


def simpler_arrays(array):
    if array.dtype not in numerics.NAMES:
        return
    numbers = numerics.compute(array)
    simple = [np.ones(array.shape), np.arange(array.size).reshape(array.shape) % 7 - 2]
    if numerics.is_float(array.dtype):
        simple.append(np.where(np.abs(numbers) < 1e4, np.rint(numbers * 10.0) / 10, 1))
    for each in simple:
        candidate = np.asarray(numerics.cast(each, array.dtype))
        if candidate.tobytes() == array.tobytes():
            return
        yield candidate


def value_edits(case):
    for op in case.program.walk():
        if getattr(op, "hidden", False):
            yield partial(assign, {"hidden": False}), op
        for name, plain in (("hides", ()), ("flags", ""), ("times", 1)):
            if getattr(op, name, plain) != plain:
                yield partial(assign, {name: plain}), op
        if isinstance(op, Number) and op.number not in (0, 1):
            yield partial(assign, {"number": 1}), op
        if isinstance(op, Input):
            yield partial(assign, {"form": "argument", "given": op.given.but(layout="")}), op
            yield partial(assign, {"given": op.given.but(dynamic=(False,) * op.given.rank)}), op
            for array in simpler_arrays(op.array):
                yield partial(assign, {"array": array}), op


def fingerprint(program):
    text, arguments = program.print("f")
    return hash((text, *((array.shape, array.tobytes()) for _, array in arguments)))


class Shrinker:
    def __init__(self, case, build, failure, cache, budget):
        self.case, self.build, self.failure, self.cache = case, build, failure, cache
        self.budget, self.seen = budget, {fingerprint(case.program)}

    def candidates(self, edits):
        """The edited programs that are valid and new, each with its edit's position."""
        for position, (edit, op) in edits:
            program, op = copy.deepcopy((self.case.program, op))
            try:
                edit(program, op)
                remove_dead_ops(program, set())
                program.check()
                if (key := fingerprint(program)) not in self.seen:
                    self.seen.add(key)
                    yield position, Case(program, f"f{position}")
            except Invalid:
                continue

    def improve(self, list_edits, start):
        """Takes the first edit from `start` on that keeps the failure, and returns its position."""
        candidates = self.candidates(itertools.islice(enumerate(list_edits(self.case)), start, None))
        size = 1 if self.failure.kind.startswith("the compiler") else GROUP
        while self.budget > 0 and (group := list(itertools.islice(candidates, size))):
            self.budget -= 1
            cases = [case for _, case in group]
            if self.failure.peer:
                self.failure.peer.failures(cases, self.cache)
            found = self.build.failures(cases, self.cache)
            for position, case in group:
                if case in found and found[case][1].kind == self.failure.kind:
                    self.case, self.failure = case, found[case][1]
                    return position
        return None

    def shrink(self):
        before = None
        while before is not self.case:
            before = self.case
            for list_edits in (structural_edits, extent_edits, value_edits):
                position = 0
                while position is not None:
                    position = self.improve(list_edits, 0 if list_edits is extent_edits else position)
        return Case(self.case.program, "f"), self.failure


def shrink(case, build, failure, cache, budget=400):
    """The smaller case and its failure, after at most `budget` compilations."""
    # Each candidate that still hangs costs the whole time limit.
    return Shrinker(case, build, failure, cache, min(budget, 5) if failure.kind == HANGS else budget).shrink()
