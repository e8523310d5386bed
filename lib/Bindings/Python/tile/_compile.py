"""tile.compile, which takes a source of any kind."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack, overload

from ._errors import Error
from ._kernel import Kernel
from ._options import Keywords, Options
from ._source import Source, read_file

if TYPE_CHECKING:
    import torch

    from ._torch.model import Axes, Model


@overload
def compile(
    source: str | bytes | os.PathLike[str], /, *examples: Any, entry: str = "", **options: Unpack[Keywords]
) -> Kernel: ...


@overload
def compile(
    source: "torch.nn.Module",
    /,
    *examples: Any,
    example_kwargs: Mapping[str, Any] | None = None,
    dynamic: "Axes" = None,
    **options: Unpack[Keywords],
) -> "Model": ...


def compile(source: Any, /, *examples: Any, **options: Any) -> "Kernel | Model":
    """Compiles MLIR (a path, text or bytecode), an ONNX file, or a torch.nn.Module with example inputs."""
    torch = sys.modules.get("torch")
    if torch and isinstance(source, torch.nn.Module):
        from ._torch.model import Model

        named, dynamic = options.pop("example_kwargs", None) or {}, options.pop("dynamic", None)
        return Model(source, examples, dict(named), dynamic, Options.of(options, numerics="tile"))
    if not isinstance(source, str | bytes | os.PathLike):
        cure = "for a Python function, use tile.jit" if callable(source) else f"got {type(source).__name__}"
        raise Error(f"tile.compile takes MLIR, an ONNX file or a torch.nn.Module; {cure}")
    if isinstance(source, os.PathLike) or isinstance(source, str) and _is_path(source):
        source = Path(os.fsdecode(source)).expanduser()
    if isinstance(source, Path) and source.suffix.lower() == ".onnx":
        from ._onnx import import_onnx

        chosen = Options.of(options, numerics="tile")
        kernel = Kernel(import_onnx(source, examples), chosen)
    elif examples:
        raise Error("MLIR has its own types, so it takes no example inputs")
    else:
        entry = str(options.pop("entry", ""))
        kernel = Kernel(_read_mlir(source, entry), Options.of(options))
    kernel._load()
    return kernel


def _is_path(text: str) -> bool:
    """No function can be written without a brace."""
    return os.path.exists(text) or "\n" not in text and "{" not in text


def _read_mlir(source: Path | str | bytes, entry: str) -> Source:
    if isinstance(source, Path):
        return Source.of(str(source), read_file(source), entry, is_trusted=False)
    data = source.encode(errors="backslashreplace") if isinstance(source, str) else source
    return Source.of("<mlir>", data, entry, is_trusted=False)
