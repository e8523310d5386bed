"""Calling a loaded program with arrays of any library."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from ._dtypes import bfloat16
from ._errors import Error
from ._library import native
from ._operands import Signature
from ._staging import BFloat16Bits, is_tensor, stage

Arguments = tuple[Any, ...]


def export(array: Any) -> object:
    """The array in a form that the extension takes, or None. A tuple marks the bits of bfloat16."""
    if is_tensor(array):
        return None if array.is_neg() else sys.modules["torch"].utils.dlpack.to_dlpack(array)
    if isinstance(array, np.ndarray | np.generic):
        is_bfloat16 = isinstance(array, BFloat16Bits) or array.dtype.name == "bfloat16"
        return (np.asarray(array).view(np.uint16),) if is_bfloat16 else array
    on_host = hasattr(array, "__dlpack_device__") and array.__dlpack_device__()[0] == 1
    return array if on_host else None


class Loaded:
    """A program, and the slow path of its calls."""

    def __init__(self, program: native.Program) -> None:
        self.program = program
        self.signature = Signature.of(program)

    def call_staged(
        self, arguments: Arguments, empty: Callable[..., Any], dtypes: tuple[Any, ...], stream: int
    ) -> tuple[Any, ...]:
        if self.program.prints:
            sys.stdout.flush()
        passed = list(arguments)
        write_backs: dict[int, Callable[[], object] | None] = {}
        while isinstance(outcome := self.program.call(tuple(passed), export, empty, dtypes, stream), list):
            for position in outcome:
                try:
                    if position in write_backs:
                        raise Error("cannot be passed by DLPack")
                    passed[position], write_backs[position] = stage(
                        passed[position], self.signature.arguments[position]
                    )
                except (Error, BufferError, RuntimeError) as error:
                    raise Error(f"{self.signature.describe(position)} {error}") from None
        for write_back in filter(None, write_backs.values()):
            write_back()
        return outcome

    def for_numpy(self, kinds: tuple[type, ...]) -> Callable[[Arguments], tuple[Any, ...]]:
        """The quickest way to call it with arguments of these types, none of them a tensor."""
        operands = self.signature.arguments + self.signature.results
        dtypes = tuple(result.dtype.dtype for result in self.signature.results)
        is_plain = all(issubclass(kind, np.ndarray | np.generic | float | int) for kind in kinds)
        to_dlpack = None if is_plain and all(each.dtype is not bfloat16 for each in operands) else export
        has_scalars = any(not result.shape for result in self.signature.results)
        call_program, prints = self.program.call, self.program.prints

        def call(arguments: Arguments) -> tuple[Any, ...]:
            results = [] if prints else call_program(arguments, to_dlpack, np.empty, dtypes, 0)
            if isinstance(results, list):
                results = self.call_staged(arguments, np.empty, dtypes, 0)
            return tuple(each if each.ndim else each[()] for each in results) if has_scalars else results

        return call
