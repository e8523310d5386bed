"""Making tiles: from IR, from Python's values, and from tiles of another type."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from .._dtypes import DType, as_dtype, bfloat16, bool_, check_fits, encode, float32, float64, int8, int64
from .._errors import Error
from .._staging import is_tensor
from . import ir, tile

if TYPE_CHECKING:
    from .tile import Tile

# Extents, counters and Python's integers, which an array takes as int64.
index = DType("int64", "index", "i", 8)


@dataclass(frozen=True)
class Dynamic:
    """An extent that each call gives."""

    # The arguments that alone decide it, or None if data does.
    origins: frozenset[ir.Origin] | None = None
    # For an argument's own extent: what it is in the call that is being traced.
    example: int | None = None


Dim = int | Dynamic
# A tile, a number, or an array that becomes a constant.
Operand = Any


def type_text(dims: Sequence[Dim], dtype: DType, container: str = "tensor") -> str:
    extents = "".join(f"{dim if isinstance(dim, int) else '?'}x" for dim in dims)
    return f"{container}<{extents}{dtype.mlir}>" if dims or container != "tensor" else dtype.mlir


def describe(dims: Sequence[Dim]) -> str:
    return str(tuple(dim if isinstance(dim, int) else "?" for dim in dims)).replace("'", "")


def origins_of(*items: Tile | Dim) -> frozenset[ir.Origin] | None:
    each = [frozenset() if isinstance(item, int) else item.origins for item in items]
    return None if None in each else frozenset().union(*filter(None, each))


def make(text: str, dims: Sequence[Dim], dtype: DType) -> Tile:
    """Emits an op. `text` has $ for the result's type."""
    type = type_text(dims, dtype)
    return tile.Tile(ir.op(text.replace("$", type), type), tuple(dims), dtype)


def tile_op(name: str, operands: Sequence[Tile], dims: Sequence[Dim], dtype: DType, suffix: str = "") -> Tile:
    values = [operand.value for operand in operands]
    return make(f"tile.{name} {ir.listed(values)}{suffix} : {ir.types_of(values)} -> $", dims, dtype)


def is_number(value: object) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, np.generic)


def constant(values: Any, dtype: DType) -> Tile:
    if isinstance(values, int):
        check_fits(values, dtype)
    array = encode(values, dtype)
    type = type_text(array.shape, dtype)
    if dtype.kind == "u":
        return reinterpret(constant(array.view(signed(dtype).dtype), signed(dtype)), dtype)
    if dtype is bool_ and array.ndim:
        return convert(constant(array, int8), bool_)
    if array.ndim:
        literal = f'dense<"0x{array.tobytes().hex()}">' if array.size else "dense<>"
    else:
        literal = f"0x{array.tobytes()[::-1].hex()}" if dtype.kind == "f" else str(int(array))
    return tile.Tile(ir.constant(literal, type), array.shape, dtype, origins=frozenset())


def as_tile(value: Operand, dtype: object = None) -> Tile:
    wanted = None if dtype is None else dtype if isinstance(dtype, DType) else as_dtype(dtype)
    if isinstance(value, tile.Tile):
        return convert(value, wanted or value.dtype)
    if is_number(value):
        own = bool_ if isinstance(value, bool) else index if isinstance(value, int) else float64
        return constant(value, wanted or own)._as_number(wanted is None)
    if is_tensor(value):
        exact = value.float() if bfloat16 == value.dtype else value
        return constant(exact.numpy(force=True), wanted or as_dtype(value.dtype))
    if isinstance(value, list | tuple) and any(isinstance(item, tile.Tile) for item in value):
        raise Error("a list of tiles is no array; use tile.stack")
    if (array := np.asarray(value)).dtype == object:
        raise Error(f"expected a tile, a number or an array, but got {type(value).__name__}")
    return constant(array, wanted or as_dtype(array.dtype))


def as_index(value: Operand) -> Tile:
    given = as_tile(value)
    if given.ndim or given.dtype.kind not in "iu":
        raise Error(f"expected one integer, but got {given!r}")
    return convert(given, index)


def signed(dtype: DType) -> DType:
    return as_dtype(dtype.name.removeprefix("u"))


def reinterpret(x: Tile, dtype: DType) -> Tile:
    """Between an unsigned type and the signed one of its width."""
    return make(f"builtin.unrealized_conversion_cast {x.value} : {x.value.type} to $", x.dims, dtype)


def _arith_cast(name: str, x: Tile, dtype: DType) -> Tile:
    return make(f"arith.{name} {x.value} : {x.value.type} to $", x.dims, dtype)


def _convert(x: Tile, dtype: DType) -> Tile:
    if x.dtype is index:
        return convert(_arith_cast("index_cast", x, int64), dtype)
    if dtype is index:
        return _arith_cast("index_cast", convert(x, int64), index)
    if x.dtype.kind == "u":
        bits = reinterpret(x, signed(x.dtype))
        if dtype.kind == "f":
            return _arith_cast("uitofp", bits, dtype)
        return convert(
            bits if x.dtype.itemsize >= dtype.itemsize else _arith_cast("extui", bits, signed(dtype)), dtype
        )
    if dtype.kind == "u":
        bits = _arith_cast("fptoui", x, signed(dtype)) if x.dtype.kind == "f" else convert(x, signed(dtype))
        return reinterpret(bits, dtype)
    if x.dtype is bool_:
        return tile_op("select", [x, constant(1, dtype), constant(0, dtype)], x.dims, dtype)
    if dtype is bool_:
        return tile_op('compare "ne"', [x, constant(0, x.dtype)], x.dims, bool_)
    return tile_op("cast", [x], x.dims, dtype)


def convert(x: Tile, dtype: DType) -> Tile:
    if x.dtype is dtype:
        return x
    result = _convert(x, dtype)
    result.origins = x.origins if not x.ndim else None
    return result


def _join(lhs: DType, rhs: DType) -> DType:
    if lhs is rhs:
        return lhs
    if bfloat16 in (lhs, rhs) and bool_ in (lhs, rhs):
        return bfloat16
    return as_dtype(
        np.result_type(*(float32.dtype if each is bfloat16 else each.dtype for each in (lhs, rhs)))
    )


def common_dtype(*operands: Operand) -> DType:
    """NumPy's rule: a Python number takes an array's type, unless it is of a higher kind."""
    arrays: DType | None = None
    numbers = [bool_]
    for operand in operands:
        if is_number(operand):
            numbers.append(
                bool_ if isinstance(operand, bool) else index if isinstance(operand, int) else float64
            )
        elif isinstance(operand, tile.Tile) and operand.is_number:
            numbers.append(operand.dtype)
        else:
            dtype = (
                operand.dtype
                if isinstance(operand, tile.Tile)
                else as_dtype(getattr(operand, "dtype", None) or np.asarray(operand).dtype)
            )
            arrays = _join(arrays, dtype) if arrays else dtype
    rank = {"b": 0, "i": 1, "u": 1, "f": 2}
    highest = max(numbers, key=lambda dtype: rank[dtype.kind])
    if arrays and rank[arrays.kind] >= rank[highest.kind]:
        return arrays
    return int64 if arrays and highest is index else highest


def for_arithmetic(dtype: DType) -> DType:
    if dtype.kind in "bu":
        raise Error(f"tile ops do not compute on {dtype}; convert it with astype")
    return int64 if dtype is index else dtype


def for_floats(dtype: DType) -> DType:
    return dtype if dtype.kind == "f" else float64


def moved(x: Tile, move: Callable[[Tile], Tile]) -> Tile:
    """Applies an op that only moves elements to a type that tile ops do not take."""
    if x.dtype.kind == "u":
        return reinterpret(move(reinterpret(x, signed(x.dtype))), x.dtype)
    if x.dtype is bool_:
        return convert(move(convert(x, int8)), bool_)
    return move(convert(x, int64) if x.dtype is index else x)
