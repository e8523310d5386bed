"""Lets NumPy's own functions take tiles."""

import importlib
from typing import Any

from .._errors import Error

_SYNONYMS = {"true_divide": "divide", "mod": "remainder", "fmax": "maximum", "fmin": "minimum", "fabs": "abs"}


def call(name: str, arguments: tuple[Any, ...], named: dict[str, Any]) -> Any:
    package = importlib.import_module("tile")
    if name in ("shape", "ndim", "size"):
        return getattr(arguments[0], name)
    if _SYNONYMS.get(name, name) not in package.__all__:
        raise Error(f"Tile has no numpy.{name}")
    return getattr(package, _SYNONYMS.get(name, name))(*arguments, **named)
