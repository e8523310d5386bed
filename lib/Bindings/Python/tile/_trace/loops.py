"""tile.range: a `for` statement whose bounds a call gives.

Python runs the body twice, and both runs emit the same ops. Where the first reads a value from before the
loop and the second reads a result of the first, the loop carries a value. So for `total = total + x[i]`,

    %v5 = tile.add %v1, %v4
    %v7 = tile.add %v5, %v6

becomes a loop that starts from %v1 and yields %v5, and after it %v7 stands for the loop's result.
"""

from __future__ import annotations

import numbers
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from .._errors import Error
from . import control, ir, tile, values

if TYPE_CHECKING:
    from .tile import Tile
    from .values import Operand

_DIFFERS = (
    "the body of a loop over tile.range must do the same in each iteration, and {}. Start a variable "
    "that it updates as a tile of the final type and shape, as with tile.zeros; or use tile.while_loop"
)


def _check_locals(first: dict[str, Any], second: dict[str, Any], start: int, length: int) -> None:
    """Catches the changes that emit no op, such as a swap or a count in Python."""
    for name, old in first.items():
        new = second.get(name)
        if isinstance(old, numbers.Number):
            has_changed = repr(old) != repr(new)
        elif isinstance(old, tile.Tile) and isinstance(new, tile.Tile):
            before, after = ir.number_of(old._value.name), ir.number_of(new._value.name)
            has_changed = before != after and not (before >= start and after == before + length)
        else:
            has_changed = False
        if has_changed:
            raise Error(_DIFFERS.format(f"{name} changes in another way"))


def _carry(
    body: ir.Block, first: str, second: str, start: int, length: int
) -> dict[tuple[int, int], ir.Value]:
    """Leaves the first run in `body`. Gives the loop's argument for each initial and yielded value."""
    function = ir.current()
    pieces, again = ir.NAME.split(first), ir.NAME.split(second)
    if pieces[::2] != again[::2]:
        raise Error(_DIFFERS.format("the second differs from the first"))
    carried: dict[tuple[int, int], ir.Value] = {}
    for place, (old, new) in enumerate(zip(map(ir.number_of, pieces[1::2]), map(ir.number_of, again[1::2]))):
        if new == old or old >= start and new == old + length:
            continue
        if not old < start <= new < start + length or function.values[new].block is not body:
            raise Error(_DIFFERS.format("the second reads other values than the first"))
        if (old, new) not in carried:
            carried[old, new] = function.new_value(function.find(old).type, body)
        pieces[2 * place + 1] = carried[old, new].name
    body.lines = ["".join(pieces)]
    return carried


def range(start: Operand, stop: Operand = None, step: Operand = 1, /) -> Iterator[Tile]:
    """As Python's, with a positive step. The body may update variables, as in `total = total + x[i]`."""
    start, stop = (0, start) if stop is None else (start, stop)
    if isinstance(step, int) and step < 1:
        raise Error("tile.range takes a positive step")
    low, high, stride = (values.as_index(bound).value for bound in (start, stop, step))
    function, frame = ir.current(), ir.users_frame()
    with ir.region() as body:
        counter = control.counter(body)
        header = f"scf.for {counter.value} = {low} to {high} step {stride}"
        first = len(function.values)
        yield counter
        length, text, variables = len(function.values) - first, "\n".join(body.lines), dict(frame.f_locals)
        body.lines = []
        yield counter
        _check_locals(variables, dict(frame.f_locals), first, length)
        carried = _carry(body, text, "\n".join(body.lines), first, length)
        yielded = [function.values[new] for _, new in carried]
        if carried:
            initial = ir.listed([f"{name} = {function.find(old)}" for (old, _), name in carried.items()])
            header += f" iter_args({initial}) -> ({ir.types_of(yielded)})"
            function.emit(f"scf.yield {ir.listed(yielded)} : {ir.types_of(yielded)}")
    results = function.emit(f"{header} {ir.braced(body)}", [value.type for value in yielded])
    for value, result in zip(yielded, results):
        # With two initial values, it would have none after a loop of no iterations.
        if yielded.count(value) == 1:
            function.values[ir.number_of(value.name) + length].after_loop = result
