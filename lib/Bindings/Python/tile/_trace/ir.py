"""The text of the function that is being traced."""

import itertools
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from types import FrameType

import numpy as np

from .._errors import Error

# An argument's position, and one of its dimensions, or None for a number's own value.
Origin = tuple[int, int | None]

_LIBRARIES = tuple(os.path.dirname(folder) + os.sep for folder in (os.path.dirname(__file__), np.__file__))
NAME = re.compile(r"(%[vc]\d+)")


class Retrace(BaseException):
    """The function must be traced again: Python needs some values, or an argument is a buffer."""

    def __init__(self, pinned: frozenset[Origin] = frozenset(), buffer: int | None = None) -> None:
        self.pinned, self.buffer = pinned, buffer


@dataclass(eq=False)
class Block:
    lines: list[str] = field(default_factory=list)
    is_open: bool = True


@dataclass(eq=False)
class Value:
    name: str
    type: str
    block: Block
    # What stands for it once its loop has ended.
    after_loop: "Value | None" = None

    def __str__(self) -> str:
        if self.block.is_open:
            return self.name
        if self.after_loop:
            return str(self.after_loop)
        raise Error(
            "this value was made inside a loop, a grid or a branch that has ended, or in another trace; "
            "tile.range hands on only the variables that its body both reads and assigns"
        )


def number_of(name: str) -> int:
    """Values count up from 0 and constants down from -1, so that a new constant shifts no value."""
    return int(name[2:]) if name.startswith("%v") else ~int(name[2:])


def quoted(text: str) -> str:
    """As an MLIR string, in which nothing looks like a value's name."""
    data = text.encode(errors="backslashreplace")
    return '"' + "".join(chr(c) if 32 <= c < 127 and c not in b'"\\%' else f"\\{c:02X}" for c in data) + '"'


def is_users(filename: str) -> bool:
    return not filename.startswith(_LIBRARIES) and not filename.endswith("contextlib.py")


def users_frame() -> FrameType:
    frame = sys._getframe()
    while frame.f_back and not is_users(frame.f_code.co_filename):
        frame = frame.f_back
    return frame


def _location() -> str:
    frame = users_frame()
    line, _, column, _ = next(itertools.islice(frame.f_code.co_positions(), frame.f_lasti // 2, None))
    return f"loc({quoted(frame.f_code.co_filename)}:{line or 0}:{(column or 0) + 1})"


class Function:
    def __init__(self) -> None:
        self.values: list[Value] = []
        self.body = Block()
        # The innermost is last.
        self.blocks = [self.body]
        self.constants: dict[str, Value] = {}
        self.prologue: list[str] = []
        # The least extents that the trace is good for.
        self.least: dict[Origin, int] = {}

    def new_value(self, type: str, block: Block) -> Value:
        self.values.append(Value(f"%v{len(self.values)}", type, block))
        return self.values[-1]

    def find(self, number: int) -> Value:
        return self.values[number] if number >= 0 else list(self.constants.values())[~number]

    def emit(self, text: str, types: Sequence[str] = ()) -> list[Value]:
        results = [self.new_value(type, self.blocks[-1]) for type in types]
        assigned = f"{listed(results)} = " if results else ""
        self.blocks[-1].lines.append(f"{assigned}{text} {_location()}")
        return results


_current: ContextVar[Function | None] = ContextVar("traced function", default=None)


def is_tracing() -> bool:
    return _current.get() is not None


def current() -> Function:
    if (function := _current.get()) is None:
        raise Error("this works only inside a function that has @tile.jit")
    return function


@contextmanager
def tracing() -> Iterator[Function]:
    function = Function()
    token = _current.set(function)
    try:
        yield function
    finally:
        _current.reset(token)
        for block in function.blocks:
            block.is_open = False


@contextmanager
def region() -> Iterator[Block]:
    """A block that is left by an exception, or by a break, stays on the stack, and the trace then fails."""
    function, block = current(), Block()
    function.blocks.append(block)
    yield block
    if function.blocks.pop() is not block:
        raise Error(LEFT_EARLY)
    block.is_open = False


LEFT_EARLY = "a loop over tile.range or tile.grid cannot be left by break or return; use tile.while_loop"


def braced(block: Block) -> str:
    return "{\n" + "".join(line + "\n" for line in block.lines) + "}"


def listed(items: Sequence[object]) -> str:
    return ", ".join(map(str, items))


def types_of(values: Sequence[Value]) -> str:
    return listed([value.type for value in values])


def op(text: str, type: str) -> Value:
    return current().emit(text, [type])[0]


def constant(literal: str, type: str) -> Value:
    """Constants stand at the top, so that they are the same values in every iteration of a loop."""
    function, text = current(), f"arith.constant {literal} : {type}"
    if text not in function.constants:
        function.constants[text] = Value(f"%c{len(function.constants)}", type, function.body)
        function.prologue.append(f"{function.constants[text]} = {text} {_location()}")
    return function.constants[text]
