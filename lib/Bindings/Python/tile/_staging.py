"""Stand-ins for the arguments that a kernel cannot take as they are."""

import numbers
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from ._dtypes import bfloat16, check_fits, encode
from ._errors import Error
from ._operands import Operand


class BFloat16Bits(np.ndarray[Any, Any]):
    """uint16 that stands for bfloat16."""


def is_tensor(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def _layout(shape: tuple[int, ...], declared: tuple[int | None, ...]) -> tuple[list[int], int, int]:
    """Strides that meet the declared ones, the first element's offset, and the elements that they span."""
    strides = list(declared or [None] * len(shape))
    reaches = [(extent - 1) * stride for extent, stride in zip(shape, strides) if stride and extent]
    first, span = -sum(min(reach, 0) for reach in reaches), 1 + sum(map(abs, reaches))
    for dim in reversed(range(len(shape))):
        if strides[dim] is None:
            strides[dim], span = span, span * max(shape[dim], 1)
    return [stride or 0 for stride in strides], first, span


def _from_python(value: Any, operand: Operand) -> np.ndarray[Any, Any]:
    """Numbers and lists have no width of their own, and take the operand's."""
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise Error(f"is no array: {error}") from error
    if array.size and array.dtype.kind not in {"b": "b", "f": "biuf"}.get(operand.dtype.kind, "biu"):
        raise Error(f"must be {operand.dtype}, but is {value!r:.60}")
    if array.size and array.dtype.kind in "iu":
        check_fits(int(array.min()), operand.dtype)
        check_fits(int(array.max()), operand.dtype)
    encoded = encode(array, operand.dtype)
    return encoded.view(BFloat16Bits) if operand.dtype is bfloat16 else encoded


def _stage_tensor(tensor: Any, operand: Operand) -> Any:
    if tensor.is_sparse or tensor.is_nested or tensor.device.type not in ("cpu", "cuda"):
        raise Error(f"must be a dense tensor on the host or a GPU, but is {tensor.layout} on {tensor.device}")
    strides, first, span = _layout(tuple(tensor.shape), operand.strides)
    if first:
        raise Error("has a negative stride, which no tensor can have; pass a NumPy array")
    return tensor.new_empty(span).as_strided(tensor.shape, strides).copy_(tensor.detach())


def _stage_array(array: np.ndarray[Any, Any], operand: Operand) -> np.ndarray[Any, Any]:
    strides, first, span = _layout(array.shape, operand.strides if array.ndim == len(operand.shape) else ())
    dtype = array.dtype.newbyteorder("=")
    in_bytes = [stride * dtype.itemsize for stride in strides]
    copy = np.ndarray(
        array.shape, dtype, np.empty(span, dtype).view(np.uint8), first * dtype.itemsize, in_bytes
    )
    copy[...] = array
    return copy


def stage(value: Any, operand: Operand) -> tuple[Any, Callable[[], object] | None]:
    """A copy that the kernel can take, and what brings the kernel's writes back."""
    if not is_tensor(value) and not isinstance(value, np.ndarray) and hasattr(value, "__dlpack__"):
        value = np.from_dlpack(value)
    is_array = is_tensor(value) or isinstance(value, np.ndarray | np.generic)
    if operand.is_written and not (
        is_tensor(value) or isinstance(value, np.ndarray) and value.flags.writeable
    ):
        raise Error("is written, so it must be an array that is not read-only")
    if is_array and operand.is_scalar and value.ndim == 0:
        return _from_python(value.item(), operand), None
    if isinstance(value, list | tuple | numbers.Number) and not is_array:
        return _from_python(value, operand), None
    if not is_array and not hasattr(value, "__array__"):
        raise Error(f"must be an array of {operand.dtype}, but is {type(value).__name__}")
    value = value if is_tensor(value) else np.asarray(value)
    if operand.dtype != value.dtype:
        raise Error(f"must be {operand.dtype}, but is {str(value.dtype).removeprefix('torch.')}")
    if is_tensor(value):
        copy = _stage_tensor(value, operand)
        return copy, (lambda: value.detach().copy_(copy)) if operand.is_written else None
    copy = _stage_array(value, operand)
    return copy, (lambda: np.copyto(value, copy)) if operand.is_written else None
