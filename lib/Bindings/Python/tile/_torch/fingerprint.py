"""A key for what a module computes, at the cost of one call, where an export takes many seconds.

It covers the code that the call runs, each PyTorch function that it reaches with its arguments, and the
contents of each tensor that was there before. So an edit to a helper, a global or a weight changes it.
"""

import hashlib
import sys
from collections.abc import Callable, Sequence
from types import CodeType, FrameType
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

# Their versions stand for their code, which has caches and lazy imports that differ from call to call.
_FRAMEWORK = ("torch", "tile", "importlib", "_frozen_importlib", "_frozen_importlib_external")


class _Recorder(TorchFunctionMode):
    def __init__(self, inputs: Sequence[torch.Tensor]) -> None:
        super().__init__()
        self.hasher = hashlib.sha256()
        # The tensors are kept alive, so that no other gets the same id.
        self.tensors = {id(tensor): (number, tensor) for number, tensor in enumerate(inputs)}
        self.codes: set[CodeType] = set()

    def note(self, value: Any, is_result: bool = False) -> None:
        if isinstance(value, torch.Tensor):
            is_new = id(value) not in self.tensors
            number, _ = self.tensors.setdefault(id(value), (len(self.tensors), value))
            self.hasher.update(f"tensor {number} {value.dtype} {value.shape};".encode())
            if is_new and not is_result:
                self.hasher.update(value.detach().cpu().contiguous().view(-1).view(torch.uint8).numpy().data)
        elif isinstance(value, tuple | list | dict):
            self.hasher.update(b"%d items;" % len(value))
            for item in value.items() if isinstance(value, dict) else value:
                self.note(item, is_result)
        elif isinstance(value, slice):
            self.note((value.start, value.stop, value.step))
        elif hasattr(value, "tobytes"):
            self.hasher.update(value.tobytes())
        elif not is_result:
            self.hasher.update(ascii(getattr(value, "__qualname__", value)).encode() + b";")

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, arguments: Any = (), named: Any = None
    ) -> Any:
        # The frames that led here are the model's own code.
        frame: FrameType | None = sys._getframe(1)
        while frame and frame.f_code is not fingerprint.__code__:
            if frame.f_globals.get("__name__", "").partition(".")[0] not in _FRAMEWORK:
                self.codes.add(frame.f_code)
            frame = frame.f_back
        # A property comes as the __get__ of its descriptor.
        self.note((getattr(getattr(function, "__self__", None), "__name__", ""), function, arguments, named))
        result = function(*arguments, **(named or {}))
        self.note(result, is_result=True)
        return result


def _describe(code: CodeType) -> str:
    constants = [
        _describe(each)
        if isinstance(each, CodeType)
        else sorted(map(repr, each))
        if isinstance(each, frozenset)
        else each
        for each in code.co_consts
    ]
    return ascii((code.co_filename, code.co_firstlineno, code.co_code, code.co_names, constants))


def fingerprint(call: Callable[..., Any], inputs: Sequence[torch.Tensor]) -> str:
    """`call` gives a list of tensors, and a template."""
    copies = [tensor.detach().clone() for tensor in inputs]
    recorder = _Recorder(copies)
    with torch.no_grad(), recorder:
        outputs = call(*copies)
    recorder.note((copies, outputs, sorted(map(_describe, recorder.codes)), torch.__version__))
    return recorder.hasher.hexdigest()
