"""One export of a model, and the shapes that it is good for."""

import importlib.metadata
import math
import pickle
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch

from .. import _cache
from .._errors import Error, require
from .._kernel import Kernel
from .._options import Options
from .._progress import Progress
from .._source import Source
from .fingerprint import fingerprint
from .structure import flatten, unflatten


@dataclass(frozen=True)
class Variant:
    kernel: Kernel
    # The templates of the arguments and the results.
    takes: bytes
    gives: bytes
    # Python expressions of each input's extents, and what the export took to be true of their symbols.
    extents: list[list[str]]
    guards: list[str]

    def refusal(self, shapes: Sequence[Sequence[int]], *, ones_pass: bool) -> str:
        """Why it is not for these shapes; empty if it is. torch.export takes no dynamic extent to be 1."""
        given = [(i, text, n) for i, shape in enumerate(shapes) for text, n in zip(self.extents[i], shape)]
        symbols = {text: n for _, text, n in reversed(given) if text.isidentifier()}
        scope = {"math": math, "torch": torch}
        for i, text, n in given:
            if len(shapes[i]) != len(self.extents[i]) or eval(text, scope, symbols) != n:
                wanted = ", ".join(self.extents[i])
                operand = self.kernel.signature.describe(i)
                return f"{operand} must have the shape ({wanted}), but has {tuple(shapes[i])}"
        if not ones_pass and min(symbols.values(), default=2) < 2:
            return "a dynamic extent is below 2"
        at_least_two = {name: max(n, 2) for name, n in symbols.items()}
        for guard in self.guards:
            if not eval(guard, scope, symbols) and not eval(guard, scope, at_least_two):
                return f"the model was exported for {guard}, but the shapes give {symbols}"
        return ""


def _caller(module: torch.nn.Module, template: bytes) -> Any:
    def call(*inputs: torch.Tensor) -> tuple[list[Any], bytes]:
        arguments, named = unflatten(template, inputs)
        return flatten(module(*arguments, **named))

    return call


def identify(module: torch.nn.Module, template: bytes, inputs: Sequence[torch.Tensor]) -> str:
    """Leaves the module's buffers and the random numbers as they were."""
    call = _caller(module, template)
    buffers = [(buffer, buffer.clone()) for buffer in module.buffers() if module.training]
    try:
        with torch.random.fork_rng(devices=[]):
            return fingerprint(call, inputs)
    except Error:
        raise
    except Exception as error:
        raise Error(
            f"{type(module).__name__} fails on these inputs in PyTorch: {type(error).__name__}: {error}"
        ) from error
    finally:
        for buffer, before in buffers:
            buffer.data.copy_(before)


def import_variant(
    module: torch.nn.Module,
    template: bytes,
    inputs: Sequence[torch.Tensor],
    identity: str,
    dynamic: Sequence[Sequence[int]],
    names: Sequence[str],
    options: Options,
) -> Variant:
    """`identity` is what `identify` gives for the first three."""
    name = re.sub(r"\W", "_", type(module).__name__, flags=re.ASCII).strip("_") or "model"

    def build(write: _cache.Write) -> None:
        with Progress(name, "importing from PyTorch"):
            from .export import export

            text, facts = export(module, _caller(module, template), inputs, dynamic, names, name)
            header = pickle.dumps(facts)
            write(len(header).to_bytes(8) + header)
            Source(f"<{name}>", text, "").parse().write_bytecode(write)

    require("torch_mlir", "torch")
    key = _cache.digest(identity, template, dynamic, names, name, importlib.metadata.version("torch-mlir"))
    entry = _cache.fetch(key, build)
    end = 8 + int.from_bytes(entry[:8])
    kernel = Kernel(Source(f"<{name}>", entry[end:], key, name), options)
    kernel._load()
    return Variant(kernel, template, *pickle.loads(entry[8:end]))
