"""Times host objects beside OpenBLAS, in one process."""

import ctypes
import os
import random
import sys
import time
from array import array
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from .figure import Figure
from .kernels import Kernel, axpy, dot, layer
from .programs import Failure, run

SETTINGS = {
    "native": (["--march=native"], 1),
    "default object": ([], 1),
    "native, 2 threads": (["--march=native", "--threads=2"], 2),
}
LENGTHS = (32_768, 4_000_003)
LAYERS = (
    (64, 64, 64),
    (67, 93, 45),
    (256, 256, 256),
    (1024, 1024, 1024),
    (128, 1536, 384),
    (8, 1024, 1024),
    (1, 2048, 2048),
    (1024, 4, 1024),
    (1024, 10, 512),
)
TURNED_LAYERS = ((128, 1536, 384), (8, 1024, 1024), (1, 2048, 2048))
TURNS, SECONDS_A_TURN = 4, 0.15
# From cblas.h.
ROW_MAJOR, PLAIN, TRANSPOSED = 101, 111, 112

Call = Callable[[], object]
Word = ctypes.c_void_p | ctypes.c_int64 | ctypes.c_float


@dataclass(frozen=True)
class Work:
    title: str
    kernel: Kernel
    symbol: str
    arguments: list[Word]
    output: "array[float]"
    peer: Call


@cache
def openblas() -> ctypes.CDLL:
    path = os.environ.get("TILE_OPENBLAS", "")
    if not Path(path).is_file():
        raise Failure("cannot find OpenBLAS; `tools/dev bench` installs it")
    # These would hold OpenBLAS to an older processor's kernels, and flatter Tile.
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(name, None)
    return ctypes.CDLL(path)


def openblas_version() -> str:
    describe = openblas().scipy_openblas_get_config
    describe.restype = ctypes.c_char_p
    return str(describe().decode().split()[1])


@cache
def values(count: int, seed: int) -> "array[float]":
    generator = random.Random(seed)
    return array("f", (generator.uniform(-1, 1) for _ in range(count)))


def words(data: "array[float]", *shape: int) -> list[Word]:
    return [ctypes.c_void_p(data.buffer_info()[0]), *map(ctypes.c_int64, shape)]


def vector_work(n: int) -> list[Work]:
    x, y, total, alpha = values(n, 0), values(n, 1), array("f", [0]), ctypes.c_float(0.5)
    sums, blas = array("f", y), openblas()
    sdot = partial(blas.scipy_cblas_sdot, n, *words(x), 1, *words(y), 1)
    saxpy = partial(blas.scipy_cblas_saxpy, n, alpha, *words(x), 1, *words(sums), 1)
    return [
        Work(f"dot {n:,}", dot(n), "dot", [*words(x, n), *words(y, n), *words(total)], total, sdot),
        Work(f"axpy {n:,}", axpy(n), "axpy", [alpha, *words(x, n), *words(sums, n) * 2], sums, saxpy),
    ]


def layer_work(m: int, n: int, k: int, is_turned: bool) -> Work:
    x, weights, bias, out = values(m * k, 0), values(k * n, 1), values(n, 2), array("f", bytes(4 * m * n))
    stored = (n, k) if is_turned else (k, n)
    one, zero, blas = ctypes.c_float(1), ctypes.c_float(0), openblas()
    if m == 1:
        shape = (ROW_MAJOR, PLAIN if is_turned else TRANSPOSED, *stored)
        operands = (*words(weights), stored[1], *words(x), 1, zero, *words(out), 1)
        peer = partial(blas.scipy_cblas_sgemv, *shape, one, *operands)
    else:
        shapes = (ROW_MAJOR, PLAIN, TRANSPOSED if is_turned else PLAIN, m, n, k)
        operands = (*words(x), k, *words(weights), stored[1], zero, *words(out), n)
        peer = partial(blas.scipy_cblas_sgemm, *shapes, one, *operands)
    title = f"layer {m}×{n}×{k}" + ", weights [out, in]" * is_turned
    arguments = [*words(x, m, k), *words(weights, *stored), *words(bias, n), *words(out, m, n)]
    return Work(title, layer(m, n, k, turned="weights" * is_turned), "layer", arguments, out, peer)


@cache
def load(source: str, folder: Path, *flags: str) -> ctypes.CDLL:
    stem = folder / f"host{load.cache_info().currsize}"
    run("tile-compile", "-", *flags, "--emit=obj", "-o", f"{stem}.o", stdin=source)
    run("cc", "-shared", f"{stem}.o", "-lm", "-o", f"{stem}.so")
    return ctypes.CDLL(f"{stem}.so")


def bind(work: Work, folder: Path, *flags: str) -> Call:
    return partial(load(work.kernel.source, folder, *flags)[work.symbol], *work.arguments)


def result_of(call: Call, work: Work) -> bytes:
    """Leaves the output as it was, since it may be an input too."""
    before = array("f", work.output)
    if call():
        raise Failure(f"{work.title} fails on the host")
    result = work.output.tobytes()
    work.output[:] = before
    return result


def time_ratio(ours: Call, peer: Call) -> float:
    """Of the best calls. They take turns, so that both meet the same noise."""
    best = [float("inf")] * 2
    for turn in range(2 * TURNS):
        call, end = (ours, peer)[turn % 2], time.perf_counter() + SECONDS_A_TURN
        while (start := time.perf_counter()) < end:
            call()
            best[turn % 2] = min(best[turn % 2], time.perf_counter() - start)
    return best[0] / best[1]


def measure(folder: Path) -> list[Figure]:
    works = [work for n in LENGTHS for work in vector_work(n)]
    works += [layer_work(*size, is_turned=False) for size in LAYERS]
    works += [layer_work(*size, is_turned=True) for size in TURNED_LAYERS]
    figures = []
    for work in works:
        print(f"host, {work.title}", file=sys.stderr)
        calls = {name: bind(work, folder, "--target=host", *flags) for name, (flags, _) in SETTINGS.items()}
        expected = result_of(bind(work, folder, "--target=reference", "--march=native"), work)
        if any(result_of(call, work) != expected for call in calls.values()):
            raise Failure(f"{work.title} gives a wrong result on the host")
        figures.append(Figure(work.title, "{:.2f}", {}))
        for name, (_, threads) in SETTINGS.items():
            openblas().scipy_openblas_set_num_threads(threads)
            figures[-1].values[name] = time_ratio(calls[name], work.peer)
    return figures
