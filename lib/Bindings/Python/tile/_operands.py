"""A compiled function's signature."""

from dataclasses import dataclass

from ._dtypes import ELEMENTS, DType
from ._library import native


@dataclass(frozen=True)
class Operand:
    """An argument or a result. An extent or a stride of None is dynamic."""

    name: str
    dtype: DType
    shape: tuple[int | None, ...]
    # In elements. Empty stands for row-major.
    strides: tuple[int | None, ...]
    is_scalar: bool
    is_buffer: bool
    is_written: bool


@dataclass(frozen=True)
class Signature:
    name: str
    arguments: tuple[Operand, ...]
    results: tuple[Operand, ...]

    @staticmethod
    def of(program: native.Program) -> "Signature":
        operands = tuple(
            Operand(name, ELEMENTS[element], shape, strides, is_scalar, is_buffer, is_written)
            for name, element, shape, strides, is_scalar, is_buffer, is_written in program.describe_operands()
        )
        return Signature(program.name, operands[: program.argument_count], operands[program.argument_count :])

    def describe(self, position: int) -> str:
        name = self.arguments[position].name
        return f"argument {repr(name) if name else position} of '{self.name}'"
