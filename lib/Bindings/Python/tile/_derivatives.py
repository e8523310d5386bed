"""Derivatives of compiled and traced functions."""

from collections.abc import Sequence
from typing import Any, Protocol

from ._calls import Arguments
from ._errors import Error
from ._kernel import Binding, Kernel


class Differentiable(Protocol):
    def _bind(self, arguments: Arguments, named: dict[str, Any]) -> Binding: ...


class Derivative:
    """Takes its function's arguments, and then the cotangents or the tangents."""

    def __init__(self, function: Differentiable, mode: str, wrt: int | Sequence[int] | None) -> None:
        if not hasattr(function, "_bind"):
            raise Error(f"tile.{mode} takes what tile.jit or tile.compile returns, but got {function!r}")
        self._function, self._mode = function, mode
        self._wrt = None if wrt is None else sorted({wrt} if isinstance(wrt, int) else set(wrt))

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        binding = self._bind(arguments, named)
        if len(arguments) != binding.count:
            extra = (
                "cotangent for each float result"
                if self._mode == "vjp"
                else "tangent for each float argument"
            )
            raise Error(
                f"'{binding.kernel.signature.name}' takes {binding.count} arguments, "
                f"but got {len(arguments)}: "
                f"the function's own, and then a {extra}"
            )
        return binding.kernel(*(arguments[position] for position in binding.positions))

    def trace(self, *arguments: Any, **named: Any) -> Kernel:
        """The kernel that a call with these arguments would run."""
        return self._bind(arguments, named).kernel

    def _bind(self, arguments: Arguments, named: dict[str, Any]) -> Binding:
        own = self._function._bind(arguments, named)
        operands = own.kernel.signature.arguments
        floats = {place: i for i, place in enumerate(own.positions) if operands[i].dtype.kind == "f"}
        numbers = (place for place, argument in enumerate(arguments[: own.count]) if type(argument) is float)
        wrt = sorted({*floats, *numbers}) if self._wrt is None else self._wrt
        name = own.kernel.signature.name
        if not wrt:
            raise Error(f"'{name}' has no float argument to differentiate by")
        if unfit := [place for place in wrt if place not in floats]:
            raise Error(
                f"cannot differentiate '{name}' by argument {unfit[0]}, which is no float, or whose value "
                "Python has used; choose the others with wrt="
            )
        kernel = own.kernel._derive(self._mode, tuple(floats[place] for place in wrt))
        count = own.count + len(kernel.signature.arguments) - len(operands)
        return Binding(kernel, [*own.positions, *range(own.count, count)], count)


def vjp(function: Differentiable, wrt: int | Sequence[int] | None = None) -> Derivative:
    """Reverse mode: (arguments..., a cotangent for each float result) -> float arguments' gradients."""
    return Derivative(function, "vjp", wrt)


def jvp(function: Differentiable, wrt: int | Sequence[int] | None = None) -> Derivative:
    """Forward mode: (arguments..., a tangent for each float argument) -> (results..., their tangents)."""
    return Derivative(function, "jvp", wrt)
