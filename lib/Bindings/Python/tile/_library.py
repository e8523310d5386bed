"""Loads the extension, and says what the system lacks if that fails."""

import os
import threading

from ._errors import MissingDependency

try:
    from . import _native as native
except ImportError as error:
    raise MissingDependency(
        "Tile needs the shared libraries of LLVM and MLIR 22. On Debian 12: "
        f"apt install libllvm22 libmlir-22 ({error})"
    ) from error

__all__ = ["in_mlir", "native"]

# A child process tries a user's source first, and would inherit the locks of another thread in MLIR.
in_mlir = threading.RLock()
os.register_at_fork(
    before=in_mlir.acquire,
    after_in_parent=in_mlir.release,
    after_in_child=in_mlir._at_fork_reinit,  # type: ignore[attr-defined]
)
