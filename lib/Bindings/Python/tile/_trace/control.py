"""Grids, branches and loops whose bounds a call gives."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from .._dtypes import bool_
from .._errors import Error
from . import ir, shapes, tile, values

if TYPE_CHECKING:
    from .tile import Tile
    from .values import Operand


def counter(block: ir.Block) -> Tile:
    return tile.Tile(ir.current().new_value("index", block), (), values.index)._as_number()


def _condition(operand: Operand) -> ir.Value:
    if (given := values.as_tile(operand, bool_)).ndim:
        raise Error(f"a condition is one boolean, but got {given!r}; use tile.all or tile.any")
    return given.value


def check(condition: Operand, message: str = "a check failed", /) -> None:
    """Fails the call with `message` unless the condition holds."""
    ir.current().emit(f"cf.assert {_condition(condition)}, {ir.quoted(str(message))}")


def grid(*extents: Any, step: Any = 1) -> Iterator[Any]:
    """`for i, j in tile.grid(m, n, step=(32, 64))`: iterations from 0 to each extent, in any order."""
    ends = shapes.as_extents(extents[0] if len(extents) == 1 else extents)
    steps = shapes.as_extents(step) * (1 if isinstance(step, Sequence) else len(ends))
    if not ends or len(steps) != len(ends) or any(isinstance(each, int) and each < 1 for each in steps):
        raise Error("a grid has one or more extents, and a positive step for each")
    bounds = " to ".join(f"({shapes.mixed(each)[1:-1]})" for each in ([0] * len(ends), ends))
    bounds += f" step ({shapes.mixed(steps)[1:-1]})"
    with ir.region() as body:
        counters = [counter(body) for _ in ends]
        names = ir.listed([each.value for each in counters])
        yield counters[0] if len(counters) == 1 else tuple(counters)
    ir.current().emit(f"scf.forall ({names}) = {bounds} {ir.braced(body)}")


def _unpack(state: Any) -> list[Any]:
    return [] if state is None else list(state) if isinstance(state, tuple | list) else [state]


def _pack(tiles: list[Tile], like: Any) -> Any:
    return None if like is None else tuple(tiles) if isinstance(like, tuple | list) else tiles[0]


def _like(example: Tile, value: ir.Value) -> Tile:
    """Only the run knows the dynamic extents of what a loop or a branch gives."""
    dims = tuple(dim if isinstance(dim, int) else values.Dynamic() for dim in example.dims)
    return tile.Tile(value, dims, example.dtype)._as_number(
        example.is_number and example.dtype is values.index
    )


def _yield_as(state: Any, examples: list[Tile], whose: str) -> None:
    given = _unpack(state)
    tiles = [
        values.as_tile(each, like.dtype if values.is_number(each) else None)
        for each, like in zip(given, examples)
    ]
    yielded = [each.value for each in tiles]
    if len(given) != len(examples) or [each.type for each in yielded] != [
        values.type_text(each.dims, each.dtype) for each in examples
    ]:
        raise Error(f"{whose} must give {examples}, but gives {given}")
    ir.current().emit(f"scf.yield {ir.listed(yielded)} : {ir.types_of(yielded)}" if yielded else "scf.yield")


def _results(text: str, examples: list[Tile], like: Any) -> Any:
    results = ir.current().emit(text, [values.type_text(each.dims, each.dtype) for each in examples])
    return _pack([_like(example, value) for example, value in zip(examples, results)], like)


def cond(
    condition: Operand, on_true: Callable[[], Any], on_false: Callable[[], Any] = lambda: None, /
) -> Any:
    """Runs one of two functions, which give nothing, or tiles of the same types."""
    test = _condition(condition)
    with ir.region() as first:
        state = on_true()
        examples = [values.as_tile(each) for each in _unpack(state)]
        _yield_as(examples, examples, "a branch")
    with ir.region() as second:
        _yield_as(on_false(), examples, "the second branch")
    types = ir.listed([values.type_text(each.dims, each.dtype) for each in examples])
    return _results(
        f"scf.if {test} -> ({types}) {ir.braced(first)} else {ir.braced(second)}", examples, state
    )


def while_loop(condition: Callable[..., Operand], body: Callable[..., Any], state: Any, /) -> Any:
    """`while condition(*state): state = body(*state)`, for a tile or a tuple of them."""
    examples = [values.as_tile(each) for each in _unpack(state)]
    initial = [each.value for each in examples]
    types = ir.types_of(initial)

    def enter(block: ir.Block) -> tuple[list[Tile], list[ir.Value]]:
        arguments = [ir.current().new_value(each.type, block) for each in initial]
        return [_like(example, value) for example, value in zip(examples, arguments)], arguments

    with ir.region() as before:
        tiles, arguments = enter(before)
        header = ir.listed([f"{name} = {value}" for name, value in zip(arguments, initial)])
        ir.current().emit(f"scf.condition({_condition(condition(*tiles))}) {ir.listed(arguments)} : {types}")
    with ir.region() as after:
        tiles, arguments = enter(after)
        after.lines.append(f"^body({ir.listed([f'{each}: {each.type}' for each in arguments])}):")
        _yield_as(body(*tiles), examples, "the loop's body")
    text = f"scf.while ({header}) : ({types}) -> ({types}) {ir.braced(before)} do {ir.braced(after)}"
    return _results(text, examples, state)
