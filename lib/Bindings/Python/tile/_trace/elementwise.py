"""Functions of each element. Their operands broadcast and are promoted as in NumPy."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from .._dtypes import DType, bool_, int8
from .._errors import Error
from . import ir, shapes, tile, values

if TYPE_CHECKING:
    from .tile import Tile
    from .values import Operand

    Unary = Callable[[Operand], Tile]
    Binary = Callable[[Operand, Operand], Tile]


def _finish(result: Tile, operands: tuple[Operand, ...]) -> Tile:
    """A scalar keeps what is known of its operands."""
    tiles = [operand for operand in operands if isinstance(operand, tile.Tile)]
    result.origins = None if result.ndim else values.origins_of(*tiles)
    return result._as_number(all(getattr(each, "is_number", values.is_number(each)) for each in operands))


def _tile_op(name: str, operands: tuple[Operand, ...], dtype: DType, result: DType | None = None) -> Tile:
    tiles = [values.as_tile(operand, dtype) for operand in operands]
    dims = shapes.broadcast_dims(*(each.dims for each in tiles))
    return _finish(values.tile_op(name, tiles, dims, result or dtype), operands)


def _upstream_op(name: str, operands: tuple[Operand, ...], dtype: DType, result: DType | None = None) -> Tile:
    """Unlike a tile op, it takes only operands of one type and shape."""
    tiles = shapes.broadcast_arrays(*(values.as_tile(operand, dtype) for operand in operands))
    given = [each.value for each in tiles]
    return _finish(
        values.make(f"{name} {ir.listed(given)} : {given[0].type}", tiles[0].dims, result or dtype), operands
    )


def _arithmetic(name: str, on_indices: str) -> Binary:
    def apply(lhs: Operand, rhs: Operand, /) -> Tile:
        if (dtype := values.common_dtype(lhs, rhs)) is values.index:
            return _upstream_op(f"arith.{on_indices}", (lhs, rhs), dtype)
        return _tile_op(name, (lhs, rhs), values.for_arithmetic(dtype))

    return apply


def _comparison(relation: str) -> Binary:
    def apply(lhs: Operand, rhs: Operand, /) -> Tile:
        if (dtype := values.common_dtype(lhs, rhs)) is values.index:
            sign = "" if relation in ("eq", "ne") else "s"
            return _upstream_op(f"arith.cmpi {sign}{relation},", (lhs, rhs), dtype, bool_)
        dtype = int8 if dtype is bool_ else values.for_arithmetic(dtype)
        return _tile_op(f'compare "{relation}"', (lhs, rhs), dtype, bool_)

    return apply


def _bitwise(name: str) -> Binary:
    def apply(lhs: Operand, rhs: Operand, /) -> Tile:
        if (dtype := values.common_dtype(lhs, rhs)).kind == "f":
            raise Error(f"a bitwise op takes integers or booleans, but got {dtype}")
        return _upstream_op(
            f"arith.{name}", (lhs, rhs), dtype if dtype is bool_ else values.for_arithmetic(dtype)
        )

    return apply


def _logical(name: str) -> Binary:
    return lambda lhs, rhs: _upstream_op(f"arith.{name}", (lhs, rhs), bool_)


def _math(name: str) -> Unary:
    return lambda x: _upstream_op(f"math.{name}", (x,), values.for_floats(values.common_dtype(x)))


def _math_of_two(name: str) -> Binary:
    return lambda lhs, rhs: _upstream_op(
        f"math.{name}", (lhs, rhs), values.for_floats(values.common_dtype(lhs, rhs))
    )


add, subtract, multiply = _arithmetic("add", "addi"), _arithmetic("sub", "subi"), _arithmetic("mul", "muli")
maximum, minimum = _arithmetic("max", "maxsi"), _arithmetic("min", "minsi")
equal, not_equal, less, less_equal, greater, greater_equal = map(
    _comparison, ("eq", "ne", "lt", "le", "gt", "ge")
)
bitwise_and, bitwise_or, bitwise_xor, left_shift, right_shift = map(
    _bitwise, ("andi", "ori", "xori", "shli", "shrsi")
)
logical_and, logical_or, logical_xor = map(_logical, ("andi", "ori", "xori"))
exp, exp2, expm1, log, log2, log10, log1p = map(
    _math, ("exp", "exp2", "expm1", "log", "log2", "log10", "log1p")
)
sqrt, rsqrt, cbrt, erf, erfc = map(_math, ("sqrt", "rsqrt", "cbrt", "erf", "erfc"))
sin, cos, tan, arcsin, arccos, arctan = map(_math, ("sin", "cos", "tan", "asin", "acos", "atan"))
sinh, cosh, tanh, arcsinh, arccosh, arctanh = map(_math, ("sinh", "cosh", "tanh", "asinh", "acosh", "atanh"))
floor, ceil, trunc, rint = map(_math, ("floor", "ceil", "trunc", "roundeven"))
arctan2, copysign = _math_of_two("atan2"), _math_of_two("copysign")


def divide(lhs: Operand, rhs: Operand, /) -> Tile:
    return _tile_op("div", (lhs, rhs), values.for_floats(values.common_dtype(lhs, rhs)))


def floor_divide(lhs: Operand, rhs: Operand, /) -> Tile:
    if (dtype := values.common_dtype(lhs, rhs)).kind == "f":
        return rint(divide(subtract(lhs, remainder(lhs, rhs)), rhs))
    return _upstream_op(
        "arith.floordivsi", (lhs, rhs), dtype if dtype is values.index else values.for_arithmetic(dtype)
    )


def remainder(lhs: Operand, rhs: Operand, /) -> Tile:
    """It has the divisor's sign, as in Python."""
    if (dtype := values.common_dtype(lhs, rhs)).kind != "f":
        return subtract(lhs, multiply(floor_divide(lhs, rhs), rhs))
    left = _upstream_op("arith.remf", (lhs, rhs), dtype)
    return where((left != 0) & ((left < 0) != less(rhs, 0)), left + rhs, left)


def power(base: Operand, exponent: Operand, /) -> Tile:
    dtype = values.common_dtype(base, exponent)
    if values.is_number(exponent) and exponent == 2:
        return square(
            values.as_tile(base, dtype) if dtype.kind == "f" and isinstance(exponent, float) else base
        )
    name = "math.powf" if dtype.kind == "f" else "math.ipowi"
    return _upstream_op(name, (base, exponent), values.for_arithmetic(dtype))


def square(x: Operand, /) -> Tile:
    return multiply(x, x)


def negative(x: Operand, /) -> Tile:
    dtype = values.common_dtype(x)
    return _upstream_op("arith.negf", (x,), dtype) if dtype.kind == "f" else subtract(0, x)


def absolute(x: Operand, /) -> Tile:
    dtype = values.for_arithmetic(values.common_dtype(x))
    return _upstream_op("math.absf" if dtype.kind == "f" else "math.absi", (x,), dtype)


def sign(x: Operand, /) -> Tile:
    return where(greater(x, 0), 1, where(less(x, 0), -1, where(isnan(x), x, 0)))


def relu(x: Operand, /) -> Tile:
    return _tile_op("relu", (x,), values.for_arithmetic(values.common_dtype(x)))


def fma(lhs: Operand, rhs: Operand, addend: Operand, /) -> Tile:
    """lhs * rhs + addend, rounded once."""
    return _upstream_op(
        "math.fma", (lhs, rhs, addend), values.for_floats(values.common_dtype(lhs, rhs, addend))
    )


def isnan(x: Operand, /) -> Tile:
    return not_equal(x, x)


def isinf(x: Operand, /) -> Tile:
    return equal(absolute(x), float("inf"))


def isfinite(x: Operand, /) -> Tile:
    return less(absolute(x), float("inf"))


def logical_not(x: Operand, /) -> Tile:
    return logical_xor(x, True)


def invert(x: Operand, /) -> Tile:
    return bitwise_xor(x, True if values.common_dtype(x) is bool_ else -1)


def clip(x: Operand, /, low: Operand = None, high: Operand = None) -> Tile:
    raised = values.as_tile(x) if low is None else maximum(x, low)
    return raised if high is None else minimum(raised, high)


def where(mask: Operand, on_true: Operand, on_false: Operand, /) -> Tile:
    dtype, condition = values.common_dtype(on_true, on_false), values.as_tile(mask, bool_)
    if dtype is values.index and not condition.ndim:
        sides = ir.listed([values.as_index(side).value for side in (on_true, on_false)])
        chosen = values.make(f"arith.select {condition.value}, {sides} : index", (), dtype)
    else:
        inner = int8 if dtype is bool_ else values.signed(dtype)
        tiles = [
            condition,
            *(values.as_tile(values.as_tile(side, dtype), inner) for side in (on_true, on_false)),
        ]
        dims = shapes.broadcast_dims(*(each.dims for each in tiles))
        chosen = values.as_tile(values.tile_op("select", tiles, dims, inner), dtype.name)
    return _finish(chosen, (mask, on_true, on_false))
