"""@tile.jit."""

import functools
import inspect
import pickle
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, Unpack, overload

from .. import _pickling
from .._calls import Arguments
from .._dtypes import as_dtype
from .._errors import Error
from .._kernel import Binding, Kernel
from .._options import Keywords, Options
from .._source import Source
from . import ir
from .signature import Trace, is_array, map_leaves, trace


@dataclass(frozen=True)
class _Variant:
    trace: Trace
    kernel: Kernel
    # What the trace's pinned extents and numbers were.
    pinned: dict[ir.Origin, object]

    def serves(self, arguments: Arguments) -> bool:
        is_large = all(arguments[i].shape[axis] >= least for (i, axis), least in self.trace.least.items())
        return is_large and self.pinned == _values_at(self.pinned, arguments)


def _values_at(origins: Any, arguments: Arguments) -> dict[ir.Origin, object]:
    return {
        (i, axis): repr(arguments[i]) if axis is None else arguments[i].shape[axis] for i, axis in origins
    }


def _kind(name: str, argument: Any) -> Hashable:
    """What every call of one trace has in common."""
    try:
        if is_array(argument):
            return as_dtype(argument.dtype), tuple(extent == 1 for extent in argument.shape)
        hash(argument)
    except Error as error:
        raise Error(f"argument '{name}': {error}") from None
    except TypeError:
        raise Error(
            f"argument '{name}' must be an array, a number or a hashable constant, "
            f"but is {type(argument).__name__}"
        ) from None
    kind: Hashable = argument.__class__
    return kind if kind in (int, float) else (kind, repr(argument), argument)


class Jit:
    """A Python function that is traced and compiled for the arguments it is called with."""

    def __init__(self, function: Callable[..., Any], options: Options, dynamic: bool) -> None:
        if not callable(function):
            raise Error(f"tile.jit takes a function, but got {type(function).__name__}")
        functools.update_wrapper(self, function, updated=())
        self._function, self._options, self._dynamic = function, options, dynamic
        self._signature = inspect.signature(function)
        parameters = self._signature.parameters.values()
        if any(each.kind is each.VAR_KEYWORD for each in parameters):
            raise Error("a traced function cannot take **keywords")
        self._positional = [each.name for each in parameters if each.kind < each.VAR_POSITIONAL]
        self._keywords = [each.name for each in parameters if each.kind is each.KEYWORD_ONLY]
        self._variants: dict[Hashable, list[_Variant]] = {}
        # By exact shapes, for the calls that need no other look at their arguments.
        self._seen: dict[Hashable, _Variant] = {}
        self._latest: _Variant | None = None

    def __getstate__(self) -> tuple[bytes, Options, bool]:
        try:
            return _pickling.dumps(self._function), self._options, self._dynamic
        except (pickle.PicklingError, TypeError, AttributeError, RecursionError) as error:
            raise Error(
                f"cannot pickle what {self._function!r} refers to: {error}; pickle its .trace(...)"
            ) from error

    def __setstate__(self, state: tuple[bytes, Options, bool]) -> None:
        Jit.__init__(self, pickle.loads(state[0]), *state[1:])

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else functools.partial(self, instance)

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        if ir.is_tracing():
            return self._function(*arguments, **named)
        try:
            key = (
                None
                if named
                else tuple([type(a) if type(a) in (int, float) else (a.dtype, a.shape) for a in arguments])
            )
        except AttributeError:
            key = None
        if (variant := self._seen.get(key)) is None:
            count = len(arguments)
            variant, arguments = self._specialize(arguments, named)
            if key is not None and variant.trace.positions == tuple(range(count)) and len(arguments) == count:
                if len(self._seen) > 1000:
                    self._seen.clear()
                self._seen[key] = variant
            arguments = tuple(arguments[position] for position in variant.trace.positions)
        self._latest = variant
        results = variant.kernel.call(arguments)
        layout = variant.trace.layout
        return results[0] if layout == 0 else map_leaves(layout, results.__getitem__)

    def trace(self, *arguments: Any, **named: Any) -> Kernel:
        """The kernel that a call with these arguments would run."""
        return self._specialize(arguments, named)[0].kernel

    @property
    def mlir(self) -> str:
        """The IR of the latest call or trace."""
        return self._latest_kernel().mlir

    def save(self, path: Any) -> Any:
        """Writes the object and the header of the latest call or trace."""
        return self._latest_kernel().save(path)

    def _latest_kernel(self) -> Kernel:
        if self._latest is None:
            raise Error("the function has no types yet: call it first, or use .trace(arguments)")
        return self._latest.kernel

    def _bind(self, arguments: Arguments, named: dict[str, Any]) -> Binding:
        count = len(self._positional)
        if len(arguments) < count or len(self._signature.parameters) > count + len(self._keywords):
            raise Error(
                f"a derivative takes each of {', '.join(self._positional)} by position, and no *arguments"
            )
        variant, _ = self._specialize(arguments[:count], named, pins_keywords=True)
        if any(position >= count for position in variant.trace.positions):
            raise Error("a derivative takes its arrays by position")
        return Binding(variant.kernel, variant.trace.positions, count)

    def _specialize(
        self, arguments: Arguments, named: dict[str, Any], pins_keywords: bool = False
    ) -> tuple[_Variant, Arguments]:
        """Also gives all the arguments in order, with the keyword-only ones last."""
        try:
            bound = self._signature.bind(*arguments, **named)
        except TypeError as error:
            raise Error(
                f"cannot call {getattr(self._function, '__name__', 'the function')}: {error}"
            ) from None
        bound.apply_defaults()
        count, arguments = len(bound.args), (*bound.args, *bound.kwargs.values())
        names = [*self._positional, *(f"arg{i}" for i in range(len(self._positional), count)), *bound.kwargs]
        pinned: set[ir.Origin] = set()
        for i, argument in enumerate(arguments):
            if is_array(argument) and not self._dynamic:
                pinned |= {(i, axis) for axis in range(len(argument.shape))}
            # A keyword has no place among a derivative's arguments, so it becomes a constant.
            if type(argument) in (int, float) and i >= count and pins_keywords:
                pinned.add((i, None))
        variants = self._variants.setdefault((*map(_kind, names, arguments), frozenset(pinned)), [])
        variant = next((each for each in variants if each.serves(arguments)), None)
        if variant is None:

            @functools.wraps(self._function)
            def body(*tiles: Any) -> Any:
                return self._function(*tiles[:count], **dict(zip(names[count:], tiles[count:])))

            traced = trace(body, names, list(arguments), pinned)
            source = Source.of(
                f"<trace of {traced.name}>", traced.text.encode(), traced.name, is_trusted=True
            )
            variant = _Variant(traced, Kernel(source, self._options), _values_at(traced.pinned, arguments))
            variants.append(variant)
        self._latest = variant
        return variant, arguments


@overload
def jit(function: Callable[..., Any], /, *, dynamic: bool = True, **options: Unpack[Keywords]) -> Jit: ...


@overload
def jit(*, dynamic: bool = True, **options: Unpack[Keywords]) -> Callable[[Callable[..., Any]], Jit]: ...


def jit(function: Callable[..., Any] | None = None, /, *, dynamic: bool = True, **options: Any) -> Any:
    """Compiles a function of tiles when it is first called. With dynamic=False, once for each shape."""
    chosen = Options.of(options)
    return (
        (lambda function: Jit(function, chosen, dynamic))
        if function is None
        else Jit(function, chosen, dynamic)
    )
