"""Extents, and the functions that change them."""

from __future__ import annotations

import functools
import itertools
import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from .._errors import Error
from . import ir, tile, values

if TYPE_CHECKING:
    from .tile import Tile
    from .values import Dim, Operand


def check_axis(axis: int, rank: int) -> int:
    if not -rank <= operator.index(axis) < rank:
        raise Error(f"axis {axis} is out of range for {rank} dimensions")
    return operator.index(axis) % rank


def check_axes(axes: int | Sequence[int] | None, rank: int) -> list[int]:
    given = range(rank) if axes is None else axes if isinstance(axes, Sequence) else [axes]
    checked = sorted(check_axis(axis, rank) for axis in given)
    if len(set(checked)) != len(checked):
        raise Error(f"an axis is repeated in {axes}")
    return checked


def extent(x: Tile, axis: int) -> Any:
    if isinstance(dim := x.dims[axis], int):
        return dim
    dialect = "memref" if x.is_buffer else "tensor"
    result = values.make(
        f"{dialect}.dim {x._value}, {values.as_index(axis).value} : {x._value.type}", (), values.index
    )
    result.origins = dim.origins
    return result._as_number()


def product(extents: Sequence[Any]) -> Any:
    return functools.reduce(operator.mul, extents) if extents else 1


def as_extents(shape: Any) -> list[Any]:
    """Each is an int or a scalar tile."""
    given = shape if isinstance(shape, Sequence) else [shape]
    return [values.as_index(each) if isinstance(each, tile.Tile) else operator.index(each) for each in given]


def dims_of(extents: Sequence[Any]) -> tuple[Dim, ...]:
    if any(isinstance(each, int) and each < 0 for each in extents):
        raise Error("an extent is negative")
    return tuple(each if isinstance(each, int) else values.Dynamic(each.origins) for each in extents)


def mixed(extents: Sequence[Any]) -> str:
    """As upstream ops list their static and dynamic numbers."""
    return f"[{ir.listed([each if isinstance(each, int) else each.value for each in extents])}]"


def broadcast_dims(*shapes: Sequence[Dim]) -> tuple[Dim, ...]:
    merged: list[Dim] = []
    for column in itertools.zip_longest(*map(reversed, shapes), fillvalue=1):
        stretched = [dim for dim in column if dim != 1]
        static = {dim for dim in stretched if isinstance(dim, int)}
        if len(static) > 1:
            raise Error(f"cannot broadcast the shapes {' and '.join(map(values.describe, shapes))}")
        merged.append(next(iter(static or stretched), 1))
    return tuple(reversed(merged))


def broadcast_to(x: Operand, /, shape: Any) -> Tile:
    given, extents = values.as_tile(x), as_extents(shape)
    dims = dims_of(extents)
    if given.ndim > len(dims):
        raise Error(f"cannot broadcast {given!r} to the shape {values.describe(dims)}")
    dynamic = [each for each in extents if not isinstance(each, int)]
    suffix = f" {mixed(dynamic)}" if dynamic else ""
    return (
        values.moved(given, lambda y: values.tile_op("broadcast", [y], dims, y.dtype, suffix))
        if dims
        else given
    )


def broadcast_arrays(*operands: Operand) -> list[Tile]:
    tiles = [values.as_tile(operand) for operand in operands]
    dims = broadcast_dims(*(each.dims for each in tiles))
    if all(values.describe(each.dims) == values.describe(dims) for each in tiles):
        return tiles

    def extent_from_end(back: int) -> Any:
        owner = next(each for each in tiles if each.ndim >= back and each.dims[-back] == dims[-back])
        return extent(owner, owner.ndim - back)

    shape = [extent_from_end(back) for back in range(len(dims), 0, -1)]
    return [
        each if values.describe(each.dims) == values.describe(dims) else broadcast_to(each, shape)
        for each in tiles
    ]


def _groups(is_new: Sequence[bool]) -> str:
    """Puts each new dimension in a group with the old one before it, or the first."""
    groups: list[list[int]] = [[] for old in is_new if not old]
    for axis in range(len(is_new)):
        groups[max(is_new[: axis + 1].count(False) - 1, 0)].append(axis)
    return str(groups)


def expand_dims(x: Operand, /, axis: int | Sequence[int]) -> Tile:
    given = values.as_tile(x)
    rank = given.ndim + (len(axis) if isinstance(axis, Sequence) else 1)
    axes, old = check_axes(axis, rank), iter(given.shape)
    extents = [1 if each in axes else next(old) for each in range(rank)]
    if not given.ndim or not axes:
        return broadcast_to(given, extents) if axes else given
    source = given.value
    groups = _groups([each in axes for each in range(rank)])
    text = f"tensor.expand_shape {source} {groups} output_shape {mixed(extents)} : {source.type} into $"
    return values.make(text, dims_of(extents), given.dtype)


def squeeze(x: Operand, /, axis: int | Sequence[int] | None = None) -> Tile:
    given = values.as_tile(x)
    axes = (
        check_axes(axis, given.ndim)
        if axis is not None
        else [i for i, dim in enumerate(given.dims) if dim == 1]
    )
    if any(given.dims[each] != 1 for each in axes):
        raise Error(f"cannot squeeze axis {axis} of {given!r}, whose extent is not 1")
    if not axes:
        return given
    source, dims = given.value, [dim for each, dim in enumerate(given.dims) if each not in axes]
    if not dims:
        zeros = ir.listed([values.as_index(0).value] * given.ndim)
        return values.make(f"tensor.extract {source}[{zeros}] : {source.type}", (), given.dtype)
    groups = _groups([each in axes for each in range(given.ndim)])
    return values.make(f"tensor.collapse_shape {source} {groups} : {source.type} into $", dims, given.dtype)


def _with_dim(vector: Tile, dim: Dim) -> Tile:
    """A reshape's two sides must be both static or both dynamic."""
    if isinstance(vector.dims[0], int) == isinstance(dim, int):
        return vector
    return values.make(f"tensor.cast {vector.value} : {vector.value.type} to $", [dim], vector.dtype)


def _dim_of_product(dims: Sequence[Dim]) -> Dim:
    is_static = all(isinstance(dim, int) for dim in dims)
    return int(product(dims)) if is_static else values.Dynamic(values.origins_of(*dims))


def reshape(x: Operand, /, shape: Any) -> Tile:
    flat, extents = values.as_tile(x), as_extents(shape)
    if not flat.ndim:
        flat = expand_dims(flat, 0)
    elif flat.ndim > 1:
        source = flat.value
        text = f"tensor.collapse_shape {source} [{list(range(flat.ndim))}] : {source.type} into $"
        flat = values.make(text, [_dim_of_product(flat.dims)], flat.dtype)
    if free := [axis for axis, each in enumerate(extents) if isinstance(each, int) and each == -1]:
        others = extents[: free[0]] + extents[free[0] + 1 :]
        extents[free[0]] = flat.size // product(others) if others else flat.size
    dims = dims_of(extents)
    whole = _dim_of_product(dims)
    if isinstance(whole, int) and isinstance(flat.dims[0], int) and whole != flat.dims[0]:
        raise Error(f"cannot reshape {values.as_tile(x)!r} to {values.describe(dims)}")
    flat = _with_dim(flat, whole)
    if len(dims) == 1 and (free or isinstance(whole, int)):
        return flat
    if len(dims) <= 1:
        return squeeze(reshape(flat, [*extents, 1]), -1)
    source = flat.value
    group = list(range(len(dims)))
    text = f"tensor.expand_shape {source} [{group}] output_shape {mixed(extents)} : {source.type} into $"
    return values.make(text, dims, flat.dtype)


def ravel(x: Operand, /) -> Tile:
    return reshape(x, -1)


def empty(extents: Sequence[Any], like: Tile) -> Tile:
    """For a linalg op to write into."""
    dynamic = ir.listed([each.value for each in extents if not isinstance(each, int)])
    return values.make(f"tensor.empty({dynamic}) : $", dims_of(extents), like.dtype)


def transpose(x: Operand, /, axes: Sequence[int] | None = None) -> Tile:
    given = values.as_tile(x)
    same = list(range(given.ndim))
    order = same[::-1] if axes is None else [check_axis(axis, given.ndim) for axis in axes]
    if sorted(order) != same:
        raise Error(f"{axes} is no order of {given.ndim} axes")
    dims = [given.dims[axis] for axis in order]

    def move(y: Tile) -> Tile:
        if order == same[:-2] + same[:-3:-1]:
            return values.tile_op("transpose", [y], dims, y.dtype)
        source, target = y.value, empty([extent(y, axis) for axis in order], y).value
        text = f"linalg.transpose ins({source} : {source.type}) outs({target} : $) permutation = {order}"
        return values.make(text, dims, y.dtype)

    return given if order == same else values.moved(given, move)


def swapaxes(x: Operand, first: int, second: int, /) -> Tile:
    order = list(range(values.as_tile(x).ndim))
    first, second = check_axis(first, len(order)), check_axis(second, len(order))
    order[first], order[second] = second, first
    return transpose(x, order)


def concatenate(arrays: Sequence[Operand], /, axis: int = 0) -> Tile:
    if not arrays:
        raise Error("there is nothing to concatenate")
    dtype = values.common_dtype(*arrays)
    tiles = [values.as_tile(array, dtype) for array in arrays]
    along = check_axis(axis, tiles[0].ndim)
    if any(each.ndim != tiles[0].ndim for each in tiles):
        raise Error(f"cannot concatenate {ir.listed(tiles)}, whose ranks differ")
    columns = list(zip(*(each.dims for each in tiles)))
    dims = [next((dim for dim in column if isinstance(dim, int)), column[0]) for column in columns]
    is_static = all(isinstance(dim, int) for dim in columns[along])
    dims[along] = sum(columns[along]) if is_static else values.Dynamic(values.origins_of(*columns[along]))
    given = [each.value for each in tiles]
    return values.make(
        f"tensor.concat dim({along}) {ir.listed(given)} : ({ir.types_of(given)}) -> $", dims, dtype
    )


def stack(arrays: Sequence[Operand], /, axis: int = 0) -> Tile:
    dtype = values.common_dtype(*arrays).name
    return concatenate([expand_dims(values.as_tile(array, dtype), axis) for array in arrays], axis)
