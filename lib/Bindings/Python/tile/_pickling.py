"""Pickles by value the functions that another process could not import."""

import importlib
import io
import marshal
import pickle
import sys
from collections.abc import Iterator
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names(inner)


def _is_importable(function: FunctionType) -> bool:
    found: object = sys.modules.get(function.__module__)
    for name in function.__qualname__.split("."):
        found = getattr(found, name, None)
    return found is function and function.__module__ != "__main__"


def _start_function(code: bytes, module: str) -> FunctionType:
    loaded = marshal.loads(code)
    return FunctionType(loaded, {"__name__": module}, closure=tuple(CellType() for _ in loaded.co_freevars))


def _finish_function(function: FunctionType, state: tuple[Any, ...]) -> None:
    used, contents, function.__defaults__, function.__kwdefaults__, attributes = state
    function.__globals__.update(used)
    function.__dict__.update(attributes)
    for cell, value in zip(function.__closure__ or (), contents):
        cell.cell_contents = value


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, ModuleType):
            return importlib.import_module, (value.__name__,)
        if not isinstance(value, FunctionType) or _is_importable(value):
            return NotImplemented
        used = {name: value.__globals__[name] for name in _names(value.__code__) if name in value.__globals__}
        contents = [cell.cell_contents for cell in value.__closure__ or ()]
        # The state comes after the function exists, since it may refer to the function.
        state = used, contents, value.__defaults__, value.__kwdefaults__, value.__dict__
        return (
            _start_function,
            (marshal.dumps(value.__code__), value.__module__),
            state,
            None,
            None,
            _finish_function,
        )


def dumps(value: object) -> bytes:
    stream = io.BytesIO()
    _Pickler(stream, pickle.HIGHEST_PROTOCOL).dump(value)
    return stream.getvalue()
