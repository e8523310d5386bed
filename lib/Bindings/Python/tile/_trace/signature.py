"""Traces a function for one kind of arguments, and finds what the result depends on."""

import inspect
import re
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .._dtypes import as_dtype, float64
from .._errors import Error, with_source_line
from . import ir, values
from .tile import Tile


@dataclass(frozen=True)
class Trace:
    name: str
    text: str
    # The arguments that the kernel takes; Python has used up the others.
    positions: tuple[int, ...]
    # The extents and numbers whose values Python has used.
    pinned: frozenset[ir.Origin]
    least: dict[ir.Origin, int]
    # The Python function's result, with a number in the place of each of the kernel's.
    layout: Any


def is_array(value: object) -> bool:
    return hasattr(value, "shape") and hasattr(value, "dtype") and not isinstance(value, type)


def _stand_in(
    function: ir.Function, position: int, given: Any, pinned: set[ir.Origin], is_buffer: bool
) -> Any:
    if type(given) in (int, float) and (position, None) not in pinned:
        dtype = values.index if isinstance(given, int) else float64
        origins = frozenset({(position, None)})
        return Tile(function.new_value(dtype.mlir, function.body), (), dtype, origins)._as_number()
    if not is_array(given):
        return given
    # An extent of one stays static, since only that broadcasts.
    dims = tuple(
        extent
        if extent == 1 or (position, axis) in pinned
        else values.Dynamic(frozenset({(position, axis)}), extent)
        for axis, extent in enumerate(given.shape)
    )
    dtype = as_dtype(given.dtype)
    tile = Tile(
        function.new_value(values.type_text(dims, dtype, "memref" if is_buffer else "tensor"), function.body),
        dims,
        dtype,
    )
    tile.position = position
    return tile


def map_leaves(structure: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(structure, dict):
        return {key: map_leaves(item, change) for key, item in structure.items()}
    if isinstance(structure, tuple | list):
        items = [map_leaves(item, change) for item in structure]
        return getattr(type(structure), "_make", type(structure))(items)
    return None if structure is None else change(structure)


def _attempt(
    body: Callable[..., Any],
    names: list[str],
    arguments: list[Any],
    pinned: set[ir.Origin],
    buffers: set[int],
) -> Trace:
    name = re.sub(r"\W", "_", getattr(body, "__name__", "kernel"), flags=re.ASCII).strip("_")
    name = name if name[:1].isalpha() else f"kernel{name}"
    with ir.tracing() as function:
        passed = [_stand_in(function, i, given, pinned, i in buffers) for i, given in enumerate(arguments)]
        tiles = {i: each for i, each in enumerate(passed) if isinstance(each, Tile)}
        results: list[ir.Value] = []

        def add_result(result: Any) -> int:
            results.append(values.as_tile(result).value)
            return len(results) - 1

        layout = map_leaves(body(*passed), add_result)
        if len(function.blocks) > 1:
            raise Error(ir.LEFT_EARLY)
        parameters = [
            f"{each._value}: {each._value.type} loc({ir.quoted(names[i])})" for i, each in tiles.items()
        ]
        last = f"return {ir.listed(results)} : {ir.types_of(results)}" if results else "return"
    code = getattr(inspect.unwrap(body), "__code__", None)
    place = f"loc({ir.quoted(code.co_filename)}:{code.co_firstlineno}:1)" if code else "loc(unknown)"
    header = f"func.func @{name}({ir.listed(parameters)}) -> ({ir.types_of(results)}) {{"
    text = "\n".join([header, *function.prologue, *function.body.lines, f"{last} {place}", f"}} {place}", ""])
    return Trace(name, text, tuple(tiles), frozenset(pinned), function.least, layout)


def _located(error: Exception, body: Callable[..., Any]) -> Error:
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if ir.is_users(frame.filename)]
    code = getattr(inspect.unwrap(body), "__code__", None)
    place = f"{code.co_filename}:{code.co_firstlineno}:1: " if code else ""
    if frames:
        place = f"{frames[-1].filename}:{frames[-1].lineno}:{(frames[-1].colno or 0) + 1}: "
    return Error(
        with_source_line(
            place + (str(error) if isinstance(error, Error) else f"{type(error).__name__}: {error}")
        )
    )


def trace(body: Callable[..., Any], names: list[str], arguments: list[Any], pinned: set[ir.Origin]) -> Trace:
    """Other extents and numbers start as dynamic, and arrays as values. A retrace gives up some of that."""
    buffers: set[int] = set()
    while True:
        try:
            return _attempt(body, names, arguments, pinned, buffers)
        except ir.Retrace as need:
            pinned |= need.pinned
            buffers |= set() if need.buffer is None else {need.buffer}
        except Exception as error:
            raise _located(error, body) from error
