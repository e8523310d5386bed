"""Sums, extremes and products, in Tile's fixed orders."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from .._dtypes import DType, bool_, float32, int8, int32, int64
from .._errors import Error
from . import elementwise, shapes, values

if TYPE_CHECKING:
    from .tile import Tile
    from .values import Operand

Axis = int | Sequence[int] | None


def _accumulator(dtype: DType) -> DType:
    return dtype if dtype.itemsize >= 4 else float32 if dtype.kind == "f" else int32


def _terms(*operands: Operand) -> list[Tile]:
    dtype = values.common_dtype(*operands)
    return [
        values.as_tile(each, int64 if dtype is bool_ else values.for_arithmetic(dtype)) for each in operands
    ]


def _reduce(name: str, operands: list[Tile], dtype: DType, axis: Axis, keepdims: bool) -> Tile:
    dims = shapes.broadcast_dims(*(operand.dims for operand in operands))
    axes = shapes.check_axes(axis, len(dims))
    if not dims or not axes:
        return _reduce(name, [shapes.expand_dims(each, -1) for each in operands], dtype, -1, False)
    if len(axes) == len(dims):
        total = values.tile_op(name, operands, (), dtype)
        return shapes.broadcast_to(total, (1,) * len(dims)) if keepdims else total
    last = axes[-1]
    left = (*dims[:last], *[1] * keepdims, *dims[last + 1 :])
    result = values.tile_op(name, operands, left, dtype, f" axis {last}" + " keep" * keepdims)
    return _reduce(name, [result], dtype, axes[:-1], keepdims) if axes[:-1] else result


def sum(x: Operand, /, axis: Axis = None, dtype: object = None, *, keepdims: bool = False) -> Tile:
    """float16 and bfloat16 give float32, and int8 and int16 give int32."""
    terms = _terms(x if dtype is None else values.as_tile(x, dtype))
    total = _reduce("sum", terms, _accumulator(terms[0].dtype), axis, keepdims)
    return values.as_tile(total, dtype)


def _count(x: Tile, axis: Axis) -> Operand:
    return shapes.product([shapes.extent(x, each) for each in shapes.check_axes(axis, x.ndim)])


def mean(x: Operand, /, axis: Axis = None, *, keepdims: bool = False) -> Tile:
    terms = values.as_tile(x, values.for_floats(values.common_dtype(x)))
    average: Tile = sum(terms, axis, keepdims=keepdims) / _count(terms, axis)
    return average


def var(x: Operand, /, axis: Axis = None, *, ddof: int = 0, keepdims: bool = False) -> Tile:
    centred = x - mean(x, axis, keepdims=True)
    variance: Tile = sum(centred * centred, axis, keepdims=keepdims) / (_count(centred, axis) - ddof)
    return variance


def std(x: Operand, /, axis: Axis = None, *, ddof: int = 0, keepdims: bool = False) -> Tile:
    return elementwise.sqrt(var(x, axis, ddof=ddof, keepdims=keepdims))


def _extreme(name: str, x: Operand, axis: Axis, keepdims: bool) -> Tile:
    given = values.as_tile(x)
    terms = _terms(values.convert(given, int8) if given.dtype is bool_ else given)
    if not name.startswith("arg"):
        return values.convert(_reduce(name, terms, terms[0].dtype, axis, keepdims), given.dtype)
    if isinstance(axis, Sequence):
        raise Error(f"{name} takes one axis, or None")
    return _reduce(name, terms, int64, axis, keepdims)


def amax(x: Operand, /, axis: Axis = None, *, keepdims: bool = False) -> Tile:
    return _extreme("amax", x, axis, keepdims)


def amin(x: Operand, /, axis: Axis = None, *, keepdims: bool = False) -> Tile:
    return _extreme("amin", x, axis, keepdims)


def argmax(x: Operand, /, axis: int | None = None, *, keepdims: bool = False) -> Tile:
    return _extreme("argmax", x, axis, keepdims)


def argmin(x: Operand, /, axis: int | None = None, *, keepdims: bool = False) -> Tile:
    return _extreme("argmin", x, axis, keepdims)


def any(x: Operand, /, axis: Axis = None, *, keepdims: bool = False) -> Tile:
    return sum(values.as_tile(x, bool_), axis, keepdims=keepdims) != 0


def all(x: Operand, /, axis: Axis = None, *, keepdims: bool = False) -> Tile:
    return ~any(elementwise.logical_not(x), axis, keepdims=keepdims)


def cumsum(x: Operand, /, axis: int | None = None) -> Tile:
    (terms,) = _terms(shapes.reshape(x, -1) if axis is None else x)
    along = shapes.check_axis(0 if axis is None else axis, terms.ndim)
    return values.tile_op("cumsum", [terms], terms.dims, _accumulator(terms.dtype), f" axis {along}")


def vecdot(lhs: Operand, rhs: Operand, /, axis: int | None = -1, *, keepdims: bool = False) -> Tile:
    """The sum of lhs * rhs along an axis, or for None over everything, with one FMA a term."""
    terms = _terms(lhs, rhs)
    return _reduce("dot", terms, _accumulator(terms[0].dtype), axis, keepdims)


def vdot(lhs: Operand, rhs: Operand, /) -> Tile:
    return vecdot(shapes.reshape(lhs, -1), shapes.reshape(rhs, -1))


def dot(lhs: Operand, rhs: Operand, /) -> Tile:
    left, right = _terms(lhs, rhs)
    if right.ndim > 2 and left.ndim > 1:
        raise Error("dot takes at most two dimensions on the right; use matmul")
    return matmul(left, right) if left.ndim and right.ndim else left * right


def matmul(lhs: Operand, rhs: Operand, /, acc: Operand = None) -> Tile:
    """Each element is one chain of FMAs, which starts from `acc`. With a vector on the right it is a dot."""
    left, right = _terms(lhs, rhs)
    if not left.ndim or not right.ndim:
        raise Error("matmul takes no scalar; use *")
    depth, rows = left.dims[-1], right.dims[-min(right.ndim, 2)]
    if isinstance(depth, int) and isinstance(rows, int) and depth != rows:
        raise Error(f"cannot multiply {left!r} by {right!r}")
    if min(left.ndim, right.ndim) == 1 and acc is not None:
        raise Error("matmul takes an accumulator only with two matrices")
    if right.ndim == 1:
        # A dot would stretch an extent of one, which a product must not.
        if 1 in (depth, rows):
            return matmul(left, shapes.expand_dims(right, -1))[..., 0]
        return vecdot(left, right)
    if left.ndim == 1:
        return shapes.squeeze(matmul(shapes.expand_dims(left, 0), right), -2)
    dtype = _accumulator(left.dtype)
    dims = (*shapes.broadcast_dims(left.dims[:-2], right.dims[:-2]), left.dims[-2], right.dims[-1])
    if acc is None:
        return values.tile_op("matmul", [left, right], dims, dtype)
    start = values.as_tile(acc, dtype)
    return values.tile_op(
        "matmul", [left, right, start if start.ndim else shapes.expand_dims(start, 0)], dims, dtype
    )


def outer(lhs: Operand, rhs: Operand, /) -> Tile:
    return shapes.reshape(lhs, -1)[:, None] * shapes.reshape(rhs, -1)


def axpy(alpha: Operand, x: Operand, y: Operand, /, *, atomic: bool = False) -> Tile:
    """alpha * x + y, rounded once. It has y's shape, so x's extra dimensions are summed."""
    terms = _terms(alpha, x, y)
    return values.tile_op("axpy", terms, terms[2].dims, terms[2].dtype, " atomic" * atomic)
