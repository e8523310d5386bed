"""One compiled function."""

import dataclasses
import logging
import os
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from . import _cache
from ._calls import Arguments, Loaded
from ._errors import Error
from ._library import in_mlir, native
from ._operands import Signature
from ._options import Options
from ._progress import Progress
from ._source import Source
from ._staging import is_tensor


@dataclasses.dataclass(frozen=True)
class Binding:
    """The kernel for the first few of some arguments."""

    kernel: "Kernel"
    # Where each of the kernel's own arguments is among those.
    positions: Sequence[int]
    count: int


class Kernel:
    """A compiled function. It returns its results: none, one, or a tuple."""

    def __init__(self, source: Source, options: Options) -> None:
        self._source, self._options = source, options
        self._loaded: Loaded | None = None
        self._callers: dict[tuple[type, ...], Callable[[Arguments], tuple[Any, ...]]] = {}
        self._derivatives: dict[tuple[str, tuple[int, ...]], Kernel] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        # The code is for this processor, so another machine compiles its own, when first called.
        return Kernel, (self._source, self._options)

    def __repr__(self) -> str:
        return f"<tile.Kernel {self._source.entry or self._source.name} for {self._options.target}>"

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        results = self.call(self._in_order(arguments, named) if named else arguments)
        return results[0] if len(results) == 1 else results or None

    def call(self, arguments: Arguments) -> tuple[Any, ...]:
        """As calling it, but with a tuple in and a tuple out."""
        kinds = tuple(map(type, arguments))
        caller = self._callers.get(kinds) or self._callers.setdefault(kinds, self._choose_caller(arguments))
        try:
            return caller(arguments)
        except (MemoryError, ValueError) as error:
            raise Error(f"cannot allocate a result of '{self.signature.name}': {error}") from error

    @property
    def signature(self) -> Signature:
        return self._load().signature

    @property
    def mlir(self) -> str:
        return self._source.parse().print()

    def save(self, path: str | os.PathLike[str]) -> tuple[Path, Path]:
        """Writes PATH.o and PATH.h, as tile-compile would, and returns their paths."""
        stem = Path(path).with_suffix("") if Path(path).suffix in (".o", ".h") else Path(path)
        paths = Path(f"{stem}.o"), Path(f"{stem}.h")
        name = self.signature.name
        try:
            with tempfile.TemporaryDirectory(dir=stem.parent) as folder:
                drafts = [Path(folder, path.name) for path in paths]
                with (
                    Progress(name, "reading") as progress,
                    in_mlir,
                    drafts[0].open("wb") as code,
                    drafts[1].open("wb") as header,
                ):
                    module = self._source.parse()
                    module.expose(name)
                    module.write_object_and_header(
                        self._options.for_compiler(), code.write, header.write, progress.show
                    )
                for draft, final in zip(drafts, paths):
                    draft.replace(final)
        except OSError as error:
            raise Error(f"cannot write '{paths[0]}' and its header: {error.strerror}") from error
        return paths

    def _bind(self, arguments: Arguments, named: dict[str, Any]) -> Binding:
        if named:
            raise Error(f"a derivative of '{self.signature.name}' takes its arguments by position")
        count = len(self.signature.arguments)
        return Binding(self, range(count), count)

    def _derive(self, mode: str, wrt: tuple[int, ...]) -> "Kernel":
        if (mode, wrt) not in self._derivatives:
            name = self.signature.name
            if not name.isidentifier():
                raise Error(f"cannot differentiate '{name}', whose name is no identifier")
            pipeline = f"tile-{mode}{{func={name} wrt={','.join(map(str, wrt))}}}"
            source = self._source.after(pipeline, f"{name}_{mode}")
            options = dataclasses.replace(
                self._options, name=self._options.name and f"{self._options.name.split('=')[-1]}_{mode}"
            )
            self._derivatives[mode, wrt] = Kernel(source, options)
        return self._derivatives[mode, wrt]

    def _compile(self, write: _cache.Write) -> None:
        with Progress(self._source.entry or Path(self._source.name).name, "reading") as progress, in_mlir:
            module = self._source.parse()
            module.write_program(self._source.entry, self._options.for_compiler(), write, progress.show)
        if self._options.reports:
            sys.stderr.write(module.remarks)
        elif module.remarks:
            logging.getLogger("tile").info(module.remarks)

    def _load(self) -> Loaded:
        if self._loaded is None:
            options = dataclasses.replace(self._options, vlen=0)
            key = _cache.digest(self._source.key, options, options.for_compiler().describe_machine())
            stored = (
                _cache.build_in_memory(self._compile) if options.reports else _cache.fetch(key, self._compile)
            )
            with in_mlir:
                self._loaded = Loaded(native.Program(stored, int(self._options.vlen)))
        return self._loaded

    def _in_order(self, arguments: Arguments, named: dict[str, Any]) -> Arguments:
        rest = [operand.name for operand in self.signature.arguments[len(arguments) :]]
        if sorted(rest) != sorted(named):
            raise Error(f"{self._usage()}, but got {len(arguments)} by position, and {', '.join(named)}")
        return (*arguments, *(named[name] for name in rest))

    def _usage(self) -> str:
        names = [operand.name or f"#{position}" for position, operand in enumerate(self.signature.arguments)]
        count = f"{len(names)} argument{'s' * (len(names) != 1)}"
        return f"'{self.signature.name}' takes {count} ({', '.join(names)})"

    def _choose_caller(self, arguments: Arguments) -> Callable[[Arguments], tuple[Any, ...]]:
        loaded = self._load()
        if len(arguments) != len(loaded.signature.arguments):
            raise Error(f"{self._usage()}, but got {len(arguments)}")
        if any(map(is_tensor, arguments)):
            from ._torch.calls import for_tensors

            return for_tensors(self, loaded, arguments)
        return loaded.for_numpy(tuple(map(type, arguments)))
