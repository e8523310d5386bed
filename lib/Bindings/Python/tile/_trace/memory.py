"""Explicit tiles: windows of the caller's arrays."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from .._errors import Error
from . import ir, shapes, tile, values

if TYPE_CHECKING:
    from .tile import Tile
    from .values import Operand


def as_buffer(array: Operand) -> Tile:
    if isinstance(array, tile.Tile) and array.is_buffer:
        return array
    if isinstance(array, tile.Tile) and array.position is not None:
        raise ir.Retrace(buffer=array.position)
    raise Error(
        "only an array that the function was passed can be loaded from or stored to; "
        "other tiles are values, so use a slice, tile.where or tile.concatenate"
    )


def _offsets(buffer: Tile, offset: Any) -> str:
    if offset is None:
        return ""
    places = shapes.as_extents(offset)
    if len(places) != buffer.ndim:
        raise Error(f"{buffer!r} takes {buffer.ndim} offsets, but got {len(places)}")
    return shapes.mixed([values.as_index(place) for place in places])


def load(array: Operand, /, offset: Any = None, shape: Any = None, *, pad: Operand = None) -> Tile:
    """A snapshot of the window of `shape` at `offset`, or of everything. Outside is `pad`, or 0."""
    buffer = as_buffer(array)
    source = buffer._value
    if (offset is None) != (shape is None):
        raise Error("tile.load takes an offset and a shape, or neither")
    if not buffer.ndim:
        return values.make(f"memref.load {source}[] : {source.type}", (), buffer.dtype)
    dims = (
        buffer.dims
        if shape is None
        else shapes.dims_of([operator.index(each) for each in shapes.as_extents(shape)])
    )
    padding = "" if pad is None or offset is None else f" pad {values.as_tile(pad, buffer.dtype).value}"
    return values.make(
        f"tile.load {source}{_offsets(buffer, offset)}{padding} : {source.type} -> $", dims, buffer.dtype
    )


def _write(name: str, value: Operand, array: Operand, offset: Any) -> None:
    buffer = as_buffer(array)
    given, target = values.as_tile(value, buffer.dtype), buffer._value
    if not buffer.ndim and not given.ndim and name == "store":
        ir.current().emit(f"memref.store {given.value}, {target}[] : {target.type}")
        return
    if offset is None and given.ndim < buffer.ndim:
        given = shapes.broadcast_to(given, buffer.shape)
    leading: Sequence[int] = range(buffer.ndim - given.ndim)
    stored = (shapes.expand_dims(given, leading) if leading else given).value
    ir.current().emit(
        f"tile.{name} {stored}, {target}{_offsets(buffer, offset)} : {stored.type}, {target.type}"
    )


def store(value: Operand, array: Operand, /, offset: Any = None) -> None:
    """Writes a tile at `offset`, or over everything. What falls outside the array is dropped."""
    _write("store", value, array, offset)


def atomic_add(value: Operand, array: Operand, /, offset: Any = None) -> None:
    """As store, but adding. A grid's iterations may add to the same elements, in any order."""
    _write("atomic_add", value, array, offset)


def shared(x: Operand, /) -> Tile:
    """The same tile, in a GPU block's shared storage."""
    given = values.as_tile(x)
    return values.tile_op("shared", [given], given.dims, given.dtype)


def print(x: Operand, /) -> None:
    """Prints the tile in each call. Python's print would show it only while tracing."""
    given = values.as_tile(x)
    shown = (given if given.ndim else shapes.expand_dims(given.astype(given.dtype), 0)).value
    ir.current().emit(f"tile.print {shown} : {shown.type}")
