"""MLIR to be compiled, from wherever it came."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import _cache
from ._errors import Error
from ._library import in_mlir, native


@dataclass(frozen=True)
class Source:
    # Its name in errors.
    name: str
    # Text or bytecode.
    data: bytes | memoryview
    # Stands for the rest in the cache's keys.
    key: str
    # Empty if there is only one public function.
    entry: str = ""
    # Whether Tile wrote it, so that MLIR's readers will survive it.
    is_trusted: bool = True

    @staticmethod
    def of(name: str, data: bytes, entry: str = "", *, is_trusted: bool) -> "Source":
        return Source(name, data, _cache.digest(name, data, entry), entry, is_trusted)

    def __reduce__(self) -> tuple[Any, ...]:
        return Source, (self.name, bytes(self.data), self.key, self.entry, self.is_trusted)

    def parse(self) -> native.Module:
        module = native.Module()
        with in_mlir:
            module.parse(os.fsencode(self.name), self.data, self.is_trusted)
        return module

    def after(self, pipeline: str, entry: str) -> "Source":
        """The module after some passes, with `entry` as its only public function."""

        def build(write: _cache.Write) -> None:
            with in_mlir:
                module = self.parse()
                module.run(pipeline)
                module.expose(entry)
                module.write_bytecode(write)

        key = _cache.digest(self.key, pipeline, entry)
        return Source(self.name, _cache.fetch(key, build), key, entry)


def read_file(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except (OSError, ValueError) as error:
        raise Error(f"cannot read '{path}': {getattr(error, 'strerror', error)}") from error
