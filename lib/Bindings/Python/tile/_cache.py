"""The cache on disk.

An entry is one file: its contents and then their CRC. It gets its name only when it is whole, so a reader
needs no lock, and a killed writer leaves nothing that counts. Writers of one key take turns, so the
work is done once.
"""

import fcntl
import functools
import hashlib
import io
import mmap
import os
import warnings
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ._errors import Error

Write = Callable[[bytes | memoryview], object]


def digest(*parts: object) -> str:
    hasher = hashlib.sha256()
    for part in parts:
        data = part if isinstance(part, bytes | memoryview) else ascii(part).encode()
        hasher.update(b"%d:" % len(data))
        hasher.update(data)
    return hasher.hexdigest()


@functools.cache
def _version() -> str:
    """The package's own files, since two builds of one version number may differ."""
    files = sorted(path for path in Path(__file__).parent.rglob("*") if path.suffix in (".py", ".so"))
    return digest(*(path.read_bytes() for path in files))


def _folder() -> Path:
    shared = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    return Path(os.path.expanduser(os.environ.get("TILE_CACHE_DIR") or f"{shared}/tile"))


def _capacity() -> float:
    text = os.environ.get("TILE_CACHE_GIB") or "10"
    try:
        return float(text) * 2**30
    except ValueError:
        raise Error(f"TILE_CACHE_GIB must be a number, but is {text!r}") from None


def _read(path: Path) -> memoryview | None:
    try:
        with open(path, "rb") as file:
            whole = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    except (OSError, ValueError):
        return None
    with suppress(OSError):
        os.utime(path)
    contents = whole[:-4]
    return contents if whole[-4:] == zlib.crc32(contents).to_bytes(4) else None


def _store(path: Path, build: Callable[[Write], object]) -> None:
    draft = path.with_suffix(".draft")
    checksum = 0

    def write(piece: bytes | memoryview) -> None:
        nonlocal checksum
        checksum = zlib.crc32(piece, checksum)
        file.write(piece)

    try:
        with open(draft, "wb") as file:
            build(write)
            file.write(checksum.to_bytes(4))
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _evict(folder: Path, capacity: float) -> None:
    """Removes the entries that were used longest ago. A process that has mapped one keeps it."""
    files = []
    for path in (*folder.glob("*.entry"), *folder.glob("*.draft")):
        with suppress(FileNotFoundError):
            files.append((path.stat(), path))
    for status, path in sorted(files, key=lambda file: -file[0].st_mtime):
        if (capacity := capacity - status.st_size) < 0:
            path.unlink(missing_ok=True)


def build_in_memory(build: Callable[[Write], object]) -> memoryview:
    contents = io.BytesIO()
    build(contents.write)
    return contents.getbuffer()


def fetch(key: str, build: Callable[[Write], object]) -> memoryview:
    """What `build` writes, now or for the same key in any earlier process."""
    if (capacity := _capacity()) <= 0:
        return build_in_memory(build)
    folder, name = _folder(), digest(key, _version())
    path = folder / f"{name}.entry"
    if (found := _read(path)) is not None:
        return found
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open(folder / f"{name[:2]}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            try:
                if (found := _read(path)) is None:
                    _store(path, build)
                    found = _read(path)
            finally:
                # Closing would not release it, if this process has forked since.
                fcntl.flock(lock, fcntl.LOCK_UN)
        _evict(folder, capacity)
    except OSError as error:
        warnings.warn(
            f"Tile cannot use its cache: {error}; name another folder in TILE_CACHE_DIR", stacklevel=2
        )
    return build_in_memory(build) if found is None else found
