"""Tiles from nothing. Their type defaults to float32, which is what kernels compute in."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from .._dtypes import as_dtype, float32, int64
from . import elementwise, shapes, tile, values

if TYPE_CHECKING:
    from .tile import Tile
    from .values import Operand


def asarray(x: Operand, /, dtype: object = None) -> Tile:
    given = values.as_tile(x, dtype)
    return given.astype(given.dtype)


def full(shape: Any, fill_value: Operand, dtype: object = None) -> Tile:
    default = float32 if isinstance(fill_value, float) else values.common_dtype(fill_value)
    return shapes.broadcast_to(values.as_tile(fill_value, as_dtype(dtype or default)), shape)


def zeros(shape: Any, dtype: object = float32) -> Tile:
    return full(shape, 0, dtype)


def ones(shape: Any, dtype: object = float32) -> Tile:
    return full(shape, 1, dtype)


def full_like(x: Operand, /, fill_value: Operand, dtype: object = None) -> Tile:
    like = values.as_tile(x)
    return full(like.shape, fill_value, dtype or like.dtype)


def zeros_like(x: Operand, /, dtype: object = None) -> Tile:
    return full_like(x, 0, dtype)


def ones_like(x: Operand, /, dtype: object = None) -> Tile:
    return full_like(x, 1, dtype)


def arange(start: Operand, stop: Operand = None, step: Operand = 1, dtype: object = None) -> Tile:
    start, stop = (0, start) if stop is None else (start, stop)
    if not any(isinstance(each, tile.Tile) for each in (start, stop, step)):
        numbers = np.arange(start, stop, step)
        return values.as_tile(numbers, dtype or (float32 if numbers.dtype.kind == "f" else int64))
    count = values.as_index(elementwise.maximum(-((values.as_index(start) - stop) // step), 0))
    body = "^body(%at: index): %n = arith.index_cast %at : index to i64 tensor.yield %n : i64"
    text = f"tensor.generate {count.value} {{ {body} }} : $"
    return values.as_tile(values.make(text, shapes.dims_of([count]), int64) * step + start, dtype)
