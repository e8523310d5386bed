"""What a traced function computes with."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

from .._dtypes import DType, as_dtype
from .._errors import Error
from . import elementwise, indexing, ir, memory, numpy_names, reductions, shapes, values


def _binary(name: str, *, is_reflected: bool = False) -> Callable[[Tile, Any], Tile]:
    def method(self: Tile, other: Any) -> Tile:
        operands = (other, self) if is_reflected else (self, other)
        result: Tile = getattr(reductions if name == "matmul" else elementwise, name)(*operands)
        return result

    return method


def _both_ways(name: str) -> tuple[Callable[[Tile, Any], Tile], Callable[[Tile, Any], Tile]]:
    return _binary(name), _binary(name, is_reflected=True)


def _reduction(name: str) -> Callable[..., Tile]:
    def method(self: Tile, *arguments: Any, **named: Any) -> Tile:
        result: Tile = getattr(reductions, name)(self, *arguments, **named)
        return result

    return method


class Tile:
    """An array or a scalar whose value a call will give. It has NumPy's operators and methods."""

    def __init__(
        self,
        value: ir.Value,
        dims: tuple[values.Dim, ...],
        dtype: DType,
        origins: frozenset[ir.Origin] | None = None,
    ) -> None:
        self._value, self.dims, self.dtype = value, dims, dtype
        # For a scalar: the arguments that alone decide it, or None if data does.
        self.origins = origins
        # Whether it stands for a Python number, which takes the type of the array that it meets.
        self.is_number = False
        # Its place among the function's arguments, if it is an array that the caller passed.
        self.position: int | None = None

    @property
    def is_buffer(self) -> bool:
        return self._value.type.startswith("memref")

    @property
    def value(self) -> ir.Value:
        return memory.load(self)._value if self.is_buffer else self._value

    def _as_number(self, is_number: bool = True) -> Tile:
        self.is_number = is_number
        return self

    def __repr__(self) -> str:
        return f"Tile({self.dtype}, shape={values.describe(self.dims)})"

    @property
    def ndim(self) -> int:
        return len(self.dims)

    @property
    def shape(self) -> tuple[Any, ...]:
        """An int for each static extent, and a scalar tile for each dynamic one."""
        return tuple(shapes.extent(self, axis) for axis in range(self.ndim))

    @property
    def size(self) -> Any:
        return shapes.product(self.shape)

    def _need_value(self) -> NoReturn:
        if self.origins and not self.ndim:
            raise ir.Retrace(self.origins)
        raise Error(
            f"Python cannot know the value of {self!r} while it traces; use tile.where or tile.cond "
            "for a choice, tile.range or tile.while_loop for a loop, and tile.check for an assertion"
        )

    def __bool__(self) -> bool:
        self._need_value()

    def __index__(self) -> int:
        self._need_value()

    def __float__(self) -> float:
        self._need_value()

    def __array__(self, *_: object, **__: object) -> NoReturn:
        self._need_value()

    def __len__(self) -> int:
        return operator.index(shapes.extent(self, shapes.check_axis(0, self.ndim)))

    def __iter__(self) -> Iterator[Tile]:
        return (self[row] for row in range(len(self)))

    def __getitem__(self, key: Any) -> Tile:
        return indexing.read(self, key)

    def __setitem__(self, key: Any, value: Any) -> None:
        indexing.write(self, key, value)

    def __array_ufunc__(self, function: Any, method: str, *arguments: Any, **named: Any) -> Any:
        return numpy_names.call(function.__name__ + f".{method}" * (method != "__call__"), arguments, named)

    def __array_function__(self, function: Any, _: object, arguments: Any, named: Any) -> Any:
        return numpy_names.call(function.__name__, arguments, named)

    __add__, __radd__ = _both_ways("add")
    __sub__, __rsub__ = _both_ways("subtract")
    __mul__, __rmul__ = _both_ways("multiply")
    __truediv__, __rtruediv__ = _both_ways("divide")
    __floordiv__, __rfloordiv__ = _both_ways("floor_divide")
    __mod__, __rmod__ = _both_ways("remainder")
    __pow__, __rpow__ = _both_ways("power")
    __matmul__, __rmatmul__ = _both_ways("matmul")
    __and__, __rand__ = _both_ways("bitwise_and")
    __or__, __ror__ = _both_ways("bitwise_or")
    __xor__, __rxor__ = _both_ways("bitwise_xor")
    __lshift__, __rlshift__ = _both_ways("left_shift")
    __rshift__, __rrshift__ = _both_ways("right_shift")
    __lt__, __le__, __gt__, __ge__ = map(_binary, ("less", "less_equal", "greater", "greater_equal"))
    __eq__, __ne__ = _binary("equal"), _binary("not_equal")  # type: ignore[assignment]

    def __neg__(self) -> Tile:
        return elementwise.negative(self)

    def __pos__(self) -> Tile:
        return self

    def __abs__(self) -> Tile:
        return elementwise.absolute(self)

    def __invert__(self) -> Tile:
        return elementwise.invert(self)

    sum, mean, var, std, cumsum, dot = map(_reduction, ("sum", "mean", "var", "std", "cumsum", "dot"))
    max, min, argmax, argmin, any, all = map(_reduction, ("amax", "amin", "argmax", "argmin", "any", "all"))

    def astype(self, dtype: object) -> Tile:
        converted = values.convert(self, as_dtype(dtype))
        return Tile(converted.value, converted.dims, converted.dtype, converted.origins)

    def copy(self) -> Tile:
        return self.astype(self.dtype)

    def clip(self, low: Any = None, high: Any = None) -> Tile:
        return elementwise.clip(self, low, high)

    def reshape(self, *shape: Any) -> Tile:
        return shapes.reshape(self, shape[0] if len(shape) == 1 else shape)

    def ravel(self) -> Tile:
        return shapes.reshape(self, -1)

    flatten = ravel

    def squeeze(self, axis: Any = None) -> Tile:
        return shapes.squeeze(self, axis)

    def transpose(self, *axes: Any) -> Tile:
        return shapes.transpose(self, axes[0] if len(axes) == 1 else axes or None)

    def swapaxes(self, first: int, second: int) -> Tile:
        return shapes.swapaxes(self, first, second)

    @property
    def T(self) -> Tile:
        return shapes.transpose(self)

    @property
    def mT(self) -> Tile:
        return shapes.swapaxes(self, -1, -2)
