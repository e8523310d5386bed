"""The one exception, and the wording of its messages."""

import importlib
import linecache
import re
from types import ModuleType


class Error(Exception):
    """Any failure of Tile: in tracing, importing, compiling or calling."""


class MissingDependency(Error, ImportError):
    pass


Error.__module__ = "tile"


def with_source_line(message: str) -> str:
    """Quotes the line that a message starts by pointing at."""
    first, newline, rest = message.rstrip("\n").partition("\n")
    place = re.match(r"(.+?):(\d+):\d+: ", first)
    line = linecache.getline(place[1], int(place[2])).strip() if place else ""
    quote = f"\n    {line}" if line and len(line) < 200 else ""
    return first + quote + newline + rest


def from_compiler(message: str) -> Error:
    """The compiler speaks of its flags, which are keywords here."""
    flags = "entry|march|mtune|chip|vlen|name|symbol-prefix|threads|target|schedule"
    message = re.sub(rf"(?<=\s)--({flags})\b=?|^--({flags})\b=?", _as_keyword, message)
    return Error(with_source_line(message))


def _as_keyword(flag: re.Match[str]) -> str:
    return flag[0].removeprefix("--").removesuffix("=").replace("-", "_") + "="


def require(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingDependency(
            f"this needs {module}: pip install 'tile-compiler[{extra}]' ({error})"
        ) from error
