"""Subscripts."""

from __future__ import annotations

import operator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from .._errors import Error
from . import creation, elementwise, ir, memory, shapes, tile, values

if TYPE_CHECKING:
    from .tile import Tile
    from .values import Operand


@dataclass
class _Subscript:
    """A window, and what then happens to its axes."""

    offsets: list[Any] = field(default_factory=list)
    sizes: list[Any] = field(default_factory=list)
    steps: list[int] = field(default_factory=list)
    is_whole: bool = True
    # Those that an integer has picked from, and those with an array of indices or a negative step.
    dropped: list[int] = field(default_factory=list)
    taken: dict[int, Tile] = field(default_factory=dict)
    # Where None stands, among the axes that are left.
    added: list[int] = field(default_factory=list)

    def append(self, offset: Any, size: Any, step: int = 1) -> None:
        self.offsets.append(offset)
        self.sizes.append(size)
        self.steps.append(step)

    def __str__(self) -> str:
        return " ".join(map(shapes.mixed, (self.offsets, self.sizes, self.steps)))


def _from_end(place: Any, extent: Any) -> Any:
    if isinstance(place, int):
        return place + extent if place < 0 else place
    return elementwise.where(place < 0, place + extent, place)


def _clamped(bound: Any, extent: Any, default: Any, lowest: int) -> Any:
    if bound is None:
        return default
    place = _from_end(shapes.as_extents([bound])[0], extent)
    if isinstance(place, int) and isinstance(extent, int):
        return min(max(place, lowest), extent + lowest)
    return elementwise.clip(place, lowest, extent + lowest if lowest else extent)


def _fixed_bounds(part: slice, dim: values.Dim) -> tuple[int, int] | None:
    """x[:1] and x[-2:] have a static size in every array that is large enough, and then they broadcast."""
    start, stop = part.start or 0, 0 if part.stop is None else part.stop
    if isinstance(dim, int) or dim.example is None or type(start) is not int or type(stop) is not int:
        return None
    is_one_sided = start < stop <= 0 and (stop < 0 or part.stop is None) or 0 <= start < stop
    if not is_one_sided or dim.example < max(-start, stop):
        return None
    least = ir.current().least
    for origin in dim.origins or ():
        least[origin] = max(least.get(origin, 0), -start, stop)
    return start, stop


def _add_slice(subscript: _Subscript, part: slice, dim: values.Dim, extent: Any) -> None:
    step = 1 if part.step is None else operator.index(part.step)
    if step == 0:
        raise Error("a slice's step cannot be zero")
    if step < 0:
        start, stop = _clamped(part.start, extent, extent - 1, -1), _clamped(part.stop, extent, -1, -1)
        subscript.taken[len(subscript.sizes)] = creation.arange(start, stop, step)
    if step < 0 or part.start is part.stop is None and step == 1:
        return subscript.append(0, extent)
    fixed = _fixed_bounds(part, dim)
    start, stop = fixed or (_clamped(part.start, extent, 0, 0), _clamped(part.stop, extent, extent, 0))
    size = stop - start if step == 1 else (stop - start + (step - 1)) // step
    subscript.is_whole = False
    if not isinstance(size, int):
        return subscript.append(start, elementwise.maximum(size, 0), step)
    subscript.append(_from_end(start, extent) if size > 0 else 0, max(size, 0), step)


def _is_array(part: Any) -> bool:
    return isinstance(part, list) or isinstance(part, tile.Tile | np.ndarray) and part.ndim > 0


def _parse(x: Tile, key: Any) -> _Subscript:
    parts = list(key) if isinstance(key, tuple) else [key]
    used = sum(part is not None and part is not Ellipsis for part in parts)
    if used > x.ndim:
        raise Error(f"{used} indices are too many for {x!r}")
    arrays = sum(map(_is_array, parts))
    if (
        arrays
        and sum(not (part is None or part is Ellipsis or isinstance(part, slice)) for part in parts) > 1
    ):
        raise Error("an array of indices must be the only index beside slices; use two subscripts")
    gap = next((place for place, part in enumerate(parts) if part is Ellipsis), len(parts))
    parts[gap : gap + 1] = [slice(None)] * (x.ndim - used)
    subscript, rank = _Subscript(), 0
    for part in parts:
        axis = len(subscript.sizes)
        if part is None:
            subscript.added.append(rank)
            rank += 1
            continue
        extent = shapes.extent(x, axis)
        if isinstance(part, slice):
            _add_slice(subscript, part, x.dims[axis], extent)
            rank += 1
        elif _is_array(part):
            subscript.taken[axis] = _wrapped(part, extent)
            subscript.append(0, extent)
            rank += subscript.taken[axis].ndim
        else:
            place = _from_end(shapes.as_extents([part])[0], extent)
            if isinstance(place, int) and isinstance(extent, int) and not 0 <= place < extent:
                raise Error(f"index {part} is out of range for axis {axis} of {x!r}")
            subscript.is_whole = False
            subscript.dropped.append(axis)
            subscript.append(place, 1)
    return subscript


def _wrapped(indices: Operand, extent: Any) -> Tile:
    given = values.as_tile(indices)
    if given.dtype.kind not in "iu":
        raise Error(f"indices must be integers, but are {given.dtype}; for a mask, use tile.where")
    wrapped: Tile = _from_end(given.astype("int64"), extent)
    return wrapped


def _gather(table: Tile, indices: Tile, axis: int) -> Tile:
    dims = (*table.dims[:axis], *indices.dims, *table.dims[axis + 1 :])
    return values.moved(
        table, lambda y: values.tile_op("gather", [y, indices], dims, y.dtype, f" axis {axis}")
    )


def take(x: Operand, indices: Operand, /, axis: int | None = None) -> Tile:
    table = shapes.ravel(x) if axis is None else values.as_tile(x)
    return table[(slice(None),) * shapes.check_axis(0 if axis is None else axis, table.ndim) + (indices,)]


def _view(buffer: Tile, subscript: _Subscript) -> Tile:
    """MLIR wants a subview's type spelled out, with each stride and offset that is static."""
    if subscript.is_whole:
        return buffer

    def times(*factors: Any) -> int | None:
        return shapes.product(factors) if all(isinstance(each, int) for each in factors) else None

    inner = [times(*buffer.dims[axis + 1 :]) for axis in range(buffer.ndim)]
    skips = [
        0 if isinstance(offset, int) and offset == 0 else times(offset, stride)
        for offset, stride in zip(subscript.offsets, inner)
    ]
    strides = ["?" if stride is None else stride * step for stride, step in zip(inner, subscript.steps)]
    offset = "?" if None in skips else sum(filter(None, skips))
    dims = shapes.dims_of(subscript.sizes)
    layout = f"strided<[{ir.listed(strides)}], offset: {offset}>"
    type = f"{values.type_text(dims, buffer.dtype, 'memref')[:-1]}, {layout}>"
    whole = buffer._value
    return tile.Tile(
        ir.op(f"memref.subview {whole}{subscript} : {whole.type} to {type}", type), dims, buffer.dtype
    )


def read(x: Tile, key: Any) -> Tile:
    subscript = _parse(x, key)
    source = x._value
    if x.ndim and len(subscript.dropped) == x.ndim:
        places = ir.listed([values.as_index(offset).value for offset in subscript.offsets])
        name = "memref.load" if x.is_buffer else "tensor.extract"
        element = values.make(f"{name} {source}[{places}] : {source.type}", (), x.dtype)
        return shapes.expand_dims(element, subscript.added)
    if x.is_buffer:
        window = memory.load(_view(x, subscript))
    elif subscript.is_whole:
        window = x.copy()
    else:
        text = f"tensor.extract_slice {source}{subscript} : {source.type} to $"
        window = values.make(text, shapes.dims_of(subscript.sizes), x.dtype)
    window = shapes.squeeze(window, subscript.dropped)
    for axis, indices in reversed(subscript.taken.items()):
        window = _gather(window, indices, axis - sum(each < axis for each in subscript.dropped))
    return shapes.expand_dims(window, subscript.added) if subscript.added else window


def write(x: Tile, key: Any, value: Operand) -> None:
    buffer = memory.as_buffer(x)
    subscript = _parse(buffer, key)
    if subscript.taken or subscript.added:
        raise Error("an assignment takes only integers and slices that go forwards")
    kept = [size for axis, size in enumerate(subscript.sizes) if axis not in subscript.dropped]
    stretched = shapes.broadcast_to(values.as_tile(value, buffer.dtype), kept)
    memory.store(shapes.expand_dims(stretched, subscript.dropped), _view(buffer, subscript))
